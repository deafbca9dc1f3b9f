package cli

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/report/wording"
	"github.com/gengap/gengap/internal/settings"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/measures/catalog"
	"github.com/gengap/gengap/nn"
)

// Short names for the formatters that most commands use.
var (
	figure, percent            = wording.Figure, wording.Percent
	grouped, counted, sentence = wording.Grouped, wording.Counted, wording.Sentence
)

// A summary tells a person how a finished run came out.
type summary struct {
	out *console
	wording.Run
}

func runOf(res *gengap.Result, extras settings.Extras) wording.Run {
	c, set := res.Config, res.Config.Data
	var targets *data.Encoder
	if set.Classes() == 0 {
		targets = set.Encoder()
	}
	loss := wording.LossOf(fmt.Sprintf("%T", c.Loss), targets)
	entropy, _ := c.Loss.(nn.CrossEntropy)
	loss.Smoothing, loss.Weighted = entropy.Smoothing, c.ClassWeights.Scaled != nil
	return wording.Run{
		Model: extras.ModelName(c.Model), Data: set.Name(), Classes: set.Classes(), Batch: c.Batch,
		TrainRows: set.Train().Len(), ValidationRows: set.Validation().Len(), TestRows: set.Test().Len(),
		LabelNoise: set.Recipe().Options.LabelNoise, Loss: loss, TestViews: c.TestViews,
		Reason: res.Reason, Steps: res.Steps, Step: res.Step, Imported: res.Imported, Values: res.Values(), Extras: extras,
	}
}

// unnamedMeasures returns the measures that a run takes only because they are in the default preset.
func unnamedMeasures(hs []hooks.Hook) []string {
	namesOf := func(ms []measures.Measure) (names []string) {
		for _, m := range ms {
			names = append(names, wording.MeasureName(m.Name()))
		}
		return names
	}
	preset, _ := catalog.Preset("default")
	var unnamed, named []string
	for _, h := range hs {
		if names := namesOf(settings.MeasuresOf(h)); slices.Equal(names, namesOf(preset)) {
			unnamed = names
		} else {
			named = append(named, names...)
		}
	}
	return slices.DeleteFunc(unnamed, func(name string) bool { return slices.Contains(named, name) })
}

// write lists the measures among the records, and ends with the verdict. Of the measures that are
// named in brief it gives only the headlines.
func (s summary) write(records []gengap.Record, brief []string) {
	isBrief := func(r gengap.Record) bool { return slices.Contains(brief, wording.MeasureName(r.Key)) }
	inFull := slices.DeleteFunc(slices.Clone(records), isBrief)
	inBrief := slices.DeleteFunc(slices.Clone(records), func(r gengap.Record) bool { return !isBrief(r) })

	s.prose("", s.Opening())
	s.measures(inFull)
	if slices.ContainsFunc(inFull, s.OnLadder) {
		s.ladders()
		s.parts(inFull)
	}
	if len(inBrief) > 0 {
		if len(wording.ByMeasure(inFull)) > 0 {
			s.out.line("")
		}
		s.prose("Measures: ", headlines(inBrief))
	}
	s.out.line("")
	s.scores()
	s.out.line("")
	s.prose("", strings.TrimSpace(s.Verdict()+" "+s.Gap()))
}

// classicWidth is the most characters that a line of an 80-column terminal holds without wrapping.
const classicWidth = 79

// prose wraps a text to fit a classic terminal, also where the output goes to a file.
func (s summary) prose(lead, text string) { s.out.wrap(lead, text, min(s.out.width, classicWidth)) }

// headlines lists each measure's headline: the value under its own name, or if it has none, its least nested keys.
func headlines(records []gengap.Record) string {
	var items []string
	depth := func(r gengap.Record) int { return strings.Count(r.Key, "/") }
	for _, group := range wording.ByMeasure(records) {
		top := depth(slices.MinFunc(group, func(a, b gengap.Record) int { return depth(a) - depth(b) }))
		for _, r := range group {
			switch {
			case depth(r) > top:
			case r.Undefined != "":
				items = append(items, r.Key+wording.NoBreak+"undefined")
			default:
				items = append(items, r.Key+wording.NoBreak+wording.Digits(r.Number, 3))
			}
		}
	}
	return strings.Join(items, ", ")
}

// scores writes the errors beside the baseline's, with their units and the recall of each class.
func (s summary) scores() {
	table := s.Scores()
	width := len("validation")
	for _, line := range table.Lines {
		width = max(width, utf8.RuneCountInString(line.Name))
	}
	row := func(name, rows string, cells []string, remark string) {
		text := fmt.Sprintf("  %-*s %9s", width, name, rows)
		for _, cell := range cells {
			text += fmt.Sprintf(" %10s", cell)
		}
		s.prose(text+"  ", remark)
	}
	row("", "rows", table.Columns, "")
	for _, line := range table.Lines {
		cells := make([]string, len(line.Scores))
		for i, score := range line.Scores {
			if score.Key != "" {
				cells[i] = s.Written(score)
			}
		}
		row(line.Name, grouped(line.Rows), cells, line.Remark)
	}
	s.prose("  ", s.Units())
	if recall := wording.RecallLine(s.Recalls()); recall != "" {
		s.prose("  ", recall)
	}
}

// measures lists the records that are neither the run's own, nor bounds or their parts.
func (s summary) measures(records []gengap.Record) {
	for _, group := range wording.ByMeasure(records) {
		if !s.OnLadder(group[0]) {
			entry, _ := s.Extras.Entry(wording.MeasureName(group[0].Key))
			listing{s.out, entry.Summary, slices.DeleteFunc(group, s.OnLadder)}.write()
		}
	}
}
