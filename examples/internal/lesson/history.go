package lesson

import (
	"github.com/gengap/gengap"
	"github.com/gengap/gengap/internal/report/figure"
)

// History returns a key's values through a run, as a line against the step.
func History(res *gengap.Result, key string, color figure.Color) figure.Line {
	line := figure.Line{Style: figure.Style{Label: key, Color: color}}
	for _, record := range res.History() {
		if record.Key == key {
			line.X, line.Y = append(line.X, float64(record.Step)), append(line.Y, record.Number)
		}
	}
	return line
}

// Histories draws some keys through a run, on one axis.
func Histories(name, caption string, y figure.Axis, res *gengap.Result, keys ...string) figure.Figure {
	f := figure.Figure{Name: name, Caption: caption, X: figure.Axis{Label: "step", Integer: true}, Y: y}
	for i, key := range keys {
		f.Marks = append(f.Marks, History(res, key, figure.Color(i)))
	}
	return f
}

// SayValues prints the final value of each key, or why it has none.
func (l *Lesson) SayValues(res *gengap.Result, keys ...string) {
	for _, key := range keys {
		if v := res.Value(key); v.Undefined != "" {
			l.Say("%-24s undefined: %s", key, v.Undefined)
		} else {
			l.Say("%-24s %.4g", key, v.Number)
		}
	}
}
