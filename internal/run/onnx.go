package run

import (
	"slices"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/format/onnx"
	"github.com/gengap/gengap/internal/format/weights/weightfile"
	"github.com/gengap/gengap/internal/network"
	"github.com/gengap/gengap/nn"
)

// This file takes a model and its weights from an ONNX file, to import or to start from.

// readONNX converts a file for a data set. In fine-tuning, the set may have other classes, and its rows are already
// prepared. So only if they are not standardised does the model keep the file's own normalisation.
func readONNX(path string, set *data.Set, fineTuning bool) (*onnx.Network, error) {
	file, err := onnx.Open(path)
	if err != nil {
		return nil, err
	}
	return file.Convert(onnx.Data{
		Shape: set.Shape(), Outputs: set.Outputs(), Classes: set.ClassNames(),
		OtherTask: fineTuning, KeepNormalisation: fineTuning && set.Recipe().Options.Unscaled,
	})
}

// ONNXModel returns the model of an ONNX file, for a run that starts from it.
func ONNXModel(path string, set *data.Set) (nn.Layer, error) {
	read, err := readONNX(path, set, true)
	if err != nil {
		return nil, fault.Inputf("cannot start from %s: %w", path, err)
	}
	return read.Model, nil
}

// startFromONNX returns a file's tensors, for a run that starts from it.
func startFromONNX(path string, set *data.Set) (tensors weightfile.File, notes []string, err error) {
	read, err := readONNX(path, set, true)
	if err != nil {
		return nil, nil, err
	}
	if read.Mean != nil {
		read.Notes = append(read.Notes, "The file begins by normalising its inputs. That is left out, and the data's standardisation takes its place.")
	}
	return read.Tensors, read.Notes, nil
}

// metadataOf returns the texts in a file of weights. A file that cannot be read has none.
func metadataOf(path string) map[string]string {
	if !onnx.Is(path) {
		return weightfile.Metadata(path)
	}
	file, err := onnx.Open(path)
	if err != nil {
		return nil
	}
	return file.Metadata()
}

func digestOfONNX(path string) (string, error) {
	file, err := onnx.Open(path)
	if err != nil {
		return "", err
	}
	return file.Digest()
}

// ReadONNX returns the model of an origin whose Weights are an ONNX file. The origin keeps the file's weights, and its
// Mean and Deviation take in any normalisation that the file begins with.
func (o *Origin) ReadONNX() (model nn.Layer, err error) {
	if len(o.Order) > 0 || o.Init != "" || len(o.Checkpoints) > 0 {
		return nil, fault.Inputf("an ONNX file is imported alone, with no order of layers, starting weights or checkpoints")
	}
	if o.converted, err = readONNX(o.Weights, o.Source, false); err != nil {
		return nil, fault.Inputf("cannot import %s: %w", o.Weights, err)
	}
	o.Files = slices.Concat(o.Files, o.converted.Files)
	if o.converted.Mean != nil {
		err = o.takeNormalisation(o.converted)
	}
	return o.converted.Model, err
}

// takeNormalisation has the inputs normalised as the file does it. They are then what its first layer sees, so
// its norms are those of the network alone, and a certificate pays for the constants.
func (o *Origin) takeNormalisation(read *onnx.Network) error {
	if !o.Source.Recipe().Options.Unscaled {
		return fault.Inputf("%s normalises its inputs itself, so the data must not be standardised as well", o.Weights)
	}
	read.Notes = append(read.Notes, "The file begins by normalising its inputs. That is now done to the data, before the first layer.")
	mean, deviation := o.Mean, o.Deviation
	// No mean or spread of numbers in [0, 1] is near this.
	const ofBytes = 16
	if len(mean)+len(deviation) == 0 && max(slices.Max(read.Mean), slices.Min(read.Deviation)) >= ofBytes && hasUnitPixels(o.Source) {
		deviation = []float64{1.0 / 255}
		read.Notes = append(read.Notes, "Its constants are for pixels from 0 to 255, and the data's lie in [0, 1]. So those are first multiplied by 255.")
	}
	channels := max(len(mean), len(deviation), len(read.Mean))
	if len(mean) > 1 && len(mean) != channels || len(deviation) > 1 && len(deviation) != channels || len(read.Mean) > 1 && len(read.Mean) != channels {
		return fault.Inputf("give one mean and one deviation, or one for each channel or feature of %s, which has %d", o.Source.Name(), o.Source.Shape()[0])
	}
	of := func(list []float64, channel int, otherwise float64) float64 {
		if len(list) == 0 {
			return otherwise
		}
		return list[channel%len(list)]
	}
	o.Mean, o.Deviation = make([]float64, channels), make([]float64, channels)
	for c := range channels { // ((x − m)/d − m′)/d′ = (x − (m + m′d))/(dd′)
		d := of(deviation, c, 1)
		o.Mean[c] = of(mean, c, 0) + float64(of(read.Mean, c, 0)*d) // not fused, so that every platform stores the same
		o.Deviation[c] = d * of(read.Deviation, c, 1)
	}
	return nil
}

// hasUnitPixels reports whether a set's rows are images, and its first ones lie in [0, 1].
func hasUnitPixels(set *data.Set) bool {
	row := make([]float32, set.Features())
	for i := range min(set.Train().Len(), 1000) {
		if set.Train().Input(i, row); slices.Min(row) < 0 || slices.Max(row) > 1 {
			return false
		}
	}
	return len(set.Shape()) == 3
}

// match places the origin's weights in a network.
func (o Origin) match(n *network.Network) (m weightfile.Matched, err error) {
	if o.converted == nil {
		return weightfile.Match(o.Weights, n, o.Order)
	}
	if m.Values, err = o.converted.Tensors.Named(n); err != nil {
		return m, fault.Inputf("cannot import %s: %w", o.Weights, err)
	}
	m.Notes = o.converted.Notes
	return m, nil
}
