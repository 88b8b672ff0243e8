"""Runs a one-node Ray cluster until standard input closes. Only the differential test's sandbox may start it."""

import os
import socket
import sys
from pathlib import Path


def main() -> None:
    interfaces = [name for _, name in socket.if_nameindex()]
    if interfaces != ["lo"]:
        sys.exit(f"refusing to start Ray with the network interfaces {interfaces}: it calls outside addresses")
    if not (Path.home() / "ray_bootstrap_config.yaml").exists() or os.environ.get("RAY_USAGE_STATS_ENABLED") != "0":
        sys.exit("refusing to start Ray outside the test's environment")

    import ray

    ray.init(
        num_cpus=int(sys.argv[1]),
        object_store_memory=100 * 2**20,
        include_dashboard=True,
        dashboard_host="127.0.0.1",
        log_to_driver=False,
    )
    print(ray.__version__, flush=True)
    sys.stdin.read()


if __name__ == "__main__":
    main()
