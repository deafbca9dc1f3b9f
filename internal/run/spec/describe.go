// Package spec turns settings into plain data and back, by reflection, so that a
// new layer, optimiser or measure needs no code to be stored.
//
// A struct becomes a map of its exported fields that are not zero, by their names
// in snake case; so a field added later changes no stored description. What an
// interface holds has its type's name under "@type".
package spec

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode"
)

const (
	typeKey   = "@type"
	valueKey  = "@value"      // beside typeKey, for what is not a struct
	hiddenKey = "@unexported" // under which are a struct's unexported fields
	opaque    = "@code"       // stands for a function or the like
)

// Describe returns a tree of maps, slices, strings, numbers and booleans. Fields
// tagged `spec:"-"` are left out.
func Describe(v any) any { return describe(reflect.ValueOf(v), nil) }

// Exported is Typed for a pointer, but leaves out the unexported fields, which may hold changing state.
// If there are any, it marks the description so that Rebuild refuses it.
func Exported(v any) any {
	tree := Typed(v).(map[string]any)
	if t := reflect.TypeOf(v).Elem(); t.Kind() != reflect.Struct || len(Fields(t)) < t.NumField() {
		delete(tree, valueKey)
		tree[hiddenKey] = opaque
	}
	return tree
}

// Typed is Describe for a value held in an interface.
func Typed(v any) any { return describe(reflect.ValueOf(&v).Elem(), nil) }

// TypeOf returns the name of the type in a description that Typed made.
func TypeOf(tree map[string]any) string { return fmt.Sprint(tree[typeKey]) }

// describe is Describe for a reflected value. above holds the pointers on the path to it, so that a cycle is noticed.
func describe(v reflect.Value, above []uintptr) any {
	switch kind := v.Kind(); {
	case !v.IsValid(), (kind == reflect.Interface || kind == reflect.Pointer) && v.IsNil():
		return nil
	case kind == reflect.Interface:
		inner := describe(v.Elem(), above)
		fields, ok := inner.(map[string]any)
		if !ok || reflect.Indirect(v.Elem()).Kind() != reflect.Struct {
			fields = map[string]any{valueKey: inner}
		}
		fields[typeKey] = v.Elem().Type().String()
		return fields
	case kind == reflect.Pointer && !slices.Contains(above, v.Pointer()):
		return describe(v.Elem(), append(above, v.Pointer()))
	case kind == reflect.Struct:
		fields := map[string]any{}
		for _, field := range Fields(v.Type()) {
			if value := v.FieldByIndex(field.Index); !empty(value) {
				fields[Name(field)] = describe(value, above)
			}
		}
		if unexported := hidden(v, above); len(unexported) > 0 {
			fields[hiddenKey] = unexported
		}
		return fields
	case kind == reflect.Slice, kind == reflect.Array:
		items := make([]any, v.Len())
		for i := range items {
			items[i] = describe(v.Index(i), above)
		}
		return items
	case kind == reflect.Map:
		entries := map[string]any{}
		for key, value := range v.Seq2() {
			entries[fmt.Sprint(key)] = describe(value, above)
		}
		return entries
	}
	return scalar(v)
}

// hidden describes the unexported fields that are not zero. Pointers and maps
// among them are not followed, as they hold state more often than options.
func hidden(v reflect.Value, above []uintptr) map[string]any {
	fields := map[string]any{}
	for field, value := range v.Fields() {
		switch {
		case field.IsExported() || empty(value):
		case value.Kind() == reflect.Pointer || value.Kind() == reflect.Map:
			fields[field.Name] = opaque
		default:
			fields[field.Name] = describe(value, above)
		}
	}
	return fields
}

func scalar(v reflect.Value) any {
	switch {
	case v.Kind() == reflect.Bool:
		return v.Bool()
	case v.Kind() == reflect.String:
		return v.String()
	case v.CanInt():
		return v.Int()
	case v.CanUint():
		return v.Uint()
	case v.CanFloat():
		return v.Float()
	}
	return opaque
}

func empty(v reflect.Value) bool {
	return v.IsZero() || ((v.Kind() == reflect.Slice || v.Kind() == reflect.Map) && v.Len() == 0)
}

// Fields returns the fields of a struct type that are described.
func Fields(t reflect.Type) []reflect.StructField {
	var fields []reflect.StructField
	for field := range t.Fields() {
		if field.IsExported() && field.Tag.Get("spec") != "-" {
			fields = append(fields, field)
		}
	}
	return fields
}

// Name returns a field's name in snake case: weight_decay, lr, ph_dim.
func Name(field reflect.StructField) string {
	var name strings.Builder
	letters := []rune(field.Name)
	for i, r := range letters {
		endsAcronym := i+1 < len(letters) && unicode.IsLower(letters[i+1])
		if i > 0 && unicode.IsUpper(r) && (!unicode.IsUpper(letters[i-1]) || endsAcronym) {
			name.WriteByte('_')
		}
		name.WriteRune(unicode.ToLower(r))
	}
	return name.String()
}
