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
	"github.com/gengap/gengap/internal/fault/limit"
	"github.com/gengap/gengap/internal/network"
)

// Matched is a file's tensors, placed in a network.
type Matched struct {
	Values network.Values
	Naming Naming
	Notes  []string // say how they were placed
}

// Match reads tensors under any names.
//
// Layers are told apart by their shapes. Those of one shape are taken as order lists them, or else by the
// numbers in their names, or else in the order of the file's state_dict. If it keeps none, the match is refused.
func Match(path string, n *network.Network, order []string) (matched Matched, err error) {
	whole, notes, err := read(path)
	file, full := whole.withoutCounters().unwrapped(n)
	var m *matching
	if err == nil {
		m, err = match(file, n, order)
	}
	if err == nil {
		matched.Values, err = file.values(n, zeros(n), m.source)
	}
	if err != nil {
		return matched, fault.Inputf("cannot import %s: %w", path, err)
	}
	matched.Naming = namingOf(whole, n, func(name string) string { return full[m.source(name)] })
	matched.Notes = append(notes, m.notes()...)
	return matched, nil
}

func zeros(n *network.Network) network.Values {
	return network.Values{Weights: make([]float32, n.Params.Size()), Statistics: make([]float32, n.Statistics.Size())}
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
	place   int               // that of one of its tensors in the file's state_dict; or 0
	partner *unit
}

var roles = []string{"weight", "bias", "running_mean", "running_var"}

type matching struct {
	model, file []*unit // the model's are in its order
	ways        []string
	byPlace     bool // the state_dict's order has decided a pair
}

func match(file File, n *network.Network, order []string) (*matching, error) {
	wanted, names := arraysOf(n)
	return matchArrays(file, wanted, names, order)
}

// matchArrays is match for the arrays that a model wants, whose names are in the order of a state_dict.
func matchArrays(file, wanted File, names, order []string) (*matching, error) {
	if err := limit.Tensors.Check("it", len(file)); err != nil {
		return nil, err
	}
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
	return m, cmp.Or(m.checkPairs(), m.checkPlaces(), m.checkScales(file))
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
			byName[layer] = &unit{name: cmp.Or(layer, "weight"), tensors: map[string]string{}, place: file[name].Place}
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
		named := func(rename func(string) string) int {
			return slices.IndexFunc(m.file, func(u *unit) bool {
				return rename(u.name) == rename(name) || (rename(u.name) == rename(layer) && u.tensors[role] != "")
			})
		}
		i := named(strings.Clone)
		if i < 0 {
			i = named(unwrapped)
		}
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

// mostLines is how many shapes an error lists.
const mostLines = 40

// checkShapes makes sure that the model and the file have as many units of each shape.
func (m *matching) checkShapes() error {
	var lines []string
	some := func(units []*unit) string { return cmp.Or(strings.Join(namesOf(units), ", "), "none") }
	checked := map[string]bool{}
	for _, u := range slices.Concat(m.model, m.file) {
		if checked[u.shapes] || len(lines) == mostLines {
			continue
		}
		checked[u.shapes] = true
		if ours, theirs := alike(m.model, u), alike(m.file, u); len(ours) != len(theirs) {
			lines = append(lines, fmt.Sprintf("%s: the model has %s; the file has %.1000s", u.shapes, some(ours), some(theirs)))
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
	case !slices.ContainsFunc(theirs, func(u *unit) bool { return u.listed > 0 || u.place == 0 }):
		way, m.byPlace = "in the state_dict's order", true
		slices.SortFunc(theirs, func(a, b *unit) int { return cmp.Compare(a.place, b.place) })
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

func numberedAlike(a, b *unit) bool { return NumberedAlike(a.name, b.name) }
func byNumbers(a, b *unit) int      { return ByNumbers(a.name, b.name) }

// NumberedAlike reports whether two names differ only in their numbers.
func NumberedAlike(a, b string) bool {
	return number.ReplaceAllString(a, "0") == number.ReplaceAllString(b, "0")
}

// ByNumbers puts layer.2 before layer.10.
func ByNumbers(a, b string) int {
	return slices.CompareFunc(number.FindAllString(a, -1), number.FindAllString(b, -1), func(x, y string) int {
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

// checkPlaces refuses to go by a state_dict's order, which is that in which a module defines its layers,
// if the shapes show that it applies them in another.
func (m *matching) checkPlaces() error {
	for i := 1; m.byPlace && i < len(m.model); i++ {
		if earlier, later := m.model[i-1].partner, m.model[i].partner; earlier.place > later.place {
			return fmt.Errorf("it has %s before %s, and the model applies them the other way round, so its order cannot tell layers of one shape apart; %s",
				later.name, earlier.name, orderAdvice)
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
