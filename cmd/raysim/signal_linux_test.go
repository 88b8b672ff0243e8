package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// operatorOf returns the process id of the hosted operator among a process's children, or "".
func operatorOf(parent int) string {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", parent))
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			if isOperator(child) {
				return child
			}
		}
	}
	return ""
}

func isOperator(pid string) bool {
	program, _ := os.Readlink("/proc/" + pid + "/exe")
	return strings.Contains(program, "/operators/")
}

func TestNoOperatorOutlivesRaysim(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		raysim := exec.CommandContext(t.Context(), os.Args[0], "run", scenarioFile(t, "steps: [{sleep: 23h}]"))
		raysim.Env = append(os.Environ(), "BE_RAYSIM=1")
		require.NoError(t, raysim.Start())
		var operator string
		require.Eventually(t, func() bool {
			operator = operatorOf(raysim.Process.Pid)
			return operator != ""
		}, 20*time.Minute, 10*time.Millisecond)

		require.NoError(t, raysim.Process.Signal(signal))
		require.Error(t, raysim.Wait())
		if signal == syscall.SIGINT {
			assert.EqualValues(t, exitInconclusive, raysim.ProcessState.ExitCode())
		}
		assert.Eventually(t, func() bool { return !isOperator(operator) }, time.Minute, 10*time.Millisecond, signal)
	}
}
