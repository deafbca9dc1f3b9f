package cli

import (
	"slices"
	"strings"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/internal/report/wording"
)

// A listing shows the values of one measure, and each of their notes once.
type listing struct {
	out     *console
	about   string // what the measure is; it may be empty
	records []gengap.Record
}

// longListing is the most values that each get a line of their own.
const longListing = 8

func (l listing) write() {
	l.out.heading(wording.MeasureName(l.records[0].Key))
	if l.about != "" {
		l.out.paragraph("  ", sentence(l.about))
	}
	for _, group := range wording.GroupBy(l.records, func(r gengap.Record) string { return r.Undefined }) {
		if group[0].Undefined == "" {
			l.numbers(group)
		} else {
			l.out.definitions([]definition{{"  " + pad(wording.Keys(group), 30), "undefined: " + group[0].Undefined}})
		}
	}
	for _, remark := range wording.Remarks(l.records) {
		l.out.paragraph("  ", remark)
	}
}

// numbers gives each value a line. Of a long listing, all but the headline are set
// in columns, under the stem that their keys share.
func (l listing) numbers(records []gengap.Record) {
	alone := len(records)
	if alone > longListing {
		alone = 0
		if records[0].Key == wording.MeasureName(records[0].Key) {
			alone = 1
		}
	}
	var list []definition
	for _, r := range records[:alone] {
		list = append(list, definition{"  " + pad(r.Key, 30), pad(figure(r), 19) + " " + string(r.Kind)})
	}
	l.out.definitions(list)
	for _, group := range wording.GroupBy(records[alone:], func(r gengap.Record) string { return string(r.Kind) }) {
		l.columns(group)
	}
}

func (l listing) columns(records []gengap.Record) {
	const indent, gap = "      ", "   "
	stem, keyWidth, figureWidth := sharedStem(records), 0, 0
	for _, r := range records {
		keyWidth, figureWidth = max(keyWidth, length(r.Key)-length(stem)), max(figureWidth, length(figure(r)))
	}
	l.out.line("    " + stem + "…, each a " + string(records[0].Kind) + ":")
	across := max(1, (l.out.width-len(indent)+len(gap))/(keyWidth+1+figureWidth+len(gap)))
	lines := make([]string, (len(records)+across-1)/across)
	for i, r := range records {
		lines[i%len(lines)] += pad(r.Key[len(stem):], keyWidth+1) + pad(figure(r), figureWidth) + gap
	}
	for _, line := range lines {
		l.out.line(indent + line)
	}
}

// sharedStem returns the longest prefix of all the keys that ends in a slash, or "".
func sharedStem(records []gengap.Record) string {
	stem := records[0].Key
	for {
		stem = stem[:strings.LastIndex(strings.TrimSuffix(stem, "/"), "/")+1]
		if !slices.ContainsFunc(records, func(r gengap.Record) bool { return !strings.HasPrefix(r.Key, stem) }) {
			return stem
		}
	}
}
