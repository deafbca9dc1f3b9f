// Package download fetches files whose SHA-256 is known, from any of their mirrors. A download
// that breaks off is tried again and resumed, also by a later call. A file appears under its name
// only when it is whole and right.
package download

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/gofrs/flock"
)

// A File is something to fetch.
type File struct {
	Path   string   // where it is to be kept
	SHA256 string   // in lower-case hexadecimal
	URLs   []string // tried in order
}

// beside returns the path of a hidden file that belongs to the download.
func (f File) beside(suffix string) string {
	return filepath.Join(filepath.Dir(f.Path), "."+filepath.Base(f.Path)+suffix)
}

// part is where the bytes are gathered until they are all there.
func (f File) part() string { return f.beside(".part") }

// partSize returns how many bytes have been gathered.
func (f File) partSize() int64 {
	info, err := os.Stat(f.part())
	if err != nil {
		return 0
	}
	return info.Size()
}

// A Fetcher downloads files. Its zero value is ready to use.
type Fetcher struct {
	// Progress, if set, is called for each attempt with the file's name and the number of bytes
	// still to come, which is −1 if unknown. Its result is sent those bytes, then closed.
	Progress func(name string, size int64) io.WriteCloser

	// Patience is how long a mirror may stay silent; 0 means 30 seconds.
	Patience time.Duration

	// Pause is the wait before the mirrors are tried again; 0 means 1 second.
	// It grows while no attempt brings new bytes.
	Pause time.Duration
}

// idleRounds is how often all mirrors are tried in a row, without a new byte, before they are given up.
const idleRounds = 3

// Fetch downloads a file from the first mirror that gives the right bytes. If
// none does, the error lists every address with what went wrong there.
func (f Fetcher) Fetch(ctx context.Context, file File) error {
	if err := os.MkdirAll(filepath.Dir(file.Path), 0o755); err != nil {
		return fmt.Errorf("cannot keep %s: %w", file.Path, err)
	}
	// Processes that want the same file take turns. On a file system without locks they
	// go ahead together, and the checksum refuses what they may garble.
	lock := flock.New(file.beside(".lock"), flock.SetFlag(os.O_CREATE|os.O_RDWR), flock.SetPermissions(0o666))
	_, _ = lock.TryLockContext(ctx, 100*time.Millisecond)
	defer func() { _ = lock.Close() }()

	mirrors := make([]*mirror, len(file.URLs))
	for i, url := range file.URLs {
		mirrors[i] = &mirror{url: url}
	}
	_, err := os.Stat(file.Path) // another process may have fetched it meanwhile
	if err != nil {
		err = f.retry(ctx, file, mirrors)
	}
	switch {
	case err == nil:
		_ = lock.Close()
		_ = os.Remove(lock.Path()) // whoever waits for it finds the file
		return nil
	case ctx.Err() != nil:
		return fmt.Errorf("downloading %s: %w", filepath.Base(file.Path), ctx.Err())
	}
	var failures strings.Builder
	for _, m := range mirrors {
		fmt.Fprintf(&failures, "\n  %s: %v", m.url, m.err)
	}
	advice := "fetch it by hand and save it as " + file.Path
	if size := file.partSize(); size > 0 {
		advice = fmt.Sprintf("try again, which carries on from byte %d, or %s", size, advice)
	}
	return fmt.Errorf("cannot download %s:%s\n%s", filepath.Base(file.Path), &failures, advice)
}

var errNoMirror = errors.New("no mirror gave the file")

// retry goes round the mirrors until one gives the file. All have the same bytes, so each carries on
// where the last broke off.
func (f Fetcher) retry(ctx context.Context, file File, mirrors []*mirror) error {
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval = cmp.Or(f.Pause, time.Second)
	idle := 0
	round := func() (struct{}, error) {
		idle++
		hopeful := false
		for _, m := range mirrors {
			if m.hopeless {
				continue
			}
			advanced := m.try(ctx, f, file)
			if m.err == nil || ctx.Err() != nil {
				return struct{}{}, m.err
			}
			if advanced {
				idle = 0
				pauses.Reset()
			}
			hopeful = hopeful || !m.hopeless
		}
		if !hopeful || idle == idleRounds {
			return struct{}{}, backoff.Permanent(errNoMirror)
		}
		return struct{}{}, errNoMirror
	}
	_, err := backoff.Retry(ctx, round, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(0))
	return err
}
