package wording

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/ledger"
	"github.com/gengap/gengap/internal/settings"
	"github.com/gengap/gengap/measures"
)

// A Run is what the words about one are made from.
type Run struct {
	Model, Data                         string // their names
	Classes                             int    // 0 in regression, and negative if it is not known
	TrainRows, ValidationRows, TestRows int
	Batch                               int

	Reason      hooks.Reason
	Steps, Step int // those taken, and that of the final weights
	Imported    bool
	Values      []gengap.Record // the latest of each key
	Extras      settings.Extras
}

// Value is undefined for a key that the run lacks.
func (r Run) Value(key string) gengap.Record {
	if i := slices.IndexFunc(r.Values, func(v gengap.Record) bool { return v.Key == key }); i >= 0 {
		return r.Values[i]
	}
	return gengap.Record{Value: measures.Value{Key: key, Number: math.NaN(), Undefined: "the run did not record this key"}}
}

// Opening says what was trained, on what, and for how long.
func (r Run) Opening() string {
	if r.Imported {
		return fmt.Sprintf("Imported %s, and ran it on %s.", r.Model, r.Data)
	}
	text := fmt.Sprintf("Trained %s on %s for %s", r.Model, r.Data, Counted(r.Steps, "step"))
	if r.TrainRows > 0 && r.Batch > 0 {
		epochs := float64(r.Steps) / math.Ceil(float64(r.TrainRows)/float64(r.Batch))
		text += fmt.Sprintf(" (%s)", plural(strconv.FormatFloat(math.Round(100*epochs)/100, 'f', -1, 64), "epoch"))
	}
	switch r.Reason {
	case hooks.Converged:
		text += "; the condition to stop on was met"
	case hooks.Stopped:
		text += ", and stopped early"
	}
	if r.Step != r.Steps {
		text += fmt.Sprintf("; these are the best weights, of step %s", Grouped(r.Step))
	}
	if steps := r.Value("adversarial_steps"); steps.Undefined == "" {
		text += fmt.Sprintf(". Before that, %s on random labels left %s of them wrong",
			Counted(int(steps.Number), "step"), Percent(r.Value("adversarial_error")))
	}
	return text + "."
}

// A Split is a part of the data. Its Name begins its keys.
type Split struct {
	Name string
	Rows int
}

// Splits returns those that have rows.
func (r Run) Splits() []Split {
	all := []Split{{"train", r.TrainRows}, {"validation", r.ValidationRows}, {"test", r.TestRows}}
	return slices.DeleteFunc(all, func(s Split) bool { return s.Rows == 0 })
}

// Gap says what the generalization gap is, and what it is the difference of.
func (r Run) Gap() string {
	gap := r.Value("gap")
	switch {
	case gap.Undefined != "":
		return "The generalization gap is undefined: " + gap.Undefined + "."
	case r.Classes == 0:
		return fmt.Sprintf("The generalization gap is %s: the loss is %s on rows that were held out, and %s on "+
			"those that the network was trained on.", Figure(gap), Figure(r.Value("test_loss")), Figure(r.Value("train_loss")))
	}
	text := fmt.Sprintf("The generalization gap is %.2f percentage points: the network is wrong on %s of rows that were "+
		"held out, and on %s of those it was trained on.", 100*gap.Number, Percent(r.Value("test_error")), Percent(r.Value("train_error")))
	if clean := r.Value("clean_train_error"); clean.Undefined == "" {
		text += fmt.Sprintf(" Against their labels before the noise, it is wrong on %s of those.", Percent(clean))
	}
	return text
}

var ownKeys = []string{
	"train_loss", "validation_loss", "test_loss", "train_error", "validation_error", "test_error", "clean_train_error", "gap", "loss_gap",
	ledger.BatchLoss, ledger.Converged, "adversarial_fitted", "adversarial_error", "adversarial_steps",
}

// IsOwn reports whether a key is of the run itself, and not of a measure or a hook.
func IsOwn(key string) bool { return slices.Contains(ownKeys, key) }

// MeasureName returns the start of a key, up to any slash.
func MeasureName(key string) string {
	name, _, _ := strings.Cut(key, "/")
	return name
}

// ByMeasure groups the records that are not the run's own.
func ByMeasure(records []gengap.Record) [][]gengap.Record {
	records = slices.DeleteFunc(slices.Clone(records), func(r gengap.Record) bool { return IsOwn(r.Key) })
	return GroupBy(records, func(r gengap.Record) string { return MeasureName(r.Key) })
}

// GroupBy keeps the order in which the groups first appear.
func GroupBy[T any](items []T, key func(T) string) (groups [][]T) {
	places := map[string]int{}
	for _, item := range items {
		k := key(item)
		i, seen := places[k]
		if !seen {
			i, places[k], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], item)
	}
	return groups
}

// Remarks gives each note of a measure's records once, with the keys that it is about.
func Remarks(records []gengap.Record) (remarks []string) {
	for _, group := range GroupBy(records, func(r gengap.Record) string { return r.Note }) {
		switch note := group[0].Note; {
		case note == "":
		case len(group) == len(records):
			remarks = append(remarks, Sentence(note))
		default:
			remarks = append(remarks, Keys(group)+": "+strings.TrimSuffix(note, ".")+".")
		}
	}
	return remarks
}

// Keys names two keys at most.
func Keys(records []gengap.Record) string {
	switch len(records) {
	case 1:
		return records[0].Key
	case 2:
		return records[0].Key + " and " + records[1].Key
	}
	return records[0].Key + " and " + Grouped(len(records)-1) + " more"
}
