// Package torchfile reads the state_dict in a file of torch.save, in the zip format of PyTorch 1.6 and later
// or in the older one.
//
// Such a file holds a pickle, which is a program that calls Python's functions by name. Here no call is made:
// each is recorded as an inert [object], and those that would have built tensors are then read as descriptions.
// No name in a file is ever used as a path.
package torchfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/nlpodyssey/safetensors"

	"github.com/gengap/gengap/internal/fault/limit"
)

// A StateDict is the part of a file that describes a network.
type StateDict struct {
	Tensors []Tensor // in the dictionary's order
	Key     string   // under which a checkpoint holds it, as "state_dict" or "ema.shadow"; or ""
	Others  []string // the keys of the file's other dictionaries of weights
}

// A Tensor is contiguous and little-endian. Tensors may share their Data.
type Tensor struct {
	Name  string
	Shape []int
	Type  safetensors.DType
	Data  []byte
}

// ErrFormat says that a file does not even start as one of torch.save does.
var ErrFormat = errors.New("torch.save did not write it")

func damaged(format string, args ...any) error {
	return fmt.Errorf("it is damaged or cut short: "+format, args...)
}

// A container is a file in either format, once its pickle has been read.
type container struct {
	pickled
	// locate finds a storage, or says why it cannot. It reads none of its bytes.
	locate func(key string) (record, error)
}

// A record is a storage's place in the file.
type record struct {
	size int64
	read func(into []byte) error
}

// Read returns the state_dict of a file of some size. It reads no other tensors, such as an optimiser's.
func Read(file io.ReaderAt, size int64) (StateDict, error) {
	start := make([]byte, 64)
	n, _ := file.ReadAt(start, 0) // a file that cannot be read starts as no format does
	open := openLegacy
	if bytes.HasPrefix(start[:n], []byte("PK\x03\x04")) {
		open = openZip
	} else if !isLegacy(start[:n]) {
		return StateDict{}, ErrFormat
	}
	if err := limit.Bytes.CheckSize("the file", float64(size)); err != nil {
		return StateDict{}, err
	}
	c, err := open(file, size)
	if err != nil {
		return StateDict{}, err
	}
	found, others, err := c.stateDict()
	if err != nil {
		return StateDict{}, err
	}
	tensors, err := c.tensors(found.entries, size)
	return StateDict{Tensors: tensors, Key: found.key, Others: others}, err
}

// tensors checks all of a dictionary's tensors against the file, and only then reads them.
func (c container) tensors(entries []entry, fileSize int64) ([]Tensor, error) {
	var views []view
	var total float64
	records := map[string]record{}
	for _, e := range entries {
		if !isTensor(e.value) {
			continue // such as a module's extra state
		}
		v, err := viewOf(e)
		if err != nil {
			return nil, err
		}
		r, known := records[v.storage.key]
		if !known {
			if r, err = c.locate(v.storage.key); err != nil {
				return nil, err
			}
			records[v.storage.key] = r
			total += float64(r.size)
		}
		if v.reach() > float64(r.size) {
			return nil, damaged("its tensor %.80q lies outside its storage", v.name)
		}
		views = append(views, v)
		total += v.bytes()
	}
	// A tensor may repeat a storage's numbers any number of times, and a storage may be packed.
	allowed := limit.Limit{Most: 64_000_000 + 8*fileSize, Unit: "bytes"}
	if err := allowed.CheckSize("its state_dict, unpacked,", total); err != nil {
		return nil, fmt.Errorf("%w for a file of its size", err)
	}
	storages, tensors := map[string][]byte{}, make([]Tensor, len(views))
	for i, v := range views {
		key := v.storage.key
		if storages[key] == nil {
			storages[key] = make([]byte, records[key].size)
			if err := records[key].read(storages[key]); err != nil {
				return nil, damaged("its tensor %.80q: %w", v.name, err)
			}
		}
		tensors[i] = Tensor{Name: v.name, Shape: v.shape, Type: v.storage.dtype, Data: v.gather(storages[key])}
	}
	return tensors, nil
}
