package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	reports "github.com/gengap/gengap/internal/parallel/progress"
	"github.com/gengap/gengap/internal/report/wording"
)

// progress shows one bar at a time on a terminal, and nothing elsewhere. A bar
// that cannot be drawn is no reason to stop, so its errors are dropped.
type progress struct {
	console *console
	bar     *progressbar.ProgressBar
	shown   gengap.Progress
	from    int // the step at which the bar began, so that the time left is right after a resume
}

func (p *progress) start(total int64, description string, more ...progressbar.Option) {
	p.clear()
	p.bar = progressbar.NewOptions64(total, append(more,
		progressbar.OptionSetWriter(p.console.w), progressbar.OptionSetDescription(printable(description)),
		progressbar.OptionSetWidth(p.console.width/5), progressbar.OptionUseANSICodes(p.console.styled),
		progressbar.OptionSetSpinnerChangeInterval(0),
		progressbar.OptionSetRenderBlankState(true), progressbar.OptionClearOnFinish(),
	)...)
}

// clear takes the bar away, so that text can be written.
func (p *progress) clear() {
	if p.bar != nil {
		_ = p.bar.Clear()
	}
	if p.bar != nil && !p.console.styled { // on Windows the library only moves the cursor back
		p.console.raw("\r" + pad("", p.console.width) + "\r")
	}
	p.bar = nil
}

// watch returns the function for Config.Progress. Notes are shown on any stream.
func (p *progress) watch() func(gengap.Progress) {
	return func(now gengap.Progress) {
		if now.Note != "" {
			p.clear()
			p.console.paragraph("note: ", now.Note)
		} else if p.console.terminal {
			p.update(now)
		}
	}
}

// during shows a bar for work other than training, and returns the context through which that work reports progress.
func (p *progress) during(ctx context.Context, phase string) context.Context {
	if !p.console.terminal {
		return ctx
	}
	p.update(gengap.Progress{Phase: phase})
	var drawn time.Time
	return reports.With(ctx, func(done, total int) {
		if time.Since(drawn) > 100*time.Millisecond {
			drawn = time.Now()
			p.update(gengap.Progress{Phase: phase, Done: done, Total: total})
		}
	})
}

func (p *progress) update(now gengap.Progress) {
	if p.bar == nil || now.Phase != p.shown.Phase || now.Total != p.shown.Total || now.Done < p.shown.Done {
		p.from = 0
		if now.Phase == "training" {
			p.from = max(0, now.Done-1)
		}
		p.start(int64(cmp.Or(max(0, now.Total-p.from), -1)), p.describe(now))
	}
	p.shown = now
	_ = p.bar.Set(now.Done - p.from)
	p.bar.Describe(printable(p.describe(now)))
}

// barExtras is the room that a bar takes beside its description and its cells: the percentage and two times.
const barExtras = 24

// describe gives the epoch, the latest test error and the minibatch's loss, as far as the line has room.
func (p *progress) describe(now gengap.Progress) string {
	if !strings.HasSuffix(now.Phase, "training") {
		return now.Phase
	}
	parts := []string{now.Phase}
	switch {
	case now.Epochs > 0:
		last := fmt.Sprint(now.Epochs)
		parts[0] = fmt.Sprintf("epoch %*d/%s", len(last), now.Epoch, last)
	case now.Epoch > 0:
		parts[0] = fmt.Sprint("epoch ", now.Epoch)
	default:
		parts = append(parts, fmt.Sprint("step ", now.Done))
	}
	switch test := now.Test; test.Key {
	case "":
	case "test_rmse":
		parts = append(parts, fmt.Sprintf("test RMSE %6s", wording.Digits(test.Number, 4)))
	default:
		parts = append(parts, fmt.Sprintf("test error %5.2f%%", 100*test.Number))
	}
	parts = append(parts, fmt.Sprintf("loss %-8.3g", now.Loss))
	room := p.console.width - p.console.width/5 - barExtras
	for len(parts) > 1 && length(strings.Join(parts, ", ")) > room {
		parts = parts[:len(parts)-1]
	}
	return strings.Join(parts, ", ")
}

// loader returns a loader that tells of its downloads.
func (p *progress) loader() data.Loader {
	return data.Loader{Progress: func(name string, size int64) io.WriteCloser {
		if p.console.terminal {
			p.start(cmp.Or(size, -1), name, progressbar.OptionShowBytes(true), progressbar.OptionThrottle(100*time.Millisecond))
		} else {
			p.console.line("downloading " + name)
		}
		return download{p}
	}}
}

// A download counts bytes on the bar.
type download struct{ *progress }

func (d download) Write(bytes []byte) (int, error) {
	if d.bar != nil {
		_ = d.bar.Add(len(bytes))
	}
	return len(bytes), nil
}

func (d download) Close() error {
	d.clear()
	return nil
}
