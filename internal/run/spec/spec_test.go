package spec

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/vmihailenco/msgpack/v5"
	"pgregory.net/rapid"

	"github.com/gengap/gengap/internal/testutil/property"
)

type leaf struct {
	LR     float64
	NoBias bool
	Beta1  uint64
	Name   string
	Sizes  []int
	ByName map[string]float64
	Next   *leaf
}

type list []fmt.Stringer

func (leaf) String() string { return "" }
func (list) String() string { return "" }

// stored sends a description through msgpack, as a run's folder does.
func stored(t rapid.TB, v any) (tree any) {
	bytes, err := msgpack.Marshal(Describe(v))
	if err == nil {
		err = msgpack.Unmarshal(bytes, &tree)
	}
	if err != nil {
		t.Fatal(err)
	}
	return tree
}

func TestWhatIsStoredIsRebuilt(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		want := list{rapid.Make[leaf]().Draw(t, "a"), nil, list{rapid.Make[leaf]().Draw(t, "b"), list{}}}
		var got list
		if err := Rebuild(stored(t, want), &got, []any{leaf{}, list{}}); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()) + Difference(stored(t, want), Describe(got)); diff != "" {
			t.Fatal(diff)
		}
	})
}

func TestWhatCannotBeRebuiltIsNamed(t *testing.T) {
	type withCode struct{ Call func() }
	for want, err := range map[string]error{
		"spec.leaf is not known": Rebuild(stored(t, list{leaf{}}), new(list), nil),
		"call: it is a Go":       Rebuild(stored(t, withCode{func() {}}), new(withCode), nil),
		"the setting lr":         Rebuild(stored(t, leaf{LR: 1}), new(withCode), nil),
		"1.5 is not a uint64":    Rebuild(map[string]any{"beta1": 1.5}, new(leaf), nil),
		"-1 is not a uint64":     Rebuild(map[string]any{"beta1": -1}, new(leaf), nil),
		"name: 3 is not a":       Rebuild(map[string]any{"name": 3}, new(leaf), nil),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestACycleEnds(t *testing.T) {
	loop := &leaf{LR: 1}
	loop.Next = loop
	if got := Describe(loop); !reflect.DeepEqual(got, map[string]any{"lr": 1.0, "next": opaque}) {
		t.Errorf("got %v", got)
	}
}

func TestOptionsAndDifferences(t *testing.T) {
	if got := Options(leaf{LR: 0.5, NoBias: true, Beta1: 3}); got != "lr=0.5,no_bias=true,beta1=3" {
		t.Errorf("got %q", got)
	}
	for want, pair := range map[string][2]any{
		"sizes[1] is 2 there and not set here":      {leaf{Sizes: []int{1, 2}}, leaf{Sizes: []int{1}}},
		"next is not set there and set here":        {leaf{LR: 1}, leaf{LR: 1, Next: &leaf{}}},
		"[0] is spec.leaf there and spec.list here": {list{leaf{}}, list{list{}}},
	} {
		if got := Difference(Describe(pair[0]), Describe(pair[1])); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
