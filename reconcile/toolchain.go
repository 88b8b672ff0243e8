package reconcile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"go/version"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"syscall"
)

var errNoGo = errors.New("the go command is not on PATH. Install Go 1.26 or later (https://go.dev/dl), " +
	"or use a raysim archive, which has the default operator prebuilt")

// goCommand runs the go command in dir and returns what it prints. Its complaints become the error.
func (b *Builder) goCommand(ctx context.Context, dir string, activity *goActivity, args ...string) (string, error) {
	tool, err := exec.LookPath("go")
	if err != nil {
		return "", errNoGo
	}
	if activity == nil {
		activity = &goActivity{}
	}
	goos, goarch, _ := strings.Cut(b.platform(), "/")
	command := exec.CommandContext(ctx, tool, args...)
	command.Dir = dir
	command.Env = append(command.Environ(), "GOOS="+goos, "GOARCH="+goarch)
	command.Env = append(command.Env, toolchainSetting()...)
	if strings.HasPrefix(dir, b.cache().Dir) {
		command.Env = append(command.Env, "GOWORK=off")
	}
	command.Stderr = activity
	// The compilers are the go command's children, so an interruption goes to the whole group.
	command.SysProcAttr = dieWithParent(&syscall.SysProcAttr{Setpgid: true})
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }

	output, err := command.Output()
	switch {
	case ctx.Err() != nil:
		return "", ctx.Err()
	case err != nil && len(activity.complaints) > 0:
		err = errors.New(strings.Join(activity.complaints, "\n"))
	}
	return strings.TrimSpace(string(output)), err
}

// toolchainSetting asks for the Go that built raysim if the local one is older than the host needs. An old release's
// go.mod would not ask for it.
var toolchainSetting = sync.OnceValue(func() []string {
	command := exec.Command("go", "env", "GOVERSION")
	command.Dir = os.TempDir()
	local, _ := command.Output()
	if found := strings.TrimSpace(string(local)); version.IsValid(found) && version.Compare(found, "go1.25") < 0 {
		return []string{"GOTOOLCHAIN=" + runtime.Version() + "+auto"}
	}
	return nil
})

// goActivity sorts the go command's standard error into progress and complaints.
type goActivity struct {
	mu         sync.Mutex
	partial    []byte
	downloaded int
	compiled   int
	complaints []string
}

func (a *goActivity) Write(data []byte) (int, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.partial = append(a.partial, data...)
	for {
		line, rest, whole := bytes.Cut(a.partial, []byte("\n"))
		if !whole {
			return len(data), nil
		}
		a.partial = rest
		switch {
		case bytes.HasPrefix(line, []byte("go: downloading ")):
			a.downloaded++
		case !bytes.ContainsAny(line, " \t:"):
			a.compiled++
		case !bytes.HasPrefix(line, []byte("# ")):
			a.complaints = append(a.complaints, string(line))
		}
	}
}

func (a *goActivity) String() string {
	a.mu.Lock()
	defer a.mu.Unlock()
	switch {
	case a.compiled > 0:
		return fmt.Sprintf(", %d packages compiled", a.compiled)
	case a.downloaded > 0:
		return fmt.Sprintf(", %d modules downloaded", a.downloaded)
	}
	return ""
}
