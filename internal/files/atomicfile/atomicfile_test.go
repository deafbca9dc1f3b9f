package atomicfile

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
)

// wantOnly checks that a file has some content, and its folder nothing else.
func wantOnly(t *testing.T, path, want string) {
	t.Helper()
	content, err := os.ReadFile(path)
	if files, _ := os.ReadDir(filepath.Dir(path)); err != nil || string(content) != want || len(files) != 1 {
		t.Errorf("got %q among %v (%v), want %q alone", content, files, err, want)
	}
}

func fileWith(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "file")
	if err := Copy(path, strings.NewReader(content)); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestAFailureOrAPanicLeavesTheFormerFile(t *testing.T) {
	path := fileWith(t, "former")
	if err := Write(path, func(w io.Writer) error {
		_, _ = w.Write(make([]byte, 1e5))
		return syscall.ENOSPC
	}); !errors.Is(err, syscall.ENOSPC) {
		t.Errorf("got %v", err)
	}
	func() {
		defer func() { _ = recover() }()
		_ = Write(path, func(io.Writer) error { panic("broken") })
	}()
	wantOnly(t, path, "former")
}

func TestAnErrorNamesTheFileThatWasAskedFor(t *testing.T) {
	path := filepath.Join(t.TempDir(), "missing", "file")
	if err := Copy(path, strings.NewReader("")); !errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), path+": ") {
		t.Errorf("got %v", err)
	}
}

func TestTwoWritersDoNotMix(t *testing.T) {
	path, long := fileWith(t, "former"), strings.Repeat("outer", 5000)
	if err := Write(path, func(w io.Writer) error {
		_, err := io.WriteString(w, long)
		if files, _ := os.ReadDir(filepath.Dir(path)); len(files) != 2 || !partialName.MatchString(files[1].Name()) {
			t.Errorf("in mid-write the folder has %v", files)
		}
		return errors.Join(err, Copy(path, strings.NewReader("inner")))
	}); err != nil {
		t.Fatal(err)
	}
	wantOnly(t, path, long)
}

func TestAFileThatIsHeldOpenIsTriedAgain(t *testing.T) {
	busy, refusals := syscall.EBUSY, 0
	if runtime.GOOS == "windows" {
		busy = sharingViolation
	}
	unlessHeld := func(operation func() error) error {
		if refusals--; refusals >= 0 {
			return &os.LinkError{Op: "change", Err: busy}
		}
		return operation()
	}
	rename = func(from, to string) error { return unlessHeld(func() error { return os.Rename(from, to) }) }
	remove = func(path string) error { return unlessHeld(func() error { return os.Remove(path) }) }
	defer func() { rename, remove = os.Rename, os.Remove }()

	synctest.Test(t, func(t *testing.T) {
		refusals = 20
		path := fileWith(t, "new")
		wantOnly(t, path, "new")

		refusals = 1e6
		if err := Copy(path, strings.NewReader("newer")); !errors.Is(err, busy) || !strings.Contains(err.Error(), "close any program") {
			t.Errorf("got %v", err)
		}
		wantOnly(t, path, "new")

		refusals = 20
		err := Remove(path)
		if _, gone := os.Stat(path); err != nil || gone == nil {
			t.Errorf("removing gave %v, and left the file", err)
		}
	})
}

// Linux has EIO and EPIPE under Windows's numbers.
func TestOnlyAHeldFileIsWaitedFor(t *testing.T) {
	for _, number := range []syscall.Errno{5, 32, 33} {
		if err := (&fs.PathError{Err: number}); !held(err, "windows") || held(err, "linux") {
			t.Errorf("error %d is misjudged", int(number))
		}
	}
	if diskFull := syscall.Errno(112); held(diskFull, "windows") || held(nil, "windows") {
		t.Error("a full disk, or success, is waited for")
	}
}
