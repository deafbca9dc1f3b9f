// Package migrate brings what earlier releases stored up to today's format, as it is read. It is the
// one place that knows how the formats differ, and it works on plain data, so it imports none of their readers.
//
// Format 1 left some defaults unsaid, and kept the facts of a value in its note and its key.
package migrate

// FirstDefinition is added to the options of a value that was taken by a definition which has since
// changed. Values are compared only if their options agree, so the two are never pooled.
const FirstDefinition = "definition=1"

// A tree is a struct as package spec describes it.
type tree = map[string]any

// at returns the tree under a key, which it makes if the struct's zero value was left out.
func at(parent tree, key string) tree {
	child, ok := parent[key].(tree)
	if !ok {
		child = tree{}
		parent[key] = child
	}
	return child
}

// setDefaults sets those keys that a tree lacks.
func setDefaults(t, defaults tree) {
	for key, value := range defaults {
		if _, set := t[key]; !set {
			t[key] = value
		}
	}
}

// walk visits every tree within a description, the outer ones first.
func walk(description any, visit func(tree)) {
	switch d := description.(type) {
	case tree:
		visit(d)
		for _, child := range d {
			walk(child, visit)
		}
	case []any:
		for _, child := range d {
			walk(child, visit)
		}
	}
}
