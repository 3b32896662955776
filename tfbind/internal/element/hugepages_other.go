//go:build !linux

package element

func adviseHugePages([]byte) {}
