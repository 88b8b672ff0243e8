package wire

import (
	"syscall"
	"time"
	"unsafe"
)

func init() { beforeRead = awaitBriefly }

// awaitBriefly waits a moment for a pipe to have data, unseen by Go's scheduler. Most answers come in that time. A read
// that blocks would make the scheduler's monitor wake every 20 µs and hand over threads, for a sixth of a run's CPU.
func awaitBriefly(fd uintptr) {
	left := syscall.NsecToTimespec(int64(time.Second))
	for interrupted := true; interrupted; {
		interrupted = poll(fd, &left) == syscall.EINTR
	}
}

// poll takes the time that it waits off left. The runtime interrupts it to collect garbage or run another goroutine,
// and can do so only at the start of a call, such as the next one.
//
//go:noinline
func poll(fd uintptr, left *syscall.Timespec) syscall.Errno {
	const pollIn = 1
	request := struct {
		fd               int32
		events, returned int16
	}{fd: int32(fd), events: pollIn}
	_, _, errno := syscall.RawSyscall6(syscall.SYS_PPOLL, uintptr(unsafe.Pointer(&request)), 1, uintptr(unsafe.Pointer(left)), 0, 0, 0)
	return errno
}
