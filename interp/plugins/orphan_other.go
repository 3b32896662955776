//go:build !linux

package plugins

import "syscall"

// dieWithParent does nothing here, so a killed engine's build runs to its end.
func dieWithParent(*syscall.SysProcAttr) {}
