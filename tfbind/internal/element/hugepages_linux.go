package element

import "syscall"

// adviseHugePages is only advice, so a refusal changes nothing. b starts on a page.
func adviseHugePages(b []byte) { _ = syscall.Madvise(b, syscall.MADV_HUGEPAGE) }
