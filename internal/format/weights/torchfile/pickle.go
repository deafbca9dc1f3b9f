package torchfile

import (
	"bytes"
	"strings"

	"github.com/nlpodyssey/gopickle/pickle"
	"github.com/nlpodyssey/gopickle/types"
)

// An object stands for a Python class or function, or for what a call of one would have given.
type object struct {
	name       string // as "collections.OrderedDict"
	arguments  []any
	types.Dict // the items that were then put in it
}

// Call and the methods below are what the decoder asks of a class or its instance.
func (o *object) Call(arguments ...any) (any, error) {
	return &object{name: o.name, arguments: arguments}, nil
}

func (o *object) PyNew(arguments ...any) (any, error) { return o.Call(arguments...) }
func (*object) Append(any)                            {}
func (*object) Add(any)                               {}

// A pickled is what a pickle holds.
type pickled struct {
	value     any
	storages  []any // the ids of those that it refers to
	hasModule bool  // an nn.Module was pickled whole
}

// unpickle decodes the next pickle.
func (s *stream) unpickle() (p pickled, err error) {
	skimmed, err := s.skim()
	if err != nil {
		return p, err
	}
	defer func() {
		if recover() != nil { // the decoder panics on a key without a value, for one
			err = damaged("its pickle is malformed")
		}
	}()
	decoder := pickle.NewUnpickler(bytes.NewReader(skimmed))
	decoder.FindClass = func(module, name string) (any, error) {
		return &object{name: strings.TrimPrefix(module, ownModule) + "." + name}, nil
	}
	decoder.PersistentLoad = func(id any) (any, error) {
		if parts := itemsOf(id); len(parts) > 1 && parts[0] == "module" { // the older format's way to name a module's class
			return parts[1], nil
		}
		p.storages = append(p.storages, id)
		return id, nil
	}
	if p.value, err = decoder.Load(); err != nil {
		return p, damaged("its pickle: %.100v", err)
	}
	p.hasModule = bytes.Contains(skimmed, []byte("_forward_hooks")) // an attribute of every module
	return p, nil
}

// itemsOf returns those of a tuple or a list, or nil.
func itemsOf(value any) []any {
	switch v := value.(type) {
	case *types.Tuple:
		return *v
	case *types.List:
		return *v
	}
	return nil
}

// An entry is an item of a dictionary, whose key is a string.
type entry struct {
	key   string
	value any
}

// entriesOf returns those of any kind of dictionary, in order, or nil. It also returns how many items it looked at.
func entriesOf(value any) (entries []entry, items int) {
	add := func(key, value any) {
		items++
		if name, ok := key.(string); ok {
			entries = append(entries, entry{name, value})
		}
	}
	switch v := value.(type) {
	case *types.Dict:
		for _, e := range *v {
			add(e.Key, e.Value)
		}
	case *types.OrderedDict:
		for at := v.List.Front(); at != nil; at = at.Next() {
			e := at.Value.(*types.OrderedDictEntry)
			add(e.Key, e.Value)
		}
	case *object:
		if v.name == "collections.OrderedDict" && len(v.arguments) == 1 { // Python 2 passes the items as pairs
			for _, item := range itemsOf(v.arguments[0]) {
				pair := itemsOf(item)
				if len(pair) != 2 {
					return nil, items
				}
				add(pair[0], pair[1])
			}
		}
		for _, e := range v.Dict {
			add(e.Key, e.Value)
		}
	}
	return entries, items
}
