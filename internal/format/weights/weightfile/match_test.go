package weightfile

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gengap/gengap/internal/network"
	"github.com/nlpodyssey/safetensors"
)

// chain returns a network's layout and a file for dense layers between the widths.
func chain(widths []int, name func(layer int, role string) string) (*network.Network, File) {
	n, file := new(network.Network), File{}
	for l := range len(widths) - 1 {
		for k, shape := range [][]int{{widths[l+1], widths[l]}, {widths[l+1]}} {
			n.Params = append(n.Params, network.Entry{Name: fmt.Sprintf("fc%d.%s", l+1, roles[k]), Shape: shape})
			file[name(l, roles[k])] = Tensor{Shape: shape}
		}
	}
	return n, file
}

func TestAMatchIsRightOrRefused(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 100 {
		widths := make([]int, 2+random.IntN(14))
		for i := range widths {
			widths[i] = 1 + random.IntN(3)
		}
		letters := random.Perm(26)
		for style, name := range map[string]func(int, string) string{
			"sequential": func(l int, role string) string { return fmt.Sprintf("net.%d.%s", 3*l, role) },
			"nested":     func(l int, role string) string { return fmt.Sprintf("block%d.fc%d.%s", l/3, l%3, role) },
			"bare":       func(l int, role string) string { return fmt.Sprintf("%c%d", role[0], l) },
			"words":      func(l int, role string) string { return fmt.Sprintf("%c.%s", 'a'+letters[l], role) },
		} {
			n, file := chain(widths, name)
			var keys []string
			for i := range n.Params {
				keys = append(keys, name(i/2, roles[i%2]))
			}
			m, err := match(file, n, nil)
			if err != nil && style == "words" && strings.Contains(err.Error(), "--order") {
				m, err = match(file, n, keys)
			}
			if err != nil {
				t.Fatalf("%s, %v: %v", style, widths, err)
			}
			if !slices.EqualFunc(n.Params, keys, func(e network.Entry, key string) bool { return m.source(e.Name) == key }) {
				t.Fatalf("%s, %v: %v", style, widths, m.notes())
			}
		}
	}
}

func TestShapesThatFitOnlyOutOfOrderAreRefused(t *testing.T) {
	name := func(l int, role string) string { return fmt.Sprint(l, ".", role) }
	n, _ := chain([]int{4, 4, 8, 4, 3}, name)
	_, file := chain([]int{4, 8, 4, 4, 3}, name)
	if _, err := match(file, n, nil); err == nil || !strings.Contains(err.Error(), "only if 2 is applied before 0") {
		t.Errorf("got %v", err)
	}
	if m, err := match(file, n, []string{"2", "0", "1", "3"}); err != nil || m.source("fc1.weight") != "2.weight" {
		t.Errorf("with the order given: %v", err)
	}
}

func TestAStateDictsOrderDecidesUnlessItsShapesOrNumbersDisagree(t *testing.T) {
	for _, c := range []struct{ applied, defined, refusal string }{
		{"stem up down head", "stem up down head", ""},
		{"l1 l2 l3 l4", "l4 l3 l2 l1", ""},
		{"stem up down head", "head down up stem", "its order cannot tell"},
		{"l3 l2 l1 head", "l3 l2 l1 head", "only if l3 is applied before l1"},
	} {
		applied := strings.Fields(c.applied)
		n, file := chain([]int{5, 4, 4, 4, 3}, func(l int, role string) string { return applied[l] + "." + role })
		var keys []string
		for _, layer := range strings.Fields(c.defined) {
			keys = append(keys, layer+".weight", layer+".bias")
		}
		file.place(keys)
		m, err := match(file, n, nil)
		if c.refusal == "" && (err != nil || m.source("fc2.weight") != applied[1]+".weight") || c.refusal != "" && !strings.Contains(fmt.Sprint(err), c.refusal) {
			t.Errorf("%v: got %v", c, err)
		}
	}
}

func TestABufferIsNotTakenForAMissingBias(t *testing.T) {
	n, file := chain([]int{4, 5, 3}, func(l int, role string) string { return fmt.Sprint(l, ".", role) })
	file["class_counts"] = file["1.bias"]
	delete(file, "1.bias")
	if _, err := match(file, n, nil); err == nil || !strings.HasSuffix(err.Error(), "data\n[3]: the model has none; the file has class_counts") {
		t.Errorf("got %v", err)
	}
}

func TestANormalisationWithoutAScaleTakesNoOtherThanOne(t *testing.T) {
	scale := func(x float32) Tensor {
		return Tensor{Shape: []int{1}, Type: safetensors.F32, Data: binary.LittleEndian.AppendUint32(nil, math.Float32bits(x))}
	}
	entry := func(role string) network.Entry { return network.Entry{Name: "bn1." + role, Shape: []int{1}} }
	n, file := chain([]int{2, 1}, func(_ int, role string) string { return "0." + role })
	n.Params = append(n.Params, entry("bias"))
	n.Statistics = network.Layout{entry("running_mean"), entry("running_var")}
	for _, role := range roles[1:] {
		file["1."+role] = scale(0)
	}
	if m, err := match(file, n, nil); err != nil || m.source("bn1.running_var") != "1.running_var" {
		t.Errorf("a file without a scale gives %v", err)
	}
	scaled := *n
	scaled.Params = append(slices.Clone(n.Params), entry("weight"))
	if _, err := match(file, &scaled, nil); err == nil || !strings.Contains(err.Error(), "1 has no weight") {
		t.Errorf("a missing scale gives %v", err)
	}
	for _, x := range []float32{1, 2} {
		file["1.weight"] = scale(x)
		if _, err := match(file, n, nil); (err == nil) != (x == 1) {
			t.Errorf("a scale of %v gives %v", x, err)
		}
	}
}
