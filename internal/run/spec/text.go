package spec

import (
	"cmp"
	"encoding"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// Options writes a struct's fields that are not zero as key=value,….
func Options(v any) string {
	value := reflect.Indirect(reflect.ValueOf(v))
	if value.Kind() != reflect.Struct {
		return ""
	}
	var pairs []string
	for _, field := range Fields(value.Type()) {
		if option := value.FieldByIndex(field.Index); !empty(option) {
			pairs = append(pairs, Name(field)+"="+text(option))
		}
	}
	unexported := hidden(value, nil)
	for _, name := range slices.Sorted(maps.Keys(unexported)) {
		pairs = append(pairs, fmt.Sprint(name, "=", unexported[name]))
	}
	return strings.Join(pairs, ",")
}

func text(v reflect.Value) string {
	if marshaler, ok := v.Interface().(encoding.TextMarshaler); ok {
		if written, err := marshaler.MarshalText(); err == nil {
			return string(written)
		}
	}
	return fmt.Sprint(describe(v, nil))
}

// Difference names a setting in which two descriptions differ, with both values,
// or returns "" if they agree.
func Difference(stored, given any) string {
	a, b := map[string]string{}, map[string]string{}
	flatten(a, "", stored)
	flatten(b, "", given)
	both := maps.Clone(a)
	maps.Copy(both, b)
	for _, path := range slices.Sorted(maps.Keys(both)) {
		if a[path] != b[path] {
			return fmt.Sprintf("%s is %s there and %s here", readable(path), cmp.Or(a[path], "not set"), cmp.Or(b[path], "not set"))
		}
	}
	return ""
}

// Leaves lists what a description holds, as "path is value", sorted by the paths.
func Leaves(tree any) (list []string) {
	leaves := map[string]string{}
	flatten(leaves, "", tree)
	for _, path := range slices.Sorted(maps.Keys(leaves)) {
		list = append(list, readable(path)+" is "+leaves[path])
	}
	return list
}

// readable takes this package's own keys out of a path.
func readable(path string) string {
	path = strings.TrimSuffix(strings.ReplaceAll(path, "."+valueKey, ""), "."+typeKey)
	return strings.TrimPrefix(path, ".")
}

func flatten(leaves map[string]string, path string, tree any) {
	switch tree := tree.(type) {
	case nil:
	case map[string]any:
		if len(tree) == 0 && path != "" {
			leaves[path] = "set"
		}
		for key, value := range tree {
			flatten(leaves, path+"."+key, value)
		}
	case []any:
		for i, value := range tree {
			flatten(leaves, fmt.Sprintf("%s[%d]", path, i), value)
		}
	default:
		leaves[path] = fmt.Sprint(tree)
	}
}
