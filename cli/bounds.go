package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/internal/report/wording"
	"github.com/gengap/gengap/measures"
)

// ladders writes a table of the bounds on the error, and one of those on the gap.
func (s summary) ladders() {
	for _, ladder := range s.Ladders() {
		s.out.heading(ladder.Title)
		s.out.paragraph("  ", ladder.About)
		s.out.line("")
		s.rungs(ladder.Rungs)
	}
}

// rungs writes one table of bounds, and then each bound's assumptions or missing parts.
func (s summary) rungs(rungs []wording.Rung) {
	names, figures := 0, 0
	for _, r := range rungs {
		names, figures = max(names, length(printable(r.Name))), max(figures, length(r.Figure))
	}
	var remarks []definition
	for _, r := range rungs {
		lead, about := "→", r.Verdict
		if r.Kind != "" {
			lead = " "
			about = pad(string(r.Kind), length(string(measures.Certificate))+2) + strings.Replace(about, wording.Vacuous, "VACUOUS", 1)
		}
		s.out.line(fmt.Sprintf("  %s %s  %*s  %s", lead, pad(printable(r.Name), names), figures, r.Figure, about))
		if r.Remark != "" {
			remarks = append(remarks, definition{"  " + r.Name, r.Remark})
		}
	}
	if remarks != nil {
		s.out.line("")
		s.out.definitions(remarks)
	}
}

// parts writes the other values of the bounds that are among the records.
func (s summary) parts(records []gengap.Record) {
	var list []definition
	for _, group := range wording.ByMeasure(records) {
		if name := wording.MeasureName(group[0].Key); s.OnLadder(group[0]) {
			if parts := slices.DeleteFunc(group, s.OnLadder); len(parts) > 0 {
				list = append(list, definition{"  " + name, inLine(parts)})
			}
		}
	}
	if list != nil {
		s.out.heading("Parts of the bounds")
		s.out.definitions(list)
	}
}

// inLine writes the parts of a measure as "/rho 9.514, /ramp_loss 0.5569". Those with
// the same remark come together, before it.
func inLine(parts []gengap.Record) string {
	remark := func(r gengap.Record) string { return cmp.Or(r.Undefined, wording.Remark(r)) }
	var phrases []string
	for _, group := range wording.GroupBy(parts, remark) {
		var figures []string
		for _, r := range group {
			figures = append(figures, strings.TrimPrefix(r.Key, wording.MeasureName(r.Key))+" "+figure(r))
		}
		phrase := strings.Join(figures, ", ")
		if text := remark(group[0]); text != "" {
			phrase += " (" + text + ")"
		}
		phrases = append(phrases, phrase)
	}
	return strings.Join(phrases, "; ")
}
