//go:build linux || darwin || freebsd

package store

import "golang.org/x/sys/unix"

func freeSpace(dir string) (bytes int64, known bool) {
	var stat unix.Statfs_t
	err := unix.Statfs(dir, &stat)
	return int64(float64(stat.Bavail) * float64(stat.Bsize)), err == nil
}
