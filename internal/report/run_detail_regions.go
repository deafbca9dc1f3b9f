package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/gengap/gengap/internal/report/figure"
	"github.com/gengap/gengap/internal/run/detail"
)

// classNamer names the classes in a value's details.
func classNamer(d storedDetail) func(class float64) string {
	classes := d.sibling(detail.Classes)
	return func(class float64) string {
		if i, names := slices.Index(classes.numbers("class"), class), classes.Column("name").Text; i >= 0 && i < len(names) {
			return names[i]
		}
		return fmt.Sprint(class)
	}
}

func drawRegions(d storedDetail) []drawnDetail {
	corners, anchors := d.sibling(detail.Corners), d.sibling(detail.Anchors)
	inUnits := func(steps float64) float64 { return steps * corners.Facts["unit"] }
	x := mapped(corners.numbers("x"), inUnits)
	y := mapped(corners.numbers("y"), inUnits)
	var all figure.Polygons
	for _, count := range d.numbers("corners") {
		if count < 3 || count > float64(min(len(x), len(y))) || !anchors.has("x", "y") {
			return drawPlainly(d)
		}
		n := int(count)
		all.X = append(all.X, x[:n])
		all.Y = append(all.Y, y[:n])
		x = x[n:]
		y = y[n:]
	}
	f := figure.Figure{
		Name: "plane", Title: "Linear regions on a plane of inputs", EqualUnits: true,
		X: figure.Axis{Label: "distance between inputs, as the network sees them"},
	}
	where := "the plane through three training rows"
	shown := len(anchors.numbers("x"))
	if d.Facts["reach"] < 1 {
		where = fmt.Sprintf("a close-up round one training row, reaching %.2g%% of the way to two others", 100*d.Facts["reach"])
		shown = 1
	}
	rows := figure.Points{Style: figure.Style{Label: "training row", Color: figure.Ink}, X: anchors.numbers("x")[:shown], Y: anchors.numbers("y")[:shown]}
	colour := "the first output"
	if d.has("class") && anchors.has("class") {
		colour = "the class predicted"
		f.Marks = regionsByClass(d, all)
		labels := figure.Labels{X: rows.X, Y: rows.Y}
		for _, class := range anchors.numbers("class")[:shown] {
			labels.Text = append(labels.Text, classNamer(d)(class))
		}
		f.Marks = append(f.Marks, rows, labels)
	} else {
		all.Values = d.numbers("output")
		f.Gradient.Label = "output"
		f.Marks = []figure.Mark{all, rows}
	}
	f.Caption = fmt.Sprintf("Inside each of these %d tiles the network is one linear map, and at each edge a neuron switches. This is %s. "+
		"A tile has the colour of %s at its centre, though that changes within tiles too. "+
		"It is one thin slice of the inputs, and away from the rows it holds mixtures that no data resemble.", len(all.X), where, colour)
	return detailFigures(f)
}

// regionsByClass gives a colour to the classes with most regions, and grey to the rest.
func regionsByClass(d storedDetail, all figure.Polygons) (marks []figure.Mark) {
	counts, name := map[float64]int{}, classNamer(d)
	for _, class := range d.numbers("class") {
		counts[class]++
	}
	classes := slices.SortedFunc(maps.Keys(counts), func(a, b float64) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
	groups := make([]figure.Polygons, min(len(classes), figure.PaletteSize+1))
	for i, class := range d.numbers("class") {
		rank := min(slices.Index(classes, class), figure.PaletteSize)
		group := &groups[rank]
		group.Style = figure.Style{Label: name(class), Color: figure.Color(rank)}
		if rank == figure.PaletteSize {
			group.Style = figure.Style{Label: "other classes", Color: figure.Muted}
		}
		group.X = append(group.X, all.X[i])
		group.Y = append(group.Y, all.Y[i])
	}
	for _, group := range groups {
		marks = append(marks, group)
	}
	return marks
}
