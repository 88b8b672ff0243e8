package realparts

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// tether ties programs to this process. envtest offers no say in how it starts them, so each is started through a
// script that leaves behind a reader of a named pipe. Only this process writes to that pipe, and when it closes, for
// whatever reason, the reader kills the program and removes the folder.
type tether struct {
	folder string
	pipe   *os.File
}

// The script must lead a process group. The reader stays in that group, which keeps the ID from being reused.
// Opening the pipe for writing first keeps the second open from blocking if this process has already gone.
const tetherScript = `#!/bin/sh
if [ "$1" != --help ]; then
	exec 3<>%[1]s 4<%[1]s 3>&-
	(trap '' TERM; read -r _ <&4; kill -KILL $$; rm -rf %[2]s || { sleep 1; rm -rf %[2]s; }) >/dev/null 2>&1 &
fi
exec %[3]s "$@" 4<&-
`

func newTether() (*tether, error) {
	folder, err := os.MkdirTemp("", "raysim-control-plane-")
	if err != nil {
		return nil, err
	}
	t := &tether{folder: folder}
	path := filepath.Join(folder, "tether")
	if err = syscall.Mkfifo(path, 0o600); err == nil {
		t.pipe, err = os.OpenFile(path, os.O_RDWR, 0)
	}
	if err != nil {
		_ = os.RemoveAll(folder)
		return nil, err
	}
	return t, nil
}

// wrap finds a program, and returns the path of a script that runs it tethered.
func (t *tether) wrap(name string) (string, error) {
	program, err := Find(name)
	if err != nil {
		return "", err
	}
	path := filepath.Join(t.folder, name)
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	script := fmt.Sprintf(tetherScript, shellQuote(t.pipe.Name()), shellQuote(t.folder), shellQuote(program))
	// A child forked while the script is open for writing would make it "busy" when it is run.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return path, os.WriteFile(path, []byte(script), 0o700)
}

func shellQuote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
