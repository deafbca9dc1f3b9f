package spec

import (
	"fmt"
	"reflect"
	"slices"
)

// Rebuild fills the pointer from a description. known holds a value of each type
// that an interface may hold; any other is refused by name. Unexported fields
// cannot be set, so a struct that has some must be known with those very values.
func Rebuild(tree, pointer any, known []any) error {
	types := registry{byName: map[string]reflect.Type{}}
	for _, example := range known {
		if example != nil {
			types.byName[reflect.TypeOf(example).String()] = reflect.TypeOf(example)
			types.examples = append(types.examples, reflect.Indirect(reflect.ValueOf(example)))
		}
	}
	return types.rebuild(tree, reflect.ValueOf(pointer).Elem())
}

type registry struct {
	byName   map[string]reflect.Type
	examples []reflect.Value
}

func (r registry) rebuild(tree any, dst reflect.Value) error {
	fields, isMap := tree.(map[string]any)
	items, isList := tree.([]any)
	switch kind := dst.Kind(); {
	case tree == nil:
		return nil
	case tree == opaque && kind != reflect.String:
		return fmt.Errorf("it is a Go function, which only the program that made the run has")
	case kind == reflect.Pointer:
		dst.Set(reflect.New(dst.Type().Elem()))
		return r.rebuild(tree, dst.Elem())
	case kind == reflect.Interface && isMap:
		return r.rebuildInterface(fields, dst)
	case kind == reflect.Struct && isMap:
		return r.rebuildStruct(fields, dst)
	case kind == reflect.Map && isMap && dst.Type().Key().Kind() == reflect.String:
		return r.rebuildMap(fields, dst)
	case kind == reflect.Slice && isList, kind == reflect.Array && len(items) == dst.Len():
		if kind == reflect.Slice {
			dst.Set(reflect.MakeSlice(dst.Type(), len(items), len(items)))
		}
		for i, item := range items {
			if err := r.rebuild(item, dst.Index(i)); err != nil {
				return err
			}
		}
		return nil
	}
	value := reflect.ValueOf(tree)
	if !fits(value, dst) {
		return fmt.Errorf("%.50s is not a %v", fmt.Sprint(tree), dst.Type())
	}
	dst.Set(value.Convert(dst.Type()))
	return nil
}

// fits reports whether a scalar can be stored in dst without changing its meaning: a whole number must keep its value.
func fits(value, dst reflect.Value) bool {
	switch {
	case value.Kind() == reflect.Slice, value.Kind() == reflect.Map, !value.CanConvert(dst.Type()):
		return false
	case dst.CanInt(), dst.CanUint():
		return fmt.Sprint(scalar(value.Convert(dst.Type()))) == fmt.Sprint(scalar(value))
	}
	return (value.Kind() == reflect.String) == (dst.Kind() == reflect.String)
}

func (r registry) rebuildInterface(fields map[string]any, dst reflect.Value) error {
	name, _ := fields[typeKey].(string)
	t := r.byName[name]
	if t == nil || !t.Implements(dst.Type()) {
		return fmt.Errorf("%s is not known to this program", name)
	}
	tree, wrapped := fields[valueKey]
	if !wrapped {
		tree = fields
	}
	value := reflect.New(t).Elem()
	if err := r.rebuild(tree, value); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	dst.Set(value)
	return nil
}

func (r registry) rebuildStruct(fields map[string]any, dst reflect.Value) error {
	declared := Fields(dst.Type())
	if unexported, ok := fields[hiddenKey]; ok {
		i := slices.IndexFunc(r.examples, func(e reflect.Value) bool {
			return e.IsValid() && e.Type() == dst.Type() && Difference(unexported, hidden(e, nil)) == ""
		})
		if i < 0 {
			return fmt.Errorf("this program knows none with the same unexported fields")
		}
		dst.Set(r.examples[i])
		for _, field := range declared {
			dst.FieldByIndex(field.Index).SetZero()
		}
	}
	for name, tree := range fields {
		if name == typeKey || name == hiddenKey {
			continue
		}
		i := slices.IndexFunc(declared, func(f reflect.StructField) bool { return Name(f) == name })
		if i < 0 {
			return fmt.Errorf("the setting %s is not known to this program", name)
		}
		if err := r.rebuild(tree, dst.FieldByIndex(declared[i].Index)); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

func (r registry) rebuildMap(entries map[string]any, dst reflect.Value) error {
	dst.Set(reflect.MakeMap(dst.Type()))
	for key, tree := range entries {
		value := reflect.New(dst.Type().Elem()).Elem()
		if err := r.rebuild(tree, value); err != nil {
			return fmt.Errorf("%s: %w", key, err)
		}
		dst.SetMapIndex(reflect.ValueOf(key).Convert(dst.Type().Key()), value)
	}
	return nil
}
