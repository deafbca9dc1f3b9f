package weightfile

import (
	"errors"
	"fmt"
	"slices"

	"github.com/gengap/gengap/internal/network"
)

// A Start says how a file's tensors become a run's starting weights.
type Start struct {
	Order   []string // as for Match
	NewHead bool     // the last dense or convolutional layer stays as drawn, even if the file's fits
}

// Take puts the file's tensors in place of drawn values, which it may overwrite, and says in sentences what was not plain. If the names are
// the network's own, a statistic may be missing. Otherwise the tensors are placed as by Match. The
// head stays as drawn if the file's has another shape.
func (f File) Take(n *network.Network, drawn network.Values, s Start) (v network.Values, notes []string, err error) {
	f, _ = f.unwrapped(n)
	head := n.Head()
	source := func(name string) string { return name }
	if byName := f.checkNames(n); byName != nil || len(s.Order) > 0 {
		m, err := f.matchBody(n, head, s)
		if errors.Is(err, ErrShapes) && byName != nil && slices.ContainsFunc(n.Params, f.has) {
			err = fmt.Errorf("%w; %w", byName, err)
		}
		if err != nil {
			return v, nil, err
		}
		source, notes = m.source, m.notes()
	}
	theirs, found := f[source(head.Name)]
	newHead := head.Name != "" && (s.NewHead || !slices.Equal(theirs.Shape, head.Shape))
	taken := map[string]string{}
	for _, e := range slices.Concat(n.Params, n.Statistics) {
		if !newHead || e.Layer() != head.Layer() {
			taken[e.Name] = source(e.Name)
		}
	}
	if len(taken) == 0 {
		return v, nil, fmt.Errorf("%s would be a new head, of shape %v, and the model has no other layer to take", head.Layer(), head.Shape)
	}
	for _, e := range n.Params {
		if name, wanted := taken[e.Name]; wanted && name == "" { // a bias that the file lacks
			clear(e.Of(drawn.Weights))
		}
	}
	switch {
	case newHead && found && !s.NewHead:
		notes = append(notes, fmt.Sprintf("%s is a new head, drawn from the seed: its shape is %v, and the given one's %v.", head.Layer(), head.Shape, theirs.Shape))
	case newHead:
		notes = append(notes, head.Layer()+" is a new head, drawn from the seed.")
	}
	v, err = f.values(n, drawn, func(name string) string { return taken[name] })
	return v, notes, err
}

func (f File) has(e network.Entry) bool {
	_, ok := f[e.Name]
	return ok
}

// matchBody is match for a file whose head may have any shape. With NewHead it need have none.
func (f File) matchBody(n *network.Network, head network.Entry, s Start) (*matching, error) {
	m, err := match(f, n, s.Order)
	if !errors.Is(err, ErrShapes) || head.Name == "" {
		return m, err
	}
	// The model is tried with each shape that the file could give its head.
	wanted, names := arraysOf(n)
	if len(f) > len(roles)*len(names) { // it has too many layers, whatever its head
		return nil, err
	}
	for _, name := range f.names() {
		if _, role := split(name); role == "weight" && len(f[name].Shape) == len(head.Shape) {
			wanted[head.Name] = Tensor{Shape: f[name].Shape}
			if m, err := matchArrays(f, wanted, names, s.Order); !errors.Is(err, ErrShapes) {
				return m, err
			}
		}
	}
	if s.NewHead {
		names = slices.DeleteFunc(names, func(name string) bool { return network.Entry{Name: name}.Layer() == head.Layer() })
		if m, err := matchArrays(f, wanted, names, s.Order); !errors.Is(err, ErrShapes) {
			return m, err
		}
	}
	return nil, err
}
