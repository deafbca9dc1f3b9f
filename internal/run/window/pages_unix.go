//go:build unix

package window

import (
	"errors"

	"golang.org/x/sys/unix"
)

func mapMemory(bytes int) ([]byte, error) {
	return unix.Mmap(-1, 0, bytes, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
}

func unmapMemory(blocks [][]byte) (err error) {
	for _, block := range blocks {
		err = errors.Join(err, unix.Munmap(block))
	}
	return err
}
