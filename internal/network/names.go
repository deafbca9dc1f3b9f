package network

import (
	"slices"
	"strings"
)

// NamedBy reports whether the entry has one of some names. The names of bn2.bias are
// that, bn2, bn.bias, bn and bias. A parameter of a layer's part, such as attn1.out_proj.bias or
// attn1.in_proj_bias, also has those of attn1.bias.
func (e Entry) NamedBy(names ...string) bool {
	whole, _, _ := strings.Cut(e.Name, ".")
	part := e.Name[len(e.Layer()):]
	var own []string
	for _, name := range [][2]string{{e.Layer(), part}, {whole, strings.Replace(part, ".in_proj_", ".", 1)}} {
		layer, suffix := name[0], name[1]
		kind := strings.TrimRight(layer, "0123456789")
		own = append(own, layer+suffix, layer, kind+suffix, kind, strings.TrimPrefix(suffix, "."))
	}
	return slices.ContainsFunc(names, func(name string) bool { return name != "" && slices.Contains(own, name) })
}

// LayerNames lists the layers that have entries.
func (l Layout) LayerNames() (names []string) {
	for _, e := range l {
		names = append(names, e.Layer())
	}
	return slices.Compact(names)
}

// Spans returns the longest runs of entries that lie next to each other. It is for a
// layout that has only some of a vector's entries.
func (l Layout) Spans() (spans []Layout) {
	start := 0
	for i, e := range l {
		if i+1 == len(l) || l[i+1].Offset != e.Offset+e.Size() {
			spans = append(spans, l[start:i+1])
			start = i + 1
		}
	}
	return spans
}

// Within returns a span's part of a buffer.
func (l Layout) Within(b Buffer) Buffer { return b.Slice(l[0].Offset, l.Size()) }
