package reconcile

import "syscall"

// dieWithParent has the kernel kill a child if raysim is killed.
func dieWithParent(attributes *syscall.SysProcAttr) *syscall.SysProcAttr {
	attributes.Pdeathsig = syscall.SIGKILL
	return attributes
}
