package store

import "syscall"

const canMap = true

func mapBlock(size int) ([]byte, error) {
	block, err := syscall.Mmap(-1, 0, size, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	if err == nil {
		// Page faults are half the time without huge pages, but a kernel may lack them.
		_ = syscall.Madvise(block, syscall.MADV_HUGEPAGE)
	}
	return block, err
}

func unmapBlock(block []byte) {
	_ = syscall.Munmap(block) // fails only for a block that mapBlock did not give
}
