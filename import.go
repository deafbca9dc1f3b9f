package gengap

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/format/weights/given"
	"github.com/gengap/gengap/internal/format/weights/weightfile"
	"github.com/gengap/gengap/internal/run/locate"
	"github.com/gengap/gengap/internal/run/replay"
	"github.com/gengap/gengap/internal/run/store"
)

// Trained describes a network that was trained in PyTorch.
type Trained struct {
	// Weights is a .safetensors file of its state_dict, under any names.
	Weights string
	// Order lists the file's layers or tensors in the order in which they are applied.
	// It is needed for layers of one shape whose names differ in more than numbers.
	Order []string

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
	// numbers. No command writes over them, nor over Weights and the data.
	Files []string
}

// Import makes a finished run of weights that were trained elsewhere. Its notes say
// how the tensors were matched. It has no θ₀ and no trajectory.
//
// The network sees the inputs of c.Data as they are, so load that with Unscaled unless it was
// trained on gengap's standardisation. Standardised targets stay so only if the network's outputs
// fit them; otherwise they are taken as the source has them, and a note says which. Weights that
// gengap exported are refused a test set that they were trained on.
//
// The fields of c that shape training are not used.
func Import(ctx context.Context, c Config, t Trained) (*Result, error) {
	c = Config{
		Data: c.Data, Model: c.Model, Loss: c.Loss, Seed: c.Seed,
		Device: c.Device, Dir: c.Dir, Memory: c.Memory, Threads: c.Threads, Progress: c.Progress,
	}
	origin, err := t.origin(&c)
	if err != nil {
		return nil, err
	}
	source := c.Data
	if c.Data, err = inputsOf(origin).Apply(source); err != nil {
		return nil, err
	}
	c, n, err := c.prepare()
	if err == nil {
		err = n.CheckMemory("importing", copiesToImport)
	}
	if err != nil {
		return nil, err
	}
	values, notes, err := weightfile.Match(t.Weights, n, t.Order)
	if errors.Is(err, weightfile.ErrShapes) {
		err = fault.Inputf("%w\n%s has inputs of shape %v, channels first, and %s", err, source.Name(), c.Data.Shape(), outputsOf(c.Data))
	}
	if err != nil {
		return nil, err
	}
	if standardisesTargets(source) {
		fits, err := fitsStandardised(ctx, c, n, values, t.Weights)
		if err != nil {
			return nil, err
		}
		if notes = append(notes, targetsNote(fits)); !fits {
			if source, c.Data, err = withRawTargets(source, inputsOf(origin)); err != nil {
				return nil, err
			}
		}
	}
	rows, err := t.seenRows(source)
	if err != nil {
		return nil, err
	}
	res := &Result{
		Config: c, Reason: hooks.Completed, Imported: true, Notes: append(notes, t.inputNotes(source)...), origin: rows,
		log: new(store.Log), values: &values, past: &replay.Past{Training: c.training(n), Folder: store.Folder(c.Dir), Imported: true},
	}
	if err := res.score(ctx); err != nil || c.Dir == "" {
		return orNil(res, err)
	}
	header := describe(c)
	header.Data, header.InitHash, header.Imported = describeData(source), hashOf(n, values), origin
	header.Files = locate.OfData(source.Recipe())
	for _, file := range append([]string{t.DataFile, t.Weights}, t.Files...) {
		if path, err := filepath.Abs(file); err == nil && file != "" {
			header.Files[path] = locate.MarkOf(path)
		}
	}
	return orNil(res, res.storeImport(header))
}

func outputsOf(set *data.Set) string {
	if set.Classes() == 0 {
		return fmt.Sprintf("is for regression, with targets of shape [%d]", set.Outputs())
	}
	return fmt.Sprintf("%d classes, counted from 0, which need an output each", set.Classes())
}

func orNil(res *Result, err error) (*Result, error) {
	if err != nil {
		return nil, err
	}
	return res, nil
}

// origin reads any file of data into the config, and returns what the folder is to keep.
func (t Trained) origin(c *Config) (o *store.Imported, err error) {
	o = &store.Imported{TrainedOn: t.TrainedOn, Mean: t.Mean, Deviation: t.Deviation}
	switch {
	case t.Weights == "":
		return nil, fault.Inputf("an import needs a file of weights")
	case (t.DataFile == "") == (c.Data == nil || c.Data.Train() == nil):
		return nil, fault.Inputf("an import needs either Data or a DataFile, and not both")
	case t.DataFile == "":
		return o, nil
	}
	if o.DataFile, err = filepath.Abs(t.DataFile); err == nil {
		c.Data, err = given.Read(t.DataFile)
	}
	return o, err
}

func inputsOf(o *store.Imported) given.Inputs {
	return given.Inputs{TrainedOn: o.TrainedOn, Mean: o.Mean, Deviation: o.Deviation}
}

func (t Trained) inputNotes(source *data.Set) (notes []string) {
	if len(t.Mean)+len(t.Deviation) > 0 {
		notes = append(notes, fmt.Sprintf("Inputs are then normalised by the mean %v and the deviation %v.", t.Mean, t.Deviation))
	}
	if t.DataFile != "" && source.Classes() == 0 {
		notes = append(notes, "The targets are not of an integer type, so this is regression. Classes must be int64.")
	}
	switch {
	case len(t.TrainedOn) > 0:
	case !source.HasOwnTestRows():
		notes = append(notes, "The test rows were drawn here. Unless the network was trained on this very split, as 'gengap export "+
			"DIR data' writes it, it has seen them, and the test values, the gap and the test-set bound mean nothing.")
	case source.Recipe().Options.TrainRows > 0:
		notes = append(notes, "The training rows were drawn here. Unless the network was trained on this very subset, "+
			"the training values and the gap mean nothing.")
	}
	return notes
}

// score logs the losses and errors, with their details.
func (r *Result) score(ctx context.Context) error {
	s, err := r.lab()
	if err != nil {
		return err
	}
	if err = s.book.Explain(ctx); errors.Is(err, ErrDiverged) {
		err = fault.Inputf("the imported network's loss on %s is not finite", r.Config.Data.Name())
	}
	return errors.Join(err, s.close())
}

// storeImport writes the folder. If that holds this import already, and whole, its log is kept.
func (r *Result) storeImport(header store.Header) (err error) {
	f := r.past.Folder
	unlock, err := claimFolder(f, header)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, unlock()) }()
	if stored, err := store.ReadRun(f); err == nil {
		r.log = stored.Log
		return nil
	}
	if err := errors.Join(f.SetAsideLog(0), f.WriteSeen(r.origin.String())); err != nil {
		return err
	}
	if err := r.log.Save(f); err != nil {
		return err
	}
	return f.WriteEnd(store.End{
		Reason: string(r.Reason), Notes: r.Notes, LogSize: r.log.Size(), Network: store.NewSnapshot(r.past.Training.Network, 0, *r.values),
	})
}
