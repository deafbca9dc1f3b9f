package run

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/format/onnx"
	"github.com/gengap/gengap/internal/format/weights/given"
	"github.com/gengap/gengap/internal/format/weights/weightfile"
	"github.com/gengap/gengap/internal/run/locate"
	"github.com/gengap/gengap/internal/run/replay"
	"github.com/gengap/gengap/internal/run/seen"
	"github.com/gengap/gengap/internal/run/store"
	"github.com/gengap/gengap/internal/trainer"
)

// An Origin says where the weights and the data of an import come from. It is as gengap.Trained describes.
type Origin struct {
	store.Imported
	Weights string
	Order   []string
	Files   []string
	// Init and Checkpoints are the files of its past.
	Init        string
	Checkpoints []string
	// Source is the data before Inputs is applied to it.
	Source *data.Set
	// AlsoTest has the further test rows that the run will be scored on. Import checks them before it writes anything.
	AlsoTest []data.AlsoTest

	converted *onnx.Network // set by ReadONNX
}

// Inputs returns the way from an import's source to the rows that its network saw.
func Inputs(i *store.Imported) given.Inputs {
	return given.Inputs{TrainedOn: i.TrainedOn, Mean: i.Mean, Deviation: i.Deviation}
}

// Import makes a finished run of weights that were trained elsewhere. It also returns the run's data,
// which is not the options' if the network turns out to have been trained on unstandardised targets.
func Import(ctx context.Context, o Options, from Origin) (*Result, *data.Set, error) {
	matched, err := from.match(o.network())
	if errors.Is(err, weightfile.ErrShapes) {
		err = fault.Inputf("%w\n%s has inputs of shape %v, channels first, and %s", err, from.Source.Name(), o.Data.Shape(), describeOutputs(o.Data))
	}
	if err != nil {
		return nil, nil, err
	}
	past, err := from.readPast(ctx, o.network(), matched)
	if err != nil {
		return nil, nil, err
	}
	values, notes := matched.Values, append(matched.Notes, past.notes...)
	if standardisesTargets(from.Source) {
		note, err := chooseTargets(ctx, &o, &from, values)
		if err != nil {
			return nil, nil, err
		}
		notes = append(notes, note)
	}
	rows, err := from.seenRows()
	if err != nil {
		return nil, nil, err
	}
	set, err := withUnseen(o.Data, from.AlsoTest, rows)
	if err != nil {
		return nil, nil, err
	}
	res := &Result{
		Reason: hooks.Completed, Notes: append(notes, from.notes()...), Log: new(store.Log),
		values: &values, seen: rows, past: &replay.Past{Training: o.Training, Folder: o.Folder, Imported: true},
	}
	past.giveTo(res.past)
	err = res.evaluateImport(ctx, o)
	if err == nil && o.Folder != "" {
		header := o.header()
		header.InitHash = hashOf(o.network(), values)
		from.Naming = storedNaming(matched.Naming, len(o.network().Params)+len(o.network().Statistics))
		past.describeIn(&from.Imported)
		err = res.saveImport(from.describeIn(header), past)
	}
	return res, set, err
}

func describeOutputs(set *data.Set) string {
	if set.Classes() == 0 {
		return fmt.Sprintf("is for regression, with targets of shape [%d]", set.Outputs())
	}
	return fmt.Sprintf("%d classes, counted from 0, which need an output each", set.Classes())
}

// seenRows returns the rows that the weights were trained on. It refuses weights whose file, or their start's, says that
// those include some of the test rows. Rows are compared as the source has them, before any Mean.
func (o Origin) seenRows() (seen.Rows, error) {
	rows, err := seenBy(o.Weights)
	if err != nil {
		return rows, err
	}
	set, err := given.Inputs{TrainedOn: o.TrainedOn}.Apply(o.Source)
	if err != nil {
		return rows, err
	}
	before, err := seenBy(o.Init)
	if err == nil {
		_, err = before.Imported(o.Init, set, weightfile.Metadata(o.DataFile))
	}
	if err != nil {
		return rows, err
	}
	return rows.Imported(o.Weights, set, weightfile.Metadata(o.DataFile))
}

// notes say how the inputs were made, and warn of rows that the network may have seen.
func (o Origin) notes() (notes []string) {
	if len(o.Mean)+len(o.Deviation) > 0 {
		notes = append(notes, fmt.Sprintf("Inputs are then normalised by the mean %v and the deviation %v.", o.Mean, o.Deviation))
	}
	if o.DataFile != "" && o.Source.Classes() == 0 {
		notes = append(notes, "The targets are not of an integer type, so this is regression. Classes must be int64.")
	}
	switch {
	case len(o.TrainedOn) > 0:
	case !o.Source.HasOwnTestRows():
		notes = append(notes, "The test rows were drawn here. Unless the network was trained on this very split, as 'gengap export "+
			"DIR data' writes it, it has seen them, and the test values, the gap and the test-set bound mean nothing.")
	case o.Source.Recipe().Options.TrainRows > 0:
		notes = append(notes, "The training rows were drawn here. Unless the network was trained on this very subset, "+
			"the training values and the gap mean nothing.")
	}
	return notes
}

// describeIn returns a header that names the import's source and all its files.
func (o Origin) describeIn(h store.Header) store.Header {
	h.Imported = &o.Imported
	h.Data = describeData(o.Source)
	h.Files = locate.OfData(o.Source.Recipe())
	for _, file := range slices.Concat([]string{o.DataFile, o.Weights, o.Init}, o.Checkpoints, o.Files) {
		if path, err := filepath.Abs(file); err == nil && file != "" {
			h.Files[path] = locate.MarkOf(path)
		}
	}
	return h
}

// evaluateImport logs the losses and errors, with their details.
func (r *Result) evaluateImport(ctx context.Context, o Options) error {
	s, err := r.open(o)
	if err != nil {
		return err
	}
	err = s.registry.EvaluateInDetail(ctx)
	if errors.Is(err, trainer.ErrDiverged) {
		err = fault.Inputf("the imported network's loss on %s is not finite", o.Data.Name())
	}
	return errors.Join(err, s.close())
}

// saveImport writes the folder. If that already holds this import undamaged, its log is kept.
func (r *Result) saveImport(header store.Header, past *importedPast) (err error) {
	f := r.past.Folder
	unlock, err := lockFolder(f, header)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, unlock()) }()
	if err := past.save(r.past); err != nil {
		return err
	}
	if stored, err := store.ReadRun(f); err == nil {
		r.Log = stored.Log
		return nil
	}
	if err := errors.Join(f.SetAsideLog(0), f.WriteSeen(r.seen.String())); err != nil {
		return err
	}
	return r.save(nil)
}
