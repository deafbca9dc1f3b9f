// Package lesson is what the examples share: their flags, their figures, and the
// rule by which a conclusion is drawn from several seeds.
package lesson

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/files/protect"
	"github.com/gengap/gengap/internal/report/figure"
)

// A Lesson is one run of an example.
type Lesson struct {
	Source string // the set that --data names, or "" for the example's own data
	Target string // a table's column to predict
	Rows   int    // the training rows that --train-rows asks for, or 0
	Seeds  int
	Small  bool      // the form that takes about a second
	Dir    string    // of the figures
	Out    io.Writer // of the findings
}

// Main parses the flags and runs an example. The result of run is ignored here; the example's test checks it.
func Main[R any](run func(context.Context, *Lesson) (R, error)) {
	l := &Lesson{Out: os.Stdout}
	flag.StringVar(&l.Source, "data", "", "a named set such as mnist, a file or a folder, in place of the example's own data")
	flag.StringVar(&l.Target, "target", "", "the column to predict, if --data is a table")
	flag.IntVar(&l.Rows, "train-rows", 0, "how many of its rows to train on (default: the example's choice)")
	flag.IntVar(&l.Seeds, "seeds", 5, "how often an experiment is repeated")
	flag.BoolVar(&l.Small, "small", false, "a small form that takes about a second")
	flag.StringVar(&l.Dir, "out", "figures", "the `folder` for the figures")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := l.check(flag.Args())
	if err == nil {
		_, err = run(ctx, l)
	}
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(status(err))
	}
}

func (l *Lesson) check(arguments []string) error {
	switch {
	case len(arguments) > 0:
		return fault.Inputf("unexpected argument %q; an example takes only flags", arguments[0])
	case l.Seeds < 1:
		return fault.Inputf("--seeds is %d, and must be 1 or more", l.Seeds)
	case l.Rows < 0:
		return fault.Inputf("--train-rows is %d, and must be 1 or more", l.Rows)
	}
	return nil
}

func status(err error) int {
	switch {
	case errors.Is(err, context.Canceled):
		return 130
	case errors.Is(err, gengap.ErrInput):
		return 2
	}
	return 1
}

// Data loads the set that --data names, or else the digits. o.TrainRows is an upper limit: a smaller set is used
// whole, and --train-rows overrides it.
func (l *Lesson) Data(ctx context.Context, o data.Options) (*data.Set, error) {
	source, most := l.Source, o.TrainRows
	if source == "" {
		source = "digits"
	}
	o.Target, o.TrainRows = l.Target, l.Rows
	set, err := data.Load(ctx, source, o)
	if err != nil || l.Rows > 0 || most == 0 || set.Train().Len() <= most {
		return set, err
	}
	o.TrainRows = most
	return set.With(o)
}

// Size chooses between an example's usual size and its small one.
func Size[T any](l *Lesson, usual, small T) T {
	if l.Small {
		return small
	}
	return usual
}

// Say prints a line.
func (l *Lesson) Say(format string, args ...any) { _, _ = fmt.Fprintf(l.Out, format+"\n", args...) }

// Draw writes each figure as a PNG file, with its data beside it as CSV, and prints the path and caption.
func (l *Lesson) Draw(figures ...figure.Figure) error {
	if err := os.MkdirAll(l.Dir, 0o755); err != nil {
		return err
	}
	var g protect.Guard
	g.Add("the data", l.Source)
	folder := g.Folder(l.Dir)
	for _, f := range figures {
		png, err := l.write(folder, f.Name+".png", f.WritePNG)
		if err == nil {
			_, err = l.write(folder, f.Name+".csv", f.WriteCSV)
		}
		if err != nil {
			return err
		}
		l.Say("%s: %s", png, f.FullCaption())
	}
	return nil
}

// write creates a file in the folder. If one of the user's files has that name, it picks another and says so.
func (l *Lesson) write(folder *protect.Folder, name string, fill func(io.Writer) error) (string, error) {
	path, err := folder.Write(name, fill, nil)
	for _, note := range protect.Note(filepath.Join(l.Dir, name), path) {
		l.Say("%s", note)
	}
	return path, err
}
