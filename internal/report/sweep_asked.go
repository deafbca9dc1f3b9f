package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/report/figure"
	"github.com/gengap/gengap/internal/report/wording"
	"github.com/gengap/gengap/internal/settings"
)

// stepsTaken is a column of results.csv that a chart takes as a key.
const stepsTaken = "steps_taken"

// askedCharts draws the charts of the sweep's file, or says why one cannot be drawn. They keep the
// runs that learnt nothing, as a lesson may be about just those.
func (p *sweepPage) askedCharts() (blocks []block) {
	runs := p.runsAt(p.ended())
	if len(runs) == 0 {
		return nil
	}
	for i, c := range p.asked {
		f, trouble := p.askedChart(c, runs)
		for _, text := range trouble {
			blocks = append(blocks, alert(fmt.Sprintf("Chart %d of the sweep's file: %s.", i+1, text)))
		}
		f.Name = fmt.Sprint("chart-", i+1)
		blocks = append(blocks, sideBySide(chartOf(f))) // alone in its row, it is large
	}
	return blocks
}

func (p *sweepPage) askedChart(c settings.Chart, runs []runRecord) (f figure.Figure, trouble []string) {
	keys, along := append(p.keyNames(), stepsTaken), c.X
	if !slices.Contains(p.varied, c.X) {
		if len(numbersOf(runs, c.X)) == 0 || len(p.table.Hyper) == 0 {
			return f, []string{fmt.Sprintf("%s is neither a setting that varies, nor a key that can vary with one%s", c.X, fault.Suggest(c.X, append(keys, p.varied...)))}
		}
		along = p.table.Hyper[0]
	}
	lines := wording.GroupBy(runs, func(run runRecord) string { return p.otherSettings(along, run) })
	if len(lines) > mostLevels {
		return f, []string{fmt.Sprintf("the other settings would give each key %d lines, and a chart takes %d", len(lines), mostLevels)}
	}

	levels := levelsOf(along, runs)
	f.Title = cmp.Or(c.Title, listed(c.Y)+" against "+c.X)
	f.X = figure.Axis{Label: c.X, Log: strings.Contains(c.Log, "x"), Percent: p.isPercent(c.X)}
	f.Y = figure.Axis{Log: strings.Contains(c.Log, "y")}
	if along == c.X && levels.Numbers == nil {
		f.X.Categories, f.X.Log = levels.Labels, false
	} else if along == c.X {
		f.X.Label = levels.label()
	}
	var shown []string
	for _, key := range c.Y {
		if len(numbersOf(runs, key)) == 0 {
			trouble = append(trouble, fmt.Sprintf("no run has a number for %s%s", key, fault.Suggest(key, slices.DeleteFunc(slices.Clone(keys), func(k string) bool { return k == key }))))
			continue
		}
		for i, line := range lines {
			others := p.otherSettings(along, line[0])
			planned := slices.DeleteFunc(slices.Clone(p.Runs), func(run runRecord) bool { return p.otherSettings(along, run) != others })
			style := figure.Style{Label: strings.TrimSpace(key + " " + others), Color: figure.Color(len(shown)*len(lines) + i)}
			f.Marks = append(f.Marks, askedLine(style, levels, c.X, key, line, planned)...)
		}
		shown = append(shown, key)
	}
	if len(f.Marks) == 0 {
		return f, trouble
	}
	f.Y.Percent = !slices.ContainsFunc(shown, func(key string) bool { return !p.isRate(key) })
	if len(shown) == 1 {
		f.Y.Label = shown[0]
	}
	for _, label := range slices.Sorted(maps.Keys(c.Levels)) {
		f.Marks = append(f.Marks, figure.Rule{Style: figure.Style{Label: label, Color: figure.Muted}, At: c.Levels[label]})
	}
	f.Caption = p.askedCaption(c, f)
	return f, trouble
}

// otherSettings writes a run's hyperparameters, except the one along the axis, as name=value.
func (p *sweepPage) otherSettings(along string, run runRecord) string {
	var pairs []string
	for _, name := range p.table.Hyper {
		if name != along {
			pairs = append(pairs, name+"="+cmp.Or(run.Settings[name], "default"))
		}
	}
	return strings.Join(pairs, " ")
}

// askedLine has a point for each level of a setting. If x is a key, the point lies at its mean.
func askedLine(style figure.Style, along chartSetting, x, y string, runs, planned []runRecord) []figure.Mark {
	at, counted := map[string][]runRecord{}, []runRecord(nil)
	for _, run := range runs {
		if level := run.Settings[along.Name]; run.number(y) != nil && (x == along.Name || run.number(x) != nil) {
			at[level] = append(at[level], run)
			counted = append(counted, run)
		}
	}
	samples := samplesOf(y, along.Name, counted, planned)
	if x != along.Name {
		mean := func(level string) float64 { return stat.Mean(numbersOf(at[level], x), nil) }
		along = chartSetting{Levels: slices.Sorted(maps.Keys(at))}
		slices.SortStableFunc(along.Levels, func(a, b string) int { return cmp.Compare(mean(a), mean(b)) })
		along.Numbers = mapped(along.Levels, mean)
	}
	return meanAndRange(style, along, samples)
}

func (p *sweepPage) askedCaption(c settings.Chart, f figure.Figure) string {
	text := c.Caption
	if seeds := slices.DeleteFunc(slices.Clone(p.table.Seeds), func(name string) bool { return name == c.X }); len(seeds) > 0 {
		text += " " + meansOver(seeds)
	}
	ended := p.ended()
	text += countsNote(f) + p.leftOut(ended)
	if unfitted := slices.DeleteFunc(ended, func(i int) bool { return !p.table.Runs[i].Unfitted }); len(unfitted) > 0 {
		text += fmt.Sprintf(" It includes %s that learnt nothing.", wording.Counted(len(unfitted), "run"))
	}
	return strings.TrimSpace(text)
}

// number returns the run's value of a key or of stepsTaken, or nil if it has none.
func (r runRecord) number(key string) *float64 {
	if key == stepsTaken {
		return new(float64(r.Steps))
	}
	return r.Values[key]
}

func numbersOf(runs []runRecord, key string) (numbers []float64) {
	for _, run := range runs {
		if x := run.number(key); x != nil {
			numbers = append(numbers, *x)
		}
	}
	return numbers
}
