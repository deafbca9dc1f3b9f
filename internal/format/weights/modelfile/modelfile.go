// Package modelfile reads and writes a trained model as one .safetensors file, whose
// metadata holds all but the weights. docs/predict.md describes it.
package modelfile

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/nlpodyssey/safetensors"

	"github.com/gengap/gengap/internal/fault/limit"
	"github.com/gengap/gengap/internal/format/weights/weightfile"
	"github.com/gengap/gengap/internal/run/seen"
	"github.com/gengap/gengap/internal/run/store"
)

// Format is the version that is written. Format 1 is read too. It has no record of rows, and its
// encoder has no version, which then reads new rows by version 1 of the rules.
const Format = 2

// extendedFormat is written in its place if the settings have more than a model and a loss. Readers
// of format 2 would skip test views or class weights, and give other numbers without a word.
const extendedFormat = 3

const (
	formatKey   = "gengap_format"
	settingsKey = "settings"
	sumKey      = "sha256"
)

// EncoderKey is that of the preprocessing in the metadata.
const EncoderKey = "encoder"

// blankSum stands in for the checksum while that is taken of the whole file.
var blankSum = strings.Repeat("0", 2*sha256.Size)

// A File is a model as plain data.
type File struct {
	Settings any // the model, the loss, and any test views and class weights, as package spec describes them
	Encoder  json.RawMessage
	Tensors  []store.Tensor // in any order
	Rows     string         // that it was trained on, as package seen writes them
}

// Write writes the file.
func (f File) Write(w io.Writer) error {
	settings, err := json.Marshal(f.Settings)
	if err != nil {
		return err
	}
	views := map[string]safetensors.TensorView{}
	for _, t := range f.Tensors {
		var shape []uint64
		for _, side := range t.Shape {
			shape = append(shape, uint64(side))
		}
		if views[t.Name], err = safetensors.NewTensorView(safetensors.F32, shape, t.Data); err != nil {
			return err
		}
	}
	format := Format
	if fields, _ := f.Settings.(map[string]any); len(fields) > 2 {
		format = extendedFormat
	}
	content, err := safetensors.Serialize(views, map[string]string{
		"format": "pt", formatKey: strconv.Itoa(format), settingsKey: string(settings), EncoderKey: string(f.Encoder),
		seen.Key: f.Rows, sumKey: blankSum,
	})
	if err != nil {
		return err
	}
	copy(placeOfSum(content, blankSum), sumOf(content))
	_, err = w.Write(content)
	return err
}

func sumOf(parts ...[]byte) string {
	digest := sha256.New()
	for _, part := range parts {
		digest.Write(part)
	}
	return fmt.Sprintf("%x", digest.Sum(nil))
}

// placeOfSum returns the digits of the checksum within the file, or nil.
func placeOfSum(content []byte, sum string) []byte {
	lead := `"` + sumKey + `":"`
	at := bytes.Index(content, []byte(lead+sum+`"`))
	if at < 0 {
		return nil
	}
	return content[at+len(lead):][:len(sum)]
}

var errNotModel = errors.New("it is not a model file, as 'gengap export DIR model' writes one")

// Read reads a file to its end.
func Read(r io.Reader) (f File, err error) {
	file, err := open(r)
	if err != nil {
		return f, err
	}
	tensors, err := file.Tensors()
	if err != nil {
		return f, err
	}
	copy(placeOfSum(file.Bytes, file.Texts[sumKey]), blankSum)
	if sumOf(file.Bytes, file.Data) != file.Texts[sumKey] {
		return f, weightfile.Damaged("its checksum is wrong")
	}
	for name, t := range tensors {
		if t.Type != safetensors.F32 {
			return f, weightfile.Damaged("its tensor %.80q is not float32", name)
		}
		f.Tensors = append(f.Tensors, store.Tensor{Name: name, Shape: t.Shape, Data: t.Data})
	}
	settings := []byte(file.Texts[settingsKey])
	if err := limit.JSON("its description", settings); err != nil {
		return f, err
	}
	decoder := json.NewDecoder(bytes.NewReader(settings))
	decoder.UseNumber()
	if err := decoder.Decode(&f.Settings); err != nil {
		return f, weightfile.Damaged("its settings: %w", err)
	}
	f.Settings, f.Encoder = withNumbers(f.Settings), json.RawMessage(file.Texts[EncoderKey])
	f.Rows = file.Texts[seen.Key]
	return f, nil
}

func open(r io.Reader) (*weightfile.Header, error) {
	file, err := weightfile.ReadHeader(r)
	if errors.Is(err, weightfile.ErrFormat) {
		return nil, errNotModel
	} else if err != nil {
		return nil, err
	}
	switch format := file.Texts[formatKey]; format {
	case "1", strconv.Itoa(Format), strconv.Itoa(extendedFormat):
		return file, nil
	case "":
		return nil, fmt.Errorf("%w, but tensors alone; 'gengap import' makes a run of weights", errNotModel)
	default:
		return nil, fmt.Errorf("it has format %.20q, and this gengap reads up to %d: use a newer one", format, extendedFormat)
	}
}

// withNumbers turns JSON's numbers into Go's, keeping every digit of a whole one.
func withNumbers(tree any) any {
	switch tree := tree.(type) {
	case map[string]any:
		for key, value := range tree {
			tree[key] = withNumbers(value)
		}
	case []any:
		for i, value := range tree {
			tree[i] = withNumbers(value)
		}
	case json.Number:
		signed, err := tree.Int64()
		unsigned, err2 := strconv.ParseUint(tree.String(), 10, 64)
		fraction, _ := tree.Float64() // infinite if it is too large
		switch {
		case err == nil:
			return signed
		case err2 == nil:
			return unsigned
		}
		return fraction
	}
	return tree
}
