package weightfile

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/network"
)

// Match reads tensors under any names, and says in sentences how it placed them.
//
// Layers are told apart by their shapes. A file does not keep their order, so those
// of one shape are taken as order lists them, or else by the numbers in their names.
// If the names differ in more than numbers, the match is refused.
func Match(path string, n *network.Network, order []string) (v network.Values, notes []string, err error) {
	file, err := Open(path)
	var m *matching
	if err == nil {
		m, err = match(file, n, order)
	}
	if err == nil {
		zeros := network.Values{Weights: make([]float32, n.Params.Size()), Statistics: make([]float32, n.Statistics.Size())}
		v, err = file.values(n, zeros, m.source)
	}
	if err != nil {
		return v, nil, fault.Inputf("cannot import %s: %w", path, err)
	}
	return v, m.notes(), nil
}

// ErrShapes says that a file and a model have different numbers of layers of some shape.
var ErrShapes = errors.New("its shapes are not those of the model on this data")

// A unit is what is matched as a whole: a layer, or a single tensor whose name does
// not end as PyTorch's do. If the file has no layers, the model's count as single tensors too.
type unit struct {
	name    string
	tensors map[string]string // names, by role
	shapes  string            // of all but a bias
	listed  int               // its place in the order given, from 1; or 0
	partner *unit
}

var roles = []string{"weight", "bias", "running_mean", "running_var"}

type matching struct {
	model, file []*unit // the model's are in its order
	ways        []string
}

func match(file File, n *network.Network, order []string) (*matching, error) {
	wanted, names := arraysOf(n)
	return matchArrays(file, wanted, names, order)
}

// matchArrays is match for the arrays that a model wants, whose names are in the order of a state_dict.
func matchArrays(file, wanted File, names, order []string) (*matching, error) {
	byLayer := slices.ContainsFunc(file.names(), func(name string) bool {
		_, role := split(name)
		return role == "weight"
	})
	m := &matching{model: unitsOf(wanted, names, byLayer), file: unitsOf(file, file.names(), byLayer)}
	if err := m.list(order); err != nil {
		return nil, err
	}
	if len(order) == 0 && maps.EqualFunc(file, wanted, func(a, b Tensor) bool { return slices.Equal(a.Shape, b.Shape) }) {
		m.file = m.model
		for _, u := range m.model {
			u.partner = u
		}
		m.ways = []string{"by name"}
		return m, nil
	}
	if err := m.checkShapes(); err != nil {
		return nil, err
	}
	m.ways = []string{"by shape"}
	for _, u := range m.model {
		if u.partner == nil {
			if err := m.pair(alike(m.model, u), alike(m.file, u)); err != nil {
				return nil, err
			}
		}
	}
	return m, cmp.Or(m.checkPairs(), m.checkScales(file))
}

// arraysOf returns the shapes that a network needs, and their names in the order of a state_dict.
func arraysOf(n *network.Network) (shapes File, names []string) {
	shapes = File{}
	all := slices.Concat(n.Params, n.Statistics)
	for _, first := range all {
		for _, e := range all {
			if _, seen := shapes[e.Name]; !seen && e.Layer() == first.Layer() {
				shapes[e.Name], names = Tensor{Shape: e.Shape}, append(names, e.Name)
			}
		}
	}
	return shapes, names
}

func unitsOf(file File, names []string, byLayer bool) (units []*unit) {
	byName := map[string]*unit{}
	for _, name := range names {
		layer, role := split(name)
		if !byLayer || !slices.Contains(roles, role) {
			layer, role = name, "weight"
		}
		if byName[layer] == nil {
			byName[layer] = &unit{name: cmp.Or(layer, "weight"), tensors: map[string]string{}}
			units = append(units, byName[layer])
		}
		byName[layer].tensors[role] = name
	}
	for _, u := range units {
		// A batch normalisation without a scale has no weight.
		u.shapes = fmt.Sprint(file[cmp.Or(u.tensors["weight"], u.tensors["running_mean"])].Shape)
		for _, role := range roles[2:] {
			if u.tensors[role] != "" {
				u.shapes += " with " + role
			}
		}
		u.shapes = strings.Replace(u.shapes, "running_mean with running_var", "running statistics", 1)
	}
	return units
}

// list takes names of layers or of tensors, such as the keys of a state_dict.
func (m *matching) list(order []string) error {
	for place, name := range order {
		layer, role := split(name)
		i := slices.IndexFunc(m.file, func(u *unit) bool { return u.name == name || (u.name == layer && u.tensors[role] != "") })
		if i >= 0 {
			m.file[i].listed = cmp.Or(m.file[i].listed, place+1)
		} else if role != "num_batches_tracked" {
			return fmt.Errorf("the order names %q, which is not in the file%s", name, fault.Suggest(name, namesOf(m.file)))
		}
	}
	return nil
}

func alike(units []*unit, to *unit) []*unit {
	return slices.DeleteFunc(slices.Clone(units), func(u *unit) bool { return u.shapes != to.shapes })
}

func namesOf(units []*unit) (names []string) {
	for _, u := range units {
		names = append(names, u.name)
	}
	return names
}

// checkShapes makes sure that the model and the file have as many units of each shape.
func (m *matching) checkShapes() error {
	var lines []string
	some := func(units []*unit) string { return cmp.Or(strings.Join(namesOf(units), ", "), "none") }
	for _, u := range slices.Concat(m.model, m.file) {
		ours, theirs := alike(m.model, u), alike(m.file, u)
		line := fmt.Sprintf("%s: the model has %s; the file has %s", u.shapes, some(ours), some(theirs))
		if len(ours) != len(theirs) && !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	if lines != nil {
		return fmt.Errorf("%w\n%s", ErrShapes, strings.Join(lines, "\n"))
	}
	return nil
}

const orderAdvice = "list them in the order in which they are applied, as in --order FIRST,SECOND (--init-order in training); " +
	`",".join(model.state_dict()) gives them in the order in which they are defined`

// pair matches units of one shape.
func (m *matching) pair(ours, theirs []*unit) error {
	way := ""
	switch {
	case len(ours) == 1:
	case !slices.ContainsFunc(theirs, func(u *unit) bool { return u.listed == 0 }):
		way = "in the order given"
		slices.SortFunc(theirs, func(a, b *unit) int { return cmp.Compare(a.listed, b.listed) })
	case !slices.ContainsFunc(theirs, func(u *unit) bool { return u.listed > 0 || !numberedAlike(u, theirs[0]) }):
		way = "by the numbers in their names"
		slices.SortFunc(theirs, byNumbers)
	default:
		return fmt.Errorf("%s have one shape, and nothing says which is the model's %s; %s",
			strings.Join(namesOf(theirs), " and "), ours[0].name, orderAdvice)
	}
	way = "those of one shape " + way
	if len(ours) > 1 && !slices.Contains(m.ways, way) {
		m.ways = append(m.ways, way)
	}
	for i, u := range ours {
		u.partner = theirs[i]
	}
	return nil
}

var number = regexp.MustCompile(`\d+`)

func numberedAlike(a, b *unit) bool {
	return number.ReplaceAllString(a.name, "0") == number.ReplaceAllString(b.name, "0")
}

// byNumbers puts layer.2 before layer.10.
func byNumbers(a, b *unit) int {
	return slices.CompareFunc(number.FindAllString(a.name, -1), number.FindAllString(b.name, -1), func(x, y string) int {
		x, y = strings.TrimLeft(x, "0"), strings.TrimLeft(y, "0")
		return cmp.Or(cmp.Compare(len(x), len(y)), cmp.Compare(x, y))
	})
}

// checkPairs refuses a bias with no place, and shapes that fit only against the
// numbers in the names, which is a sign of another architecture.
func (m *matching) checkPairs() error {
	for i, u := range m.model {
		later := u.partner
		if bias := later.tensors["bias"]; bias != "" && u.tensors["bias"] == "" {
			return fmt.Errorf("it has %s, and the model's %s has no bias", bias, u.name)
		}
		for _, former := range m.model[:i] {
			earlier := former.partner
			if min(earlier.listed, later.listed) == 0 && numberedAlike(earlier, later) && byNumbers(earlier, later) >= 0 {
				return fmt.Errorf("its shapes fit the model only if %s is applied before %s; if it is, %s", earlier.name, later.name, orderAdvice)
			}
		}
	}
	return nil
}

// checkScales refuses a batch normalisation that has a scale on one side only, unless that is the
// file's and is 1, as PyTorch stores a frozen one.
func (m *matching) checkScales(file File) error {
	for _, u := range m.model {
		switch ours, theirs := u.tensors["weight"], u.partner.tensors["weight"]; {
		case ours != "" && theirs == "":
			return fmt.Errorf("its %s has no weight, and the model's %s has", u.partner.name, u.name)
		case ours == "" && theirs != "":
			if scale, err := file[theirs].Floats(); err != nil || slices.ContainsFunc(scale, func(x float32) bool { return x != 1 }) {
				return fmt.Errorf("its %s is not all ones, and the model's %s has no scale", theirs, u.name)
			}
		}
	}
	return nil
}

// source returns the file's name for one of the model's arrays.
func (m *matching) source(name string) string {
	for _, u := range m.model {
		for role, ours := range u.tensors {
			if ours == name {
				return u.partner.tensors[role]
			}
		}
	}
	return ""
}

func (m *matching) notes() []string {
	var pairs, unbiased []string
	for _, u := range m.model {
		pairs = append(pairs, u.name+" ← "+u.partner.name)
		if u.tensors["bias"] != "" && u.partner.tensors["bias"] == "" {
			unbiased = append(unbiased, u.name)
		}
	}
	notes := []string{fmt.Sprintf("The file's tensors were matched %s: %s.", strings.Join(m.ways, ", and "), strings.Join(pairs, ", "))}
	if unbiased != nil {
		notes = append(notes, fmt.Sprintf("The file has no bias for %s. It is 0 there, and still counts among the parameters.", strings.Join(unbiased, ", ")))
	}
	return notes
}
