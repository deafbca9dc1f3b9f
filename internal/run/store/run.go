package store

import (
	"errors"
	"fmt"

	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/fault"
)

// A Run is what a folder says of its run, read with no data and no knowledge of its types.
type Run struct {
	// Header has the settings, the hooks and the data's recipe as trees of plain
	// data. Its Imported is set if the weights were trained elsewhere.
	Header
	// Log gives Keys, Latest, History, Details and BatchLosses.
	*Log
	// Reason is Interrupted also for a run that was killed, or is still going.
	Reason hooks.Reason
	Steps  int // that were taken
	// Step is that of a finished run's weights: the last, or the best that a hook kept.
	// For any other run it is Steps.
	Step  int
	Notes []string
	// End is the folder's record, or one made up for a run that has none.
	End *End
}

// ReadRun reads a run's folder, however the run ended, and if it has not.
func ReadRun(f Folder) (*Run, error) {
	header, err := f.Header()
	if err != nil {
		return nil, err
	}
	end, err := f.End()
	log, err2 := ReadLog(f, -1)
	if err := errors.Join(err, err2); err != nil {
		return nil, err
	}
	if header.Imported != nil && (end == nil || end.Network == nil) {
		return nil, fault.Inputf("the import into %s did not finish; import the weights again", f)
	}
	if end == nil {
		end = &End{Reason: string(hooks.Interrupted), Steps: len(log.BatchLosses)}
	}
	if len(log.BatchLosses) != end.Steps || log.Size() < end.LogSize {
		return nil, f.DamagedLog()
	}
	r := &Run{Header: header, Log: log, Reason: hooks.Reason(end.Reason), Steps: end.Steps, Step: end.Steps, Notes: end.Notes, End: end}
	if end.Network != nil {
		r.Step = end.Network.Step
		if unread := f.LogSize() - log.Size(); unread > 0 {
			r.Notes = append(r.Notes, fmt.Sprintf("The log's last %d bytes cannot be read: a measure taken after the run may be missing.", unread))
		}
	}
	if log.Unread != nil {
		r.Notes = append(r.Notes, "The file of details cannot be read, so the values have no pictures; measuring again brings them back.")
	}
	return r, nil
}
