//go:build !unix

package atomicfile

import (
	"os"
	"time"
)

// hold has nothing to do, since Windows removes no file that is open.
func hold(*os.File) bool { return true }

// publish closes the file first, since Windows renames no file that is open.
func publish(file *os.File, path string) error {
	if err := file.Close(); err != nil {
		return err
	}
	return Rename(file.Name(), path)
}

// removeIfAbandoned looks again at a fresh file, whose writer may have just closed it to rename it.
func removeIfAbandoned(path string) {
	if info, err := os.Stat(path); err == nil && time.Since(info.ModTime()) < time.Minute {
		time.Sleep(time.Second / 4)
	}
	_ = os.Remove(path) // what stays only takes room
}
