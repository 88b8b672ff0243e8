//go:build conformance && linux

package serve_test

import (
	"bufio"
	"flag"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// Left to its defaults Ray calls cloud metadata addresses and a usage server, even with usage statistics off. So it
// runs only in a sandbox: a copy of the test process, with a network that has nothing but loopback. That copy is
// process 1 of its namespace, so the kernel ends all of Ray when it ends.

// The variables through which a test passes the sandbox its folder, and Ray's Python.
const (
	homeVariable   = "RAYSIM_SANDBOX_HOME"
	pythonVariable = "RAYSIM_SANDBOX_PYTHON"
)

func inSandbox() bool { return os.Getenv(homeVariable) != "" && os.Getpid() == 1 }

func findPython(t *testing.T, folder string) string {
	cache := os.Getenv("RAYSIM_CACHE")
	if cache == "" {
		folder, err := os.UserCacheDir()
		require.NoError(t, err)
		cache = filepath.Join(folder, "raysim")
	}
	python, err := filepath.Abs(filepath.Join(cache, "real", folder, "bin", "python"))
	require.NoError(t, err)
	require.FileExists(t, python, "Ray is missing: `make conformance` installs it")
	return python
}

// rerunInSandbox runs the calling test again, in new namespaces, with the Ray in that folder of the cache.
func rerunInSandbox(t *testing.T, folder string, flags ...string) {
	// The paths of Ray's sockets must be short, which those under t.TempDir are not.
	home, err := os.MkdirTemp("", "ray")
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, os.RemoveAll(home)) })
	self, err := os.Executable()
	require.NoError(t, err)

	command := exec.CommandContext(t.Context(), self, "-test.v", "-test.run=^"+t.Name()+"$", "-test.timeout="+flag.Lookup("test.timeout").Value.String())
	command.Args = append(command.Args, flags...)
	command.Env = []string{homeVariable + "=" + home, pythonVariable + "=" + findPython(t, folder)}
	command.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWNET | syscall.CLONE_NEWPID | syscall.CLONE_NEWNS,
		Pdeathsig:  syscall.SIGKILL,
	}
	if os.Geteuid() != 0 {
		command.SysProcAttr.Cloneflags |= syscall.CLONE_NEWUSER
		command.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}
		command.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}}
	}
	command.Stdout = t.Output()
	command.Stderr = command.Stdout
	// Pdeathsig follows the thread that started the process.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	require.NoError(t, command.Start(), "real Ray runs only in network, mount and PID namespaces of its own")
	require.NoError(t, command.Wait())
}

// inEachRay runs a test in a sandbox for each installed version of Ray.
func inEachRay(t *testing.T, flags []string, test func(*testing.T)) {
	parent := t.Name()
	for _, folder := range []string{"ray-2.39.0", "ray", "ray-2.54.0"} {
		t.Run(folder, func(t *testing.T) {
			if inSandbox() {
				test(t)
			} else {
				rerunInSandbox(t, folder, append(flags, "-test.run=^"+parent+"$/^"+folder+"$")...)
			}
		})
	}
}

func onlyLoopback(interfaces []net.Interface) error {
	for _, found := range interfaces {
		if found.Name != "lo" || found.Flags&net.FlagLoopback == 0 {
			return fmt.Errorf("refusing to start Ray, since it could reach out through the interface %s", found.Name)
		}
	}
	return nil
}

func TestRayIsRefusedBesideAnyOtherInterface(t *testing.T) {
	loopback := net.Interface{Name: "lo", Flags: net.FlagLoopback}
	require.NoError(t, onlyLoopback([]net.Interface{loopback}))
	require.ErrorContains(t, onlyLoopback([]net.Interface{loopback, {Name: "eth0", Flags: net.FlagUp}}), "eth0")
	require.ErrorContains(t, onlyLoopback([]net.Interface{loopback, {Name: "down0"}}), "down0")
}

func furnishSandbox(t *testing.T) {
	require.True(t, inSandbox(), "refusing to start Ray outside the sandbox")
	interfaces, err := net.Interfaces()
	require.NoError(t, err)
	require.NoError(t, onlyLoopback(interfaces))

	// Ray finds its processes through /proc, which must show this namespace's.
	require.NoError(t, unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""))
	require.NoError(t, unix.Mount("proc", "/proc", "proc", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, ""))

	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	require.NoError(t, err)
	request, err := unix.NewIfreq("lo")
	require.NoError(t, err)
	request.SetUint16(unix.IFF_UP)
	require.NoError(t, unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request))
	require.NoError(t, unix.Close(socket))
}

// startRay returns once the dashboard is up.
func startRay(t *testing.T, cpus int, variables ...string) (home, version string) {
	furnishSandbox(t)
	home, python := os.Getenv(homeVariable), os.Getenv(pythonVariable)
	require.NoError(t, os.CopyFS(home, os.DirFS(filepath.Join("testdata", "real"))))
	// With this file Ray does not ask which cloud it is in.
	require.NoError(t, os.WriteFile(filepath.Join(home, "ray_bootstrap_config.yaml"), []byte("{}"), 0o600))

	command := exec.Command(python, "start.py", strconv.Itoa(cpus))
	command.Dir, command.Stderr = home, os.Stderr
	command.Env = []string{
		"HOME=" + home, "TMPDIR=" + home, "PYTHONPATH=" + home, "PATH=" + filepath.Dir(python) + ":/usr/bin:/bin",
		"RAY_USAGE_STATS_ENABLED=0",
		"RAY_USAGE_STATS_REPORT_URL=http://127.0.0.1:1/",
		"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER=0", // makes 127.0.0.1 the node's address
		// A busy machine must not make Ray kill replicas or give up on starting.
		"RAY_memory_monitor_refresh_ms=0",
		"RAY_worker_niceness=0",
		"RAY_DASHBOARD_STARTUP_TIMEOUT_S=180",
		"RAY_DASHBOARD_SUBPROCESS_MODULE_WAIT_READY_TIMEOUT=180",
		"RAY_SERVE_PROXY_HEALTH_CHECK_TIMEOUT_S=60",
		"RAY_SERVE_PROXY_READY_CHECK_TIMEOUT_S=60",
		"RAY_raylet_start_wait_time_s=120",
		"RAY_worker_register_timeout_seconds=300",
		"RAY_agent_register_timeout_ms=120000",
		fmt.Sprint("ECHO_PAUSE_SECONDS=", pause.Seconds()),
	}
	command.Env = append(command.Env, variables...)
	input, err := command.StdinPipe()
	require.NoError(t, err)
	output, err := command.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, command.Start())
	t.Cleanup(func() { _ = input.Close() })
	version, err = bufio.NewReader(output).ReadString('\n')
	require.NoError(t, err, "Ray did not start")
	return home, strings.TrimSpace(version)
}
