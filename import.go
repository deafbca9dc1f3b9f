package gengap

import (
	"context"
	"path/filepath"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/format/onnx"
	"github.com/gengap/gengap/internal/format/weights/given"
	"github.com/gengap/gengap/internal/run"
	"github.com/gengap/gengap/internal/run/store"
)

// Trained describes a network that was trained in PyTorch.
type Trained struct {
	// Weights is a file of its state_dict, under any names: a .safetensors file, or one of torch.save,
	// which may be a checkpoint that holds the state_dict. Nothing in the file is run.
	// Or it is an .onnx file, which also gives the model, so that the Config must have none.
	Weights string
	// Order lists the file's layers or tensors in the order in which they are applied.
	// It is needed for layers of one shape whose names differ in more than numbers, if the file keeps no order.
	Order []string
	// Init, if set, is such a file of the weights that its training started from.
	Init string
	// Checkpoints, if set, are such files from its training, oldest first. They stand in for the
	// trajectory, up to the one that has the final weights; if none has, those follow the last.
	// A run without a Dir reads the files again whenever it is measured.
	Checkpoints []string

	// DataFile may stand in for a Config's Data: a .safetensors file with train_x,
	// train_y, test_x and test_y.
	DataFile string
	// TrainedOn, if set, numbers the training rows from 0, in the source's order. If
	// the source has no test rows of its own, all the others are its test rows.
	TrainedOn []int
	// Mean and Deviation, if set, take each input x to (x − mean)/deviation, as
	// torchvision's Normalize does. Each has one number, or one for each channel.
	Mean, Deviation []float64

	// Files lists any others that the import was made from, as a file of TrainedOn's
	// numbers. No command writes over them, nor over the weights and the data.
	Files []string
}

// Import makes a finished run of weights that were trained elsewhere. Its notes say
// how the tensors were matched. It has a θ₀ and a trajectory only if t gives them.
//
// The network sees the inputs of c.Data as they are, so load that with Unscaled unless it was
// trained on gengap's standardisation. Standardised targets stay so only if the network's outputs
// fit them; otherwise they are taken as the source has them, and a note says which. Weights that
// gengap exported are refused a test set that they were trained on.
//
// The fields of c that shape training are not used.
func Import(ctx context.Context, c Config, t Trained) (*Result, error) {
	alsoTest := c.AlsoTest // its preparation depends on how the import takes the targets
	c = Config{
		Data: c.Data, Model: c.Model, Loss: c.Loss, TestViews: c.TestViews, Seed: c.Seed,
		Device: c.Device, Dir: c.Dir, Memory: c.Memory, Threads: c.Threads, Progress: c.Progress,
	}
	from, err := t.origin(c.Data)
	if err != nil {
		return nil, err
	}
	from.AlsoTest = alsoTest
	if onnx.Is(t.Weights) {
		if c.Model != nil {
			return nil, fault.Inputf("an ONNX file has its own model, and takes no other")
		}
		if c.Model, err = from.ReadONNX(); err != nil {
			return nil, err
		}
	}
	if c.Data, err = run.Inputs(&from.Imported).Apply(from.Source); err != nil {
		return nil, err
	}
	c, n, err := c.prepare()
	if err == nil {
		err = n.CheckMemory("importing", run.CopiesToImport)
	}
	if err != nil {
		return nil, err
	}
	imported, set, err := run.Import(ctx, c.options(n), from)
	if err != nil {
		return nil, err
	}
	c.Data = set
	res := newResult(c, imported)
	if _, err := res.AlsoTest(ctx, alsoTest...); err != nil {
		return nil, err
	}
	return res, nil
}

// origin checks an import's files, and reads its DataFile if the Config has no data.
func (t Trained) origin(set *data.Set) (o run.Origin, err error) {
	o = run.Origin{
		Imported: store.Imported{TrainedOn: t.TrainedOn, Mean: t.Mean, Deviation: t.Deviation},
		Weights:  t.Weights, Order: t.Order, Files: t.Files, Init: t.Init, Checkpoints: t.Checkpoints, Source: set,
	}
	switch hasData := set != nil && set.Train() != nil; {
	case t.Weights == "":
		return o, fault.Inputf("an import needs a file of weights")
	case hasData == (t.DataFile != ""):
		return o, fault.Inputf("an import needs either Data or a DataFile, and not both")
	case hasData:
		return o, nil
	}
	if o.DataFile, err = filepath.Abs(t.DataFile); err == nil {
		o.Source, err = given.Read(t.DataFile)
	}
	return o, err
}
