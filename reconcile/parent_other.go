//go:build !linux

package reconcile

import "syscall"

// dieWithParent has no help from this kernel. A hosted controller still exits when its standard input closes.
func dieWithParent(attributes *syscall.SysProcAttr) *syscall.SysProcAttr { return attributes }
