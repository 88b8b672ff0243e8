package reconcile

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/raysim/raysim/internal/usage"
	"github.com/raysim/raysim/reconcile/internal/host/wire"
)

// process is one life of a hosted controller.
type process struct {
	command *exec.Cmd
	conn    *wire.Conn
	log     *logFile
	files   []*os.File
	home    string

	// turns is odd while the engine waits for the host.
	turns   atomic.Uint64
	hung    atomic.Bool
	stopped chan struct{}
}

// exitError is a process that ended by itself.
type exitError struct {
	code      int
	lastWords string
}

func (e *exitError) Error() string {
	return fmt.Sprintf("exited with code %d: %s", e.code, e.lastWords)
}

func startProcess(ctx context.Context, launch Launch, hello *wire.Hello, patience time.Duration) (_ *process, err error) {
	p := &process{stopped: make(chan struct{})}
	defer func() {
		if err != nil {
			p.release()
		}
	}()
	if p.home, err = os.MkdirTemp("", "raysim-"); err != nil {
		return nil, err
	}
	if p.log, err = newLogFile(p.home); err != nil {
		return nil, err
	}
	p.files = append(p.files, p.log.file)
	// Removed at once, the folder cannot be left behind; it remains a home with no kubeconfig in it.
	defer os.Remove(p.home)

	var ends [4][2]*os.File
	for i := range ends {
		if ends[i][0], ends[i][1], err = os.Pipe(); err != nil {
			return nil, err
		}
		p.files = append(p.files, ends[i][:]...)
	}
	lifeline, commands, reports, config := ends[0], ends[1], ends[2], ends[3]
	// Fd makes a file blocking, which spares every turn a trip through the poller.
	commands[1].Fd()

	p.command = exec.Command(launch.Binary, launch.Args...)
	p.command.Env = bareEnvironment(launch.Env, p.home)
	p.command.Stdin, p.command.Stdout, p.command.Stderr = lifeline[0], p.log.file, p.log.file
	p.command.ExtraFiles = []*os.File{commands[0], reports[1]}
	if launch.Config != "" {
		// It comes through a pipe, so that no file is left behind.
		p.command.ExtraFiles = append(p.command.ExtraFiles, config[0])
		p.command.Args = append(p.command.Args, "--config=/dev/fd/5")
		go func() {
			_, _ = config[1].WriteString(launch.Config)
			_ = config[1].Close()
		}()
	}
	// In a group of its own, it does not see the terminal's Ctrl-C, which would look like a crash.
	p.command.SysProcAttr = dieWithParent(&syscall.SysProcAttr{Setpgid: true})
	if err := p.command.Start(); err != nil {
		return nil, err
	}
	_ = errors.Join(lifeline[0].Close(), commands[0].Close(), reports[1].Close())
	p.conn = wire.NewConn(reports[0], commands[1])
	go p.watch(ctx, patience)
	_ = wire.Send(p.conn, hello) // a failure shows at the first turn
	return p, nil
}

// bareEnvironment is the scenario's and nothing of the user's, so that no real cluster can be reached.
func bareEnvironment(env map[string]string, home string) []string {
	var list []string
	for _, name := range slices.Sorted(maps.Keys(env)) {
		list = append(list, name+"="+env[name])
	}
	return append(list, "HOME="+home, "KUBECONFIG="+os.DevNull, "TZ=UTC", "GOMAXPROCS=1", "GOGC=300",
		// synctest needs Go 1.23's timers, and client-go's jitter must repeat.
		"GODEBUG=asynctimerchan=0,randautoseed=0")
}

// watch ends a process that keeps the engine waiting too long in wall time, or whose run is cancelled.
func (p *process) watch(ctx context.Context, patience time.Duration) {
	const looks = 10
	ticker := time.NewTicker(patience / looks)
	defer ticker.Stop()
	for seen, unchanged := uint64(0), 0; ; {
		select {
		case <-p.stopped:
			return
		case <-ctx.Done():
			_ = p.command.Process.Kill()
			return
		case <-ticker.C:
		}
		if turns := p.turns.Load(); turns != seen || turns%2 == 0 {
			seen, unchanged = turns, 0
			continue
		}
		switch unchanged++; unchanged {
		case looks:
			p.hung.Store(true)
			_ = p.command.Process.Signal(syscall.SIGQUIT) // Go prints its stacks
		case looks + 2:
			_ = p.command.Process.Kill()
		}
	}
}

// turn sends a command and waits for the report. After an error the process is gone.
func (p *process) turn(command *wire.Command) (*wire.Report, error) {
	p.turns.Add(1)
	defer p.turns.Add(1)
	err := wire.Send(p.conn, command)
	if err == nil {
		var report *wire.Report
		if report, err = wire.Receive[wire.Report](p.conn); err == nil {
			return report, nil
		}
	}
	return nil, p.explain(err)
}

func (p *process) explain(pipeErr error) error {
	// The pipes close a moment before the exit status is there. One that still runs after that has broken them.
	var garbled atomic.Bool
	timer := time.AfterFunc(2*time.Second, func() {
		garbled.Store(true)
		_ = p.command.Process.Kill()
	})
	defer timer.Stop()
	_ = p.command.Wait()
	state := p.command.ProcessState
	switch {
	case p.hung.Load():
		return fmt.Errorf("is hung or in a hot loop: it kept virtual time from moving.%s", p.log.busyStacks())
	case garbled.Load():
		return fmt.Errorf("broke its pipe to raysim: %w", pipeErr)
	case !state.Exited():
		return fmt.Errorf("was ended from outside the simulation (%s)", state)
	}
	return &exitError{code: state.ExitCode(), lastWords: p.log.lastWords()}
}

// stop ends the process and returns what it used.
func (p *process) stop() usage.Usage {
	close(p.stopped)
	if p.command.ProcessState == nil {
		_ = p.command.Process.Kill()
		_ = p.command.Wait()
	}
	p.release()
	return usage.OfChild(p.command.ProcessState)
}

func (p *process) release() {
	for _, file := range p.files {
		_ = file.Close()
	}
}
