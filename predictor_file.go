package gengap

import (
	"cmp"
	"context"
	"errors"
	"io"
	"reflect"
	"slices"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/format/onnx/onnxpb"
	"github.com/gengap/gengap/internal/format/onnx/onnxwrite"
	"github.com/gengap/gengap/internal/format/weights/modelfile"
	"github.com/gengap/gengap/internal/network"
	"github.com/gengap/gengap/internal/network/inference"
	"github.com/gengap/gengap/internal/run"
	"github.com/gengap/gengap/internal/run/seen"
	"github.com/gengap/gengap/internal/run/spec"
	"github.com/gengap/gengap/internal/run/store"
)

// Predictor returns the result's network, to apply to new rows.
func (r *Result) Predictor() (*Predictor, error) {
	weights, err := r.run.Weights()
	if err != nil {
		return nil, err
	}
	rows, err := r.run.SeenRows(r.Config.Data, r.Config.seenBefore)
	if err != nil {
		return nil, err
	}
	p := &Predictor{design: r.Config.architecture(), encoder: r.Config.Data.Encoder(), network: r.run.Network()}
	p.seen = rows.String
	return p.withWeights(weights)
}

func (p *Predictor) withWeights(values network.Values) (_ *Predictor, err error) {
	if !values.Finite() {
		return nil, fault.Inputf("a weight is not finite")
	}
	if p.engine, err = inference.New(p.network, values); err != nil {
		return nil, fault.Inputf("%w", err)
	}
	return p, nil
}

// Predictor reads a finished run's network from its folder. It does not need the run's data.
// Only Save looks for the data, to record which rows were trained on, and does without if it is gone.
func (o Opener) Predictor(dir string) (*Predictor, error) {
	header, err := store.Folder(dir).Header()
	if err != nil {
		return nil, err
	}
	end, err := store.Folder(dir).End()
	if err != nil {
		return nil, err
	}
	if end == nil || end.Network == nil {
		return nil, fault.Inputf("the run in %s has not finished; 'gengap export DIR model' takes its latest checkpoint", dir)
	}
	p, err := rebuildPredictor(modelfile.File{
		Settings: header.Settings, Encoder: []byte(header.Encoder), Tensors: slices.Concat(end.Network.Weights, end.Network.Statistics),
	}, o.Known)
	if err != nil {
		return nil, fault.Inputf("cannot rebuild the run in %s: %w", dir, err)
	}
	p.seen = func() string { return o.seenRows(dir, header).String() }
	return p, nil
}

// seenRows returns as much as can still be told of the rows that a stored run's weights were trained on.
func (o Opener) seenRows(dir string, h store.Header) (rows seen.Rows) {
	if set, err := o.data(context.Background(), dir, h); err == nil {
		rows, _ = seen.After(store.Folder(dir), h.Imported != nil, set)
	} else {
		rows, _ = seen.Before(store.Folder(dir))
	}
	return rows
}

// Save writes the predictor as one .safetensors file, which LoadPredictor reads. Its
// tensors are in PyTorch's layout. It has hashes of the training rows, by which
// a later run or import refuses to test on them.
func (p *Predictor) Save(w io.Writer) error {
	encoder, err := p.encoder.MarshalJSON()
	if err != nil {
		return err
	}
	snapshot := store.NewSnapshot(p.network, 0, p.engine.Values())
	return modelfile.File{
		Settings: spec.Describe(p.design), Encoder: encoder, Rows: p.seen(), Tensors: slices.Concat(snapshot.Weights, snapshot.Statistics),
	}.Write(w)
}

// SaveONNX writes the network as an ONNX model. That takes preprocessed rows, as the network saw them, and gives
// its raw outputs. Like Save, it records hashes of the training rows.
func (p *Predictor) SaveONNX(w io.Writer) error {
	return onnxwrite.Write(w, p.network, p.engine.Values(), &onnxpb.StringStringEntryProto{Key: seen.Key, Value: p.seen()})
}

// LoadPredictor reads a file that Save or 'gengap export DIR model' wrote. known has a value
// of each layer and loss of your own in it, as an Opener's Known does.
func LoadPredictor(r io.Reader, known ...any) (p *Predictor, err error) {
	file, err := modelfile.Read(r)
	if err == nil {
		p, err = rebuildPredictor(file, known)
	}
	if err != nil {
		return nil, fault.Inputf("cannot load the model: %w", err)
	}
	return p, nil
}

// rebuildPredictor traces the network, which takes no memory, and compares it with the tensors before anything is allocated for it.
func rebuildPredictor(file modelfile.File, known []any) (*Predictor, error) {
	rows := file.Rows
	p := &Predictor{encoder: new(data.Encoder), seen: func() string { return rows }}
	settings, _ := file.Settings.(map[string]any)
	needed := map[string]any{}
	for _, field := range spec.Fields(reflect.TypeFor[architecture]()) {
		needed[spec.Name(field)] = settings[spec.Name(field)]
	}
	err := cmp.Or(spec.Rebuild(needed, &p.design, knownTypes(known)), p.encoder.UnmarshalJSON(file.Encoder))
	if err != nil {
		return nil, err
	}
	if p.design.Model == nil || p.design.Loss == nil {
		return nil, errors.New("it names no model, or no loss")
	}
	if p.network, err = p.design.trace(p.encoder.Shape(), p.encoder.Tokens(), p.encoder.Outputs(), len(p.encoder.ClassNames()) > 0, 0); err != nil {
		return nil, err
	}
	stored := store.Snapshot{Weights: inOrder(p.network.Params, file.Tensors), Statistics: inOrder(p.network.Statistics, file.Tensors)}
	if len(stored.Weights)+len(stored.Statistics) != len(file.Tensors) {
		return nil, errors.New("it has tensors that the model lacks")
	}
	if err := p.network.CheckMemory("loading", run.CopiesToLoad); err != nil {
		return nil, err
	}
	values, err := stored.Values(p.network)
	if err != nil {
		return nil, err
	}
	return p.withWeights(values)
}

// inOrder returns those of some tensors that a layout names.
func inOrder(layout network.Layout, tensors []store.Tensor) (ordered []store.Tensor) {
	for _, e := range layout {
		if i := slices.IndexFunc(tensors, func(t store.Tensor) bool { return t.Name == e.Name }); i >= 0 {
			ordered = append(ordered, tensors[i])
		}
	}
	return ordered
}
