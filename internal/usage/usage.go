// Package usage says what processes have used of the machine.
package usage

import (
	"os"
	"runtime"
	"syscall"
	"time"
)

// Usage is processor time, and the most memory that was resident.
type Usage struct {
	CPU       time.Duration
	PeakBytes int64
}

// OfSelf returns this process's usage so far.
func OfSelf() Usage {
	var raw syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &raw)
	return convert(&raw)
}

// OfChild returns the usage of a process that has ended.
func OfChild(state *os.ProcessState) Usage { return convert(state.SysUsage().(*syscall.Rusage)) }

func convert(raw *syscall.Rusage) Usage {
	usage := Usage{CPU: time.Duration(raw.Utime.Nano() + raw.Stime.Nano()), PeakBytes: raw.Maxrss}
	if runtime.GOOS != "darwin" {
		usage.PeakBytes *= 1024
	}
	return usage
}
