package gengap

import (
	"context"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/format/weights/given"
	"github.com/gengap/gengap/internal/format/weights/weightfile"
	"github.com/gengap/gengap/internal/run/seen"
	"github.com/gengap/gengap/internal/run/store"
)

// seenBy returns the rows that a file of weights says it was trained on. Only gengap's files say so.
func seenBy(file string) (seen.Rows, error) {
	rows, err := seen.Parse(weightfile.Metadata(file)[seen.Key])
	if err != nil {
		return rows, fault.Inputf("cannot start from %s: %w", file, err)
	}
	return rows, nil
}

// checkUnseen refuses starting weights that were trained on the config's test or validation rows.
// A run that has begun was checked then, and its file of weights may have changed since.
func (c Config) checkUnseen() error {
	if c.Init.File == "" || c.Dir != "" && store.Folder(c.Dir).CheckFormat() == nil {
		return nil
	}
	rows, err := seenBy(c.Init.File)
	if err != nil {
		return err
	}
	return rows.Check(c.Init.File, c.Data)
}

// keepSeen copies what the starting weights' file says of its rows to the run's folder.
func (c Config) keepSeen() error {
	rows, err := seenBy(c.Init.File)
	if record := rows.String(); record != "" {
		return store.Folder(c.Dir).WriteSeen(record)
	}
	return err
}

// seenRows returns all the rows that the result's weights were trained on, in this run and before it.
func (r *Result) seenRows() (rows seen.Rows, err error) {
	switch {
	case r.past.Folder != "":
		return seen.After(r.past.Folder, r.Imported, r.Config.Data)
	case r.Imported:
		return r.origin, nil
	}
	rows, err = seenBy(r.Config.Init.File)
	return rows.With(r.Config.Data), err
}

// seenRows returns the rows that imported weights were trained on, and refuses weights whose file says
// that those include some of the test rows. Rows are compared as the source has them, before any Mean.
func (t Trained) seenRows(source *data.Set) (seen.Rows, error) {
	rows, err := seenBy(t.Weights)
	if err != nil {
		return rows, err
	}
	set, err := given.Inputs{TrainedOn: t.TrainedOn}.Apply(source)
	if err != nil {
		return rows, err
	}
	return rows.Imported(t.Weights, set, weightfile.Metadata(t.DataFile))
}

// seenRows returns as much as can still be told of the rows that a stored run's weights were trained on.
func (o Opener) seenRows(dir string, h store.Header) (rows seen.Rows) {
	if c, err := o.config(context.Background(), dir, h); err == nil {
		rows, _ = seen.After(store.Folder(dir), h.Imported != nil, c.Data)
	} else {
		rows, _ = seen.Before(store.Folder(dir))
	}
	return rows
}

// noteUnknownRows speaks of starting weights from a file that checkUnseen could not judge, as PyTorch's.
func (r *run) noteUnknownRows() {
	if r.Init.File == "" {
		return
	}
	_, recorded := weightfile.Metadata(r.Init.File)[seen.Key]
	if !recorded && r.Dir != "" { // the file may have gone since the run began
		kept, _ := store.Folder(r.Dir).Seen()
		recorded = kept != ""
	}
	if !recorded {
		r.note("The starting weights' file does not say which rows they were trained on. If test rows were among them, the test scores are too good.")
	}
}
