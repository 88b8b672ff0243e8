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
	const pollIn = 1
	request := struct {
		fd               int32
		events, returned int16
	}{fd: int32(fd), events: pollIn}
	limit := syscall.NsecToTimespec(int64(5 * time.Millisecond))
	_, _, _ = syscall.RawSyscall6(syscall.SYS_PPOLL, uintptr(unsafe.Pointer(&request)), 1, uintptr(unsafe.Pointer(&limit)), 0, 0, 0)
}
