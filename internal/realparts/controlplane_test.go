//go:build conformance

package realparts_test

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/raysim/raysim/internal/realparts"
)

const ownerVariable = "RAYSIM_TEST_OWNS_CONTROL_PLANE"

func TestProgramsEndWhenTheirOwnerIsKilled(t *testing.T) {
	if os.Getenv(ownerVariable) != "" {
		_, err := realparts.StartControlPlane(realparts.Options{Controllers: []string{"namespace-controller"}})
		require.NoError(t, err)
		fmt.Println("ready")
		_, _ = io.ReadAll(os.Stdin)
		return
	}
	temporary := filepath.Join(t.TempDir(), "it's a folder")
	require.NoError(t, os.Mkdir(temporary, 0o700))
	owner := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	owner.Env = append(os.Environ(), ownerVariable+"=1", "TMPDIR="+temporary)
	_, err := owner.StdinPipe()
	require.NoError(t, err)
	output, err := owner.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, owner.Start())
	line, _ := bufio.NewReader(output).ReadString('\n')
	require.Equal(t, "ready\n", line)

	running := func() string {
		all, err := exec.Command("ps", "-A", "-ww", "-o", "args").Output()
		if err != nil {
			return err.Error()
		}
		var ours string
		for line := range strings.Lines(string(all)) {
			if strings.Contains(line, temporary) {
				ours += line
			}
		}
		return ours
	}
	for _, program := range []string{"etcd", "kube-apiserver", "kube-controller-manager"} {
		require.Contains(t, running(), program)
	}

	require.NoError(t, owner.Process.Kill())
	_ = owner.Wait()
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		assert.Empty(t, running())
		left, _ := os.ReadDir(temporary)
		assert.Empty(t, left)
	}, 30*time.Second, 100*time.Millisecond)
}
