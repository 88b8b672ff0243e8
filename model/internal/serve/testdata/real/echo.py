"""The application of the differential test. Its pauses make each passing status last long enough to be seen."""

import asyncio
import os
import time
from pathlib import Path

from ray import serve
from starlette.requests import Request

PAUSE_SECONDS = float(os.environ["ECHO_PAUSE_SECONDS"])


@serve.deployment
class Echo:
    def __init__(self, broken: bool) -> None:
        time.sleep(PAUSE_SECONDS)
        if broken:
            raise RuntimeError("this constructor is meant to fail")
        self.config: dict[str, int] | None = None

    async def reconfigure(self, config: dict[str, int]) -> None:
        if self.config is not None:
            await asyncio.sleep(PAUSE_SECONDS)
        self.config = config

    async def __call__(self, request: Request) -> dict[str, int] | None:
        """Answers with user_config, after `seconds` and once the file `until` exists."""
        await asyncio.sleep(float(request.query_params.get("seconds", 0)))
        gate = request.query_params.get("until")
        while gate and not Path(gate).exists():
            await asyncio.sleep(0.05)
        return self.config


app = Echo.bind(broken=False)
broken = Echo.bind(broken=True)
