package run

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/nlpodyssey/safetensors"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/format/onnx"
	"github.com/gengap/gengap/internal/format/weights/modelfile"
	"github.com/gengap/gengap/internal/format/weights/weightfile"
	"github.com/gengap/gengap/internal/network"
	"github.com/gengap/gengap/internal/run/spec"
	"github.com/gengap/gengap/internal/run/store"
	"github.com/gengap/gengap/nn"
)

// This file reads the weights that a run is given to start from: those of a file, or of a finished run's folder.

// IsFolder reports whether given weights are those of a run's folder.
func IsFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// readGiven returns the tensors at a path, the JSON of their preprocessing if that is known, and notes on which were taken.
func readGiven(path string, set *data.Set) (tensors weightfile.File, encoder string, notes []string, err error) {
	if onnx.Is(path) && !IsFolder(path) {
		tensors, notes, err = startFromONNX(path, set)
		return tensors, "", notes, err
	}
	if IsFolder(path) {
		tensors, encoder, err = readGivenRun(path)
		return tensors, encoder, nil, err
	}
	tensors, notes, err = weightfile.OpenWithNotes(path)
	return tensors, weightfile.Metadata(path)[modelfile.EncoderKey], notes, err
}

func readGivenRun(path string) (tensors weightfile.File, encoder string, err error) {
	header, err := store.Folder(path).Header()
	if err != nil {
		return nil, "", err
	}
	end, err := store.Folder(path).End()
	if err != nil {
		return nil, "", err
	}
	if end == nil || end.Network == nil {
		return nil, "", errors.New("that run has not finished; resume it, or export the weights of its latest checkpoint")
	}
	tensors = weightfile.File{}
	for _, t := range slices.Concat(end.Network.Weights, end.Network.Statistics) {
		tensors[t.Name] = weightfile.Tensor{Shape: t.Shape, Type: safetensors.F32, Data: t.Data}
	}
	if header.Imported != nil && header.Imported.DataFile != "" { // such rows came prepared, with numbers for their classes
		return tensors, "", nil
	}
	return tensors, header.Encoder, nil
}

// GivenDigest identifies given weights by their content.
func GivenDigest(path string) (string, error) {
	if onnx.Is(path) && !IsFolder(path) {
		return digestOfONNX(path)
	}
	if !IsFolder(path) {
		content, err := os.ReadFile(path)
		return fmt.Sprintf("%x", sha256.Sum256(content)), err
	}
	tensors, encoder, err := readGivenRun(path)
	digest := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(tensors)) {
		digest.Write(tensors[name].Data)
	}
	_, _ = fmt.Fprintf(digest, "%q", decodeEncoder(encoder).ClassNames()) // they decide whether the head is kept
	return fmt.Sprintf("%x", digest.Sum(nil)), err
}

// GivenModel returns the model of the run in a folder. known has a value of each type that it may name.
func GivenModel(dir string, known []any) (model nn.Layer, err error) {
	header, err := store.Folder(dir).Header()
	if err == nil {
		settings, _ := header.Settings.(map[string]any)
		err = spec.Rebuild(settings["model"], &model, known)
	}
	if err != nil {
		return nil, fault.Inputf("cannot start from %s: %w", dir, err)
	}
	return model, nil
}

// hashOfGiven returns the hash of the starting weights for the run's header. An earlier run may have been
// trained further since this one began from it. To a resume it has then gone, and the error says so.
func (l *Loop) hashOfGiven(start network.Values) (string, error) {
	hash := hashOf(l.network(), start)
	if stored, err := l.Folder.Header(); err == nil && l.Init.Reopened && IsFolder(l.Init.File) && stored.InitHash != hash {
		return "", fault.Inputf("cannot start from %s again: its weights have changed", l.Init.File)
	}
	return hash, nil
}

// decodeEncoder returns an encoder without outputs if the text describes none.
func decodeEncoder(text string) *data.Encoder {
	encoder := new(data.Encoder)
	_ = encoder.UnmarshalJSON([]byte(text))
	return encoder
}

// take puts the given weights in place of drawn ones. Its notes say how, and what may not suit the data.
func (i Init) take(n *network.Network, drawn network.Values, set *data.Set) (v network.Values, notes []string, err error) {
	tensors, described, notes, err := readGiven(i.File, set)
	if err != nil {
		return v, nil, fault.Inputf("cannot start from %s: %w", i.File, err)
	}
	earlier, now := decodeEncoder(described), set.Encoder()
	start := weightfile.Start{NewHead: i.NewHead}
	if i.Order != "" {
		start.Order = strings.Split(i.Order, ",")
	}
	if !i.NewHead && earlier.Outputs() == now.Outputs() && !slices.Equal(earlier.ClassNames(), now.ClassNames()) {
		start.NewHead = IsFolder(i.File)
		notes = append(notes, "The starting weights were trained on other classes.")
		if !start.NewHead {
			notes[len(notes)-1] += " Their head fits, so it is kept; a new head may do better."
		}
	}
	v, placed, err := tensors.Take(n, drawn, start)
	if err != nil {
		return v, nil, fault.Inputf("cannot start from %s: %w", i.File, err)
	}
	notes = append(notes, placed...)
	if earlier.Outputs() > 0 && now.Unlike(earlier) != "" {
		notes = append(notes, "The starting weights were trained on inputs that were prepared in another way: "+now.Unlike(earlier)+
			". Layers that train can adapt to that, and frozen ones cannot.")
	}
	return v, notes, nil
}
