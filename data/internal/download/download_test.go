package download

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

var content = bytes.Repeat([]byte("rows "), 1000)

var quick = Fetcher{Pause: time.Millisecond}

// mirrors returns a file whose addresses are paths on a loopback server.
func mirrors(t *testing.T, paths ...string) File {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/good":
			http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
		case "/encoded": // as some servers label a .gz file
			w.Header().Set("Content-Encoding", "gzip")
			_, _ = w.Write(content)
		case "/moved":
			http.Redirect(w, r, "/good", http.StatusFound)
		case "/page":
			_, _ = io.WriteString(w, "<html>Sign in</html>")
		case "/other":
			_, _ = w.Write(content[1:])
		case "/huge":
			w.Header().Set("Content-Length", "5000000000")
		case "/cut":
			w.Header().Set("Content-Length", fmt.Sprint(len(content)))
			_, _ = w.Write(content[:100])
		case "/stalled":
			_, _ = w.Write(content[:100])
			if w.(http.Flusher).Flush(); r.Method == http.MethodGet {
				<-r.Context().Done()
			}
		default:
			w.WriteHeader(http.StatusForbidden)
		}
	}))
	t.Cleanup(server.Close)
	file := File{Path: filepath.Join(t.TempDir(), "set", "rows.gz"), SHA256: fmt.Sprintf("%x", sha256.Sum256(content))}
	for _, path := range paths {
		file.URLs = append(file.URLs, server.URL+path)
	}
	return file
}

func checkKept(t *testing.T, file File, want int) {
	t.Helper()
	entries, err := os.ReadDir(filepath.Dir(file.Path))
	if want == 0 { // a later call needs the hidden part and its lock
		entries = slices.DeleteFunc(entries, func(e os.DirEntry) bool { return strings.HasPrefix(e.Name(), ".") })
	}
	if err != nil || len(entries) != want {
		t.Fatalf("the folder holds %v (%v), want %d files", entries, err, want)
	}
	if got, _ := os.ReadFile(file.Path); want > 0 && !bytes.Equal(got, content) {
		t.Errorf("kept %d wrong bytes", len(got))
	}
}

func TestBadMirrorsArePassedOver(t *testing.T) {
	for _, last := range []string{"/moved", "/encoded"} {
		file := mirrors(t, "/forbidden", "/page", "/cut", last)
		if err := (Fetcher{}).Fetch(t.Context(), file); err != nil {
			t.Fatal(err)
		}
		checkKept(t, file, 1)
	}
}

func TestFailureNamesEveryAddressAndKeepsNothing(t *testing.T) {
	file := mirrors(t, "/forbidden", "/page", "/cut", "/other", "/huge")
	err := quick.Fetch(t.Context(), file)
	for _, want := range []string{
		file.URLs[0] + ": answered 403", file.URLs[1] + ": sent a web page", file.URLs[2] + ": unexpected EOF",
		file.URLs[3] + ": sent another file", file.URLs[4] + ": its file has 5,000,000,000 bytes", "save it as " + file.Path,
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
	checkKept(t, file, 0)
}

func TestASilentMirrorIsGivenUp(t *testing.T) {
	file := mirrors(t, "/stalled")
	err := Fetcher{Patience: 20 * time.Millisecond, Pause: time.Millisecond}.Fetch(t.Context(), file)
	if err == nil || !strings.Contains(err.Error(), "silent for 20ms") {
		t.Errorf("got %v", err)
	}
	checkKept(t, file, 0)
}

type bar struct {
	bytes.Buffer
	closed bool
}

func (b *bar) Close() error {
	b.closed = true
	return nil
}

func TestProgressSeesEveryByte(t *testing.T) {
	var seen bar
	var announced string
	fetcher := Fetcher{Progress: func(name string, size int64) io.WriteCloser {
		announced = fmt.Sprint(name, " ", size)
		return &seen
	}}
	if err := fetcher.Fetch(t.Context(), mirrors(t, "/good")); err != nil {
		t.Fatal(err)
	}
	if announced != "rows.gz 5000" || !bytes.Equal(seen.Bytes(), content) || !seen.closed {
		t.Errorf("announced %q, sent %d bytes, closed: %v", announced, seen.Len(), seen.closed)
	}
}

func TestCancellingStopsAtOnce(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	file := mirrors(t, "/stalled", "/good")
	fetcher := Fetcher{Progress: func(string, int64) io.WriteCloser {
		cancel()
		return nil
	}}
	if err := fetcher.Fetch(ctx, file); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	checkKept(t, file, 0)
}
