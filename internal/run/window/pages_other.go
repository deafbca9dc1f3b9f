//go:build !unix

package window

import "runtime"

// Here the blocks are in the heap after all, and are collected at once.

func mapMemory(bytes int) ([]byte, error) { return make([]byte, bytes), nil }

func unmapMemory(blocks [][]byte) error {
	clear(blocks)
	runtime.GC()
	return nil
}
