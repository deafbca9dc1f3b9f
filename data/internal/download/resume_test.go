package download

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// A flakyServer serves ranges of the content, but no more than a portion for each request.
type flakyServer struct {
	portion      int
	stalls       bool // it then stays silent, where it would hang up
	ignoresRange bool
	busy         int // how many requests it answers with 503 first

	mu     sync.Mutex
	starts []int // where each download began
}

func (s *flakyServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	start := 0
	if !s.ignoresRange {
		_, _ = fmt.Sscanf(r.Header.Get("Range"), "bytes=%d-", &start)
	}
	s.mu.Lock()
	s.busy--
	busy := s.busy >= 0
	if r.Method == http.MethodGet && !busy {
		s.starts = append(s.starts, start)
	}
	s.mu.Unlock()
	if busy {
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	w.Header().Set("Accept-Ranges", "bytes")
	w.Header().Set("Content-Length", fmt.Sprint(len(content)-start))
	if start > 0 {
		w.Header().Set("Content-Range", fmt.Sprintf("bytes %d-%d/%d", start, len(content)-1, len(content)))
		w.WriteHeader(http.StatusPartialContent)
	}
	end := min(start+s.portion, len(content))
	_, _ = w.Write(content[start:end])
	if s.stalls && r.Method == http.MethodGet && end < len(content) {
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	}
}

func (s *flakyServer) file(t *testing.T) File {
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	return File{Path: filepath.Join(t.TempDir(), "rows.gz"), SHA256: fmt.Sprintf("%x", sha256.Sum256(content)), URLs: []string{server.URL}}
}

func (s *flakyServer) checkStarts(t *testing.T, want ...int) {
	t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	if got := slices.Compact(s.starts); !slices.Equal(got, want) {
		t.Errorf("the downloads began at %v, want %v", got, want)
	}
}

func TestBrokenDownloadsAreResumed(t *testing.T) {
	for name, c := range map[string]struct {
		server *flakyServer
		part   []byte // that an earlier call left
		starts []int
	}{
		"cut more often than idle rounds are allowed": {&flakyServer{portion: 1000}, nil, []int{0, 1000, 2000, 3000, 4000}},
		"stalled":            {&flakyServer{portion: 3000, stalls: true}, nil, []int{0, 3000}},
		"busy at first":      {&flakyServer{portion: 5000, busy: 2}, nil, []int{0}},
		"a part that is bad": {&flakyServer{portion: 5000}, []byte("garbled"), []int{7, 0}},
		"a part too long":    {&flakyServer{portion: 5000}, bytes.Repeat(content, 2), []int{0}},
		"ranges ignored":     {&flakyServer{portion: 5000, ignoresRange: true}, content[:100], []int{0}},
	} {
		t.Run(name, func(t *testing.T) {
			file := c.server.file(t)
			if c.part != nil {
				if err := os.WriteFile(file.part(), c.part, 0o644); err != nil {
					t.Fatal(err)
				}
			}
			if err := (Fetcher{Patience: time.Second, Pause: time.Millisecond}).Fetch(t.Context(), file); err != nil {
				t.Fatal(err)
			}
			checkKept(t, file, 1)
			c.server.checkStarts(t, c.starts...)
		})
	}
}

// An interrupter cancels a download once bytes have come.
type interrupter func()

func (i interrupter) Write(p []byte) (int, error) {
	i()
	return len(p), nil
}

func (interrupter) Close() error { return nil }

func TestALaterCallCarriesOn(t *testing.T) {
	server := &flakyServer{portion: 4999, stalls: true}
	file := server.file(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	err := Fetcher{Progress: func(string, int64) io.WriteCloser { return interrupter(cancel) }}.Fetch(ctx, file)
	kept := int(file.partSize())
	if err == nil || kept == 0 {
		t.Fatalf("got %v, with %d bytes kept", err, kept)
	}
	if err := (Fetcher{}).Fetch(t.Context(), file); err != nil {
		t.Fatal(err)
	}
	checkKept(t, file, 1)
	server.checkStarts(t, 0, kept)
}

func TestAResumedDownloadIsStillChecked(t *testing.T) {
	file := (&flakyServer{portion: 2000}).file(t)
	file.SHA256 = fmt.Sprintf("%x", sha256.Sum256(nil))
	if err := quick.Fetch(t.Context(), file); err == nil || !strings.Contains(err.Error(), "sent another file") {
		t.Errorf("got %v", err)
	}
	checkKept(t, file, 0)
}

func TestCallsAtOneTimeShareADownload(t *testing.T) {
	server := &flakyServer{portion: 2500}
	file := server.file(t)
	var calls sync.WaitGroup
	for range 4 {
		calls.Go(func() {
			if err := quick.Fetch(t.Context(), file); err != nil {
				t.Error(err)
			}
		})
	}
	calls.Wait()
	if got, _ := os.ReadFile(file.Path); !bytes.Equal(got, content) {
		t.Errorf("kept %d wrong bytes", len(got))
	}
	server.checkStarts(t, 0, 2500)
}
