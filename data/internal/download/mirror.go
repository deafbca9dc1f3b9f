package download

import (
	"bufio"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/cavaliergopher/grab/v3"

	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/fault/limit"
)

// A mirror is one address of a file, with what its attempts have shown.
type mirror struct {
	url        string
	err        error // of the latest attempt
	hopeless   bool  // another attempt would fail alike
	noResume   bool  // it cannot carry on from the bytes that are there
	wrongFiles int   // how often the checksum was wrong
}

var (
	errWebPage      = errors.New("sent a web page, such as a proxy's or a sign-in form")
	errIgnoredRange = errors.New("cannot resume a download")
)

// try makes one attempt, and leaves its outcome in m.err. It reports whether the attempt brought
// the download nearer to its end, which a mirror that always starts from the beginning does not.
func (m *mirror) try(ctx context.Context, f Fetcher, file File) (advanced bool) {
	before := file.partSize()
	resumed, err := m.transfer(ctx, f, file)
	if err == nil {
		err = keep(file)
	}
	var status grab.StatusCodeError
	var lookup *net.DNSError
	switch {
	case errors.Is(err, grab.ErrBadChecksum):
		// After a resume the earlier bytes may be to blame, so the mirror gets one more chance.
		m.wrongFiles++
		m.hopeless = !resumed || m.wrongFiles > 1
		err = fmt.Errorf("sent another file, whose SHA-256 is not %s", file.SHA256)
	case errors.Is(err, grab.ErrBadLength), errors.Is(err, errIgnoredRange):
		m.noResume = true
	case errors.As(err, &status):
		m.hopeless = status < 500 && status != http.StatusRequestTimeout && status != http.StatusTooManyRequests
		err = fmt.Errorf("answered %d %s", int(status), http.StatusText(int(status)))
	case errors.As(err, &lookup):
		m.hopeless = lookup.IsNotFound
	default:
		m.hopeless = errors.Is(err, errWebPage) || errors.Is(err, fault.ErrInput)
	}
	m.err = err
	return resumed && file.partSize() > before
}

// transfer brings the rest of the file into its part. A part whose checksum is wrong is removed.
func (m *mirror) transfer(ctx context.Context, f Fetcher, file File) (resumed bool, err error) {
	sum, err := hex.DecodeString(file.SHA256)
	if err != nil {
		return false, err
	}
	request, err := grab.NewRequest(file.part(), m.url)
	if err != nil {
		return false, err
	}
	request.SetChecksum(sha256.New(), sum, true)
	request.NoResume, request.IgnoreRemoteTime = m.noResume, true
	request.HTTPRequest.Header.Set("Accept-Encoding", "identity") // or a .gz file might be unpacked on the way

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	w := &watcher{name: filepath.Base(file.Path), progress: f.Progress, patience: cmp.Or(f.Patience, 30*time.Second)}
	w.silence = time.AfterFunc(w.patience, func() { cancel(fmt.Errorf("silent for %v", w.patience)) })
	defer w.close()

	response := (&grab.Client{HTTPClient: w, UserAgent: "gengap"}).Do(request.WithContext(ctx))
	if err = response.Err(); err != nil {
		err = cmp.Or(context.Cause(ctx), err)
	}
	return response.DidResume, err
}

// keep gives a part that has proved right the file's name.
func keep(file File) error {
	part, err := os.OpenFile(file.part(), os.O_RDWR, 0)
	if err != nil {
		return err
	}
	if err := errors.Join(part.Sync(), part.Close()); err != nil {
		return err
	}
	return os.Rename(file.part(), file.Path)
}

// A watcher is the HTTP client of one attempt. It refuses answers that cannot be the file,
// shows the progress, and puts off the timer that ends a silent attempt.
type watcher struct {
	name     string
	progress func(name string, size int64) io.WriteCloser
	bar      io.WriteCloser
	patience time.Duration
	silence  *time.Timer
}

// Do implements grab.HTTPClient.
func (w *watcher) Do(request *http.Request) (*http.Response, error) {
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, errors.Unwrap(err) // without the address, which the caller gives
	}
	w.silence.Reset(w.patience)
	if request.Method != http.MethodGet || response.StatusCode/100 != 2 {
		return response, nil
	}
	body := bufio.NewReader(io.LimitReader(response.Body, limit.Download.Most))
	if err := checkAnswer(request, response, body); err != nil {
		_ = response.Body.Close()
		return nil, err
	}
	if w.progress != nil {
		w.bar = w.progress(w.name, response.ContentLength)
	}
	response.Body = struct {
		io.Reader
		io.Closer
	}{io.TeeReader(body, w), response.Body}
	return response, nil
}

func checkAnswer(request *http.Request, response *http.Response, body *bufio.Reader) error {
	if err := limit.Download.CheckSize("its file", float64(response.ContentLength)); err != nil {
		return err
	}
	if response.StatusCode == http.StatusPartialContent {
		return nil
	}
	if head, _ := body.Peek(1); len(head) > 0 && head[0] == '<' { // as no packed file starts
		return errWebPage
	}
	if request.Header.Get("Range") != "" {
		return errIgnoredRange
	}
	return nil
}

// Write is sent the bytes as they come. A failure to show them does not stop the download.
func (w *watcher) Write(p []byte) (int, error) {
	w.silence.Reset(w.patience)
	if w.bar != nil {
		_, _ = w.bar.Write(p)
	}
	return len(p), nil
}

func (w *watcher) close() {
	w.silence.Stop()
	if w.bar != nil {
		_ = w.bar.Close()
	}
}
