// Package arrays reads a data set from IDX or .npy files: it finds those that belong together by their
// names, and arranges each row as an input.
package arrays

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gengap/gengap/data/internal/naming"
	"github.com/gengap/gengap/data/internal/phrase"
	"github.com/gengap/gengap/internal/fault/limit"
	"github.com/gengap/gengap/internal/format/table"
)

// Options say how the rows of arrays are taken.
type Options struct {
	Shape []int  // of one input, if it is known
	Axes  string // as in data.Options

	// ForModel is set if the rows are for a trained model. Then only the test rows are read, with or without targets.
	ForModel bool
}

// A Set is arrays that have been read.
type Set struct {
	Shape       []int // of one input
	Inputs      any   // [][]uint8 for pixels, or else [][]float32 or [][]float64
	ElementSize int   // of the inputs in their file, in bytes
	TestRows    int   // how many of the last rows are for testing

	// The targets are either numbers or texts. For a model there may be neither.
	Numbers [][]float64
	Texts   []string
	Coded   bool           // the numbers are IDX's bytes, which count classes
	Names   map[int]string // of such classes, if they are known

	Notes []string
}

func (s *Set) notef(format string, args ...any) {
	s.Notes = append(s.Notes, fmt.Sprintf(format, args...))
}

// A pair is the inputs and the targets of some rows.
type pair struct {
	x, y *array // y may be nil in prediction
	as   arrangement
}

// parts chooses the rows to read, the test rows last. Arrays that are named for no
// part go with no test rows, since they may hold them.
func (o Options) parts(g *Group) ([]naming.Part, error) {
	if o.ForModel {
		p, _ := g.firstOf(naming.Test, naming.Validation, naming.All, naming.Train)
		return []naming.Part{p}, nil
	}
	train, ok := g.firstOf(naming.Train, naming.All)
	if !ok {
		return nil, errors.New("there are test rows, but no array is named for training rows; " + namingAdvice)
	}
	if test, ok := g.firstOf(naming.Test, naming.Validation); ok && train == naming.Train {
		return []naming.Part{train, test}, nil
	}
	return []naming.Part{train}, nil
}

// Read reads a group's arrays. It checks every header before it reads any rows.
func Read(g *Group, o Options) (*Set, error) {
	parts, err := o.parts(g)
	if err != nil {
		return nil, err
	}
	pairs := make([]pair, len(parts))
	defer func() {
		for _, p := range pairs {
			p.close()
		}
	}()
	for i, part := range parts {
		if err := o.open(&pairs[i], g, part); err != nil {
			return nil, err
		}
	}
	set := &Set{Shape: pairs[0].as.shape, ElementSize: pairs[0].x.Size}
	if last := len(parts) - 1; parts[last] == naming.Test || parts[last] == naming.Validation {
		set.TestRows = pairs[last].x.rows()
	}
	if set.Inputs, err = readInputs(pairs); err != nil {
		return nil, err
	}
	if err := set.readTargets(pairs); err != nil {
		return nil, err
	}
	set.noteArrays(g, parts, pairs, o)
	return set, set.nameEMNIST(g)
}

func (p pair) close() {
	for _, a := range []*array{p.x, p.y} {
		if a != nil {
			a.content.Close()
		}
	}
}

func (o Options) open(p *pair, g *Group, rows naming.Part) (err error) {
	x, y := g.arrays[slot{naming.Inputs, rows}], g.arrays[slot{naming.Targets, rows}]
	switch {
	case x.Open == nil:
		return fmt.Errorf("the inputs for %s are missing; %s", y.Path, namingAdvice)
	case y.Open == nil && !o.ForModel:
		return fmt.Errorf("the labels or targets for %s are missing; %s", x.Path, namingAdvice)
	}
	if p.x, err = openArray(x); err != nil {
		return err
	}
	if p.as, err = o.arrangement(p.x, g); err != nil {
		return x.Blame(err)
	}
	if y.Open == nil {
		return nil
	}
	switch p.y, err = openArray(y); {
	case err != nil:
		return err
	case p.x.rows() != p.y.rows():
		return fmt.Errorf("%s has %s, but %s has %d", x.Path, phrase.Counted(p.x.rows(), "row"), y.Path, p.y.rows())
	case len(p.y.Shape) > 2:
		return fmt.Errorf("%s has the shape %s, where a label or a list of targets for each row is needed", y.Path, p.y.ShapeText())
	}
	return nil
}

func (o Options) arrangement(x *array, g *Group) (arrangement, error) {
	row, want, axes := x.Shape[1:], o.Shape, o.Axes
	if axes == "" && g.isEMNIST() && x.idx && len(row) == 2 {
		axes = "wh"
	}
	switch as, err := arrange(row, want, axes); {
	case x.IsText():
		return as, errors.New("it holds text, and inputs must be numbers")
	case x.idx && len(row) == 0:
		return as, errors.New("it has one byte for each row, as a file of labels does")
	case err == nil && !o.ForModel && want != nil && !slices.Equal(as.shape, want):
		return as, fmt.Errorf("its rows have the shape %s, and cannot be given the shape %s", phrase.Shape(as.shape), phrase.Shape(want))
	default:
		return as, err
	}
}

// holdsPixels reports whether the inputs are kept as bytes from 0 to 255.
func (p pair) holdsPixels() bool { return p.x.Kind == 'u' && p.x.Size == 1 && len(p.as.shape) == 3 }

// readInputs takes the smallest type that holds every number exactly.
func readInputs(pairs []pair) (any, error) {
	train, test := pairs[0], pairs[len(pairs)-1]
	switch {
	case !slices.Equal(train.as.shape, test.as.shape):
		return nil, fmt.Errorf("the rows of %s have shape %v, but those of %s have %v", train.x.file.Path, train.as.shape, test.x.file.Path, test.as.shape)
	case train.holdsPixels() != test.holdsPixels():
		return nil, fmt.Errorf("of %s and %s only one holds bytes, so their scales may differ; save both as one type", train.x.file.Path, test.x.file.Path)
	case train.holdsPixels():
		return joinInputs[uint8](pairs)
	case slices.ContainsFunc(pairs, func(p pair) bool { return p.x.Size == 8 || p.x.Size == 4 && p.x.Kind != 'f' }):
		return joinInputs[float64](pairs)
	}
	return joinInputs[float32](pairs)
}

func joinInputs[T element](pairs []pair) (any, error) {
	var all [][]T
	for _, p := range pairs {
		rows, err := readRows[T](p.x, p.as)
		if err != nil {
			return nil, err
		}
		all = append(all, rows...)
	}
	return all, nil
}

func (s *Set) noteArrays(g *Group, parts []naming.Part, pairs []pair, o Options) {
	format, x, as := "NumPy arrays", pairs[0].x, pairs[0].as
	if x.idx {
		format = "IDX"
	}
	var used []string
	rows := 0
	for _, p := range pairs {
		rows += p.x.rows()
		used = append(used, p.x.file.Path)
		if p.y != nil {
			used = append(used, p.y.file.Path)
		}
	}
	s.notef("The files are %s, with %s of shape %s: %s.", format, phrase.Counted(rows, "input"), phrase.Shape(s.Shape), strings.Join(used, ", "))
	if slices.Contains(parts, naming.Validation) {
		s.notef("There are no test rows, so the validation rows are tested on.")
	}
	others := slices.Clone(g.others)
	for m := range maps.Values(g.arrays) {
		if !slices.Contains(used, m.Path) {
			others = append(others, m.Path)
		}
	}
	slices.Sort(others)
	if len(others) > 0 {
		s.notef("Skipped: %s.", table.Listed(others))
	}
	switch words := strings.NewReplacer("c", "channel, ", "h", "row, ", "w", "column, ").Replace(as.axes); {
	case o.Axes == "" && as.axes == "wh" && !o.ForModel:
		s.notef("EMNIST stores its images transposed, so they are turned upright; --axes hw leaves them.")
	case o.ForModel && as.axes != "" && as.axes != "hw":
		s.notef("An image's axes are taken to be %s.", strings.TrimSuffix(words, ", "))
	case o.ForModel:
	case as.axes != "" && (as.axes != "hw" || !x.idx):
		s.notef("An image's axes are taken to be %s; --axes gives another order.", strings.TrimSuffix(words, ", "))
	case as.axes == "" && o.Shape == nil:
		s.notef("Rows are plain features; if they are images, give their --shape, as in 1x28x28.")
	}
}

func (s *Set) readTargets(pairs []pair) error {
	train, test := pairs[0].y, pairs[len(pairs)-1].y
	if train == nil {
		return nil
	}
	if train.IsText() != test.IsText() || train.width() != test.width() {
		return fmt.Errorf("the targets of %s, of shape %s, are not of one kind with those of %s, of shape %s", train.file.Path, train.ShapeText(), test.file.Path, test.ShapeText())
	}
	if err := limit.Classes.Check(train.file.Path, train.width()); err != nil {
		return err
	}
	s.Coded = train.idx && train.Kind == 'u' && train.width() == 1
	for _, p := range pairs {
		var rows [][]float64
		var texts []string
		var err error
		p.y.file.Packed += p.x.file.Packed // labels that are in order pack to nearly nothing
		if p.y.IsText() {
			texts, err = p.y.texts()
		} else {
			rows, err = readRows[float64](p.y, arrangement{shape: []int{p.y.width()}, stored: p.y.Shape[1:]})
		}
		if err != nil {
			return err
		}
		s.Numbers = append(s.Numbers, rows...)
		s.Texts = append(s.Texts, texts...)
	}
	return nil
}
