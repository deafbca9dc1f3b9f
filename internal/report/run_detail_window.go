package report

import (
	"fmt"
	"math"
	"slices"

	"github.com/gengap/gengap/internal/report/figure"
)

func drawPrincipalPlane(d storedDetail) []drawnDetail {
	steps := d.numbers("step")
	x := d.numbers("x")
	y := d.numbers("y")
	metric := lastPart(d.value.Key)
	last := len(steps) - 1
	f := figure.Figure{
		Name: "plane", Title: fmt.Sprintf("The last %.0f iterates in their principal plane (%s metric)", d.Facts["window"], metric),
		X: figure.Axis{Label: "first axis"}, Y: figure.Axis{Label: "second axis"}, EqualUnits: true,
		Gradient: figure.Gradient{Label: "step"},
		Marks: []figure.Mark{
			figure.Line{X: x, Y: y, Values: steps},
			figure.Labels{X: []float64{x[0], x[last]}, Y: []float64{y[0], y[last]}, Text: []string{"first", "last"}},
		},
	}
	missed := fmt.Sprintf("Distances in the picture miss the true ones by %.2g%% (root mean square).", 100*d.Facts["stress"])
	if first, euclidean := d.Facts["share_x"]; euclidean {
		second := d.Facts["share_y"]
		f.X.Label = fmt.Sprintf("first component (%.1f%% of the variance)", 100*first)
		f.Y.Label = fmt.Sprintf("second (%.1f%%)", 100*second)
		f.Caption = fmt.Sprintf("The path of the weights, seen from the side on which it is widest: the plane holds %.1f%% of their variance. %s "+
			"Points that look close may lie far apart in the other directions.", 100*(first+second), missed)
	} else {
		f.Caption = fmt.Sprintf("The path of training, laid flat by classical scaling so that iterates are close if their %s is alike on each row. %s "+
			"This metric is not Euclidean, so the axes are not directions in the weights, and no share of variance exists.", metric, missed)
	}
	f.Caption += " Read nothing into an arch: a pure random walk in many dimensions makes one too."
	if float64(len(steps)) < d.Facts["window"] {
		f.Caption += fmt.Sprintf(" The picture and its numbers are of %d iterates spread over the window.", len(steps))
	}
	return detailFigures(f)
}

// fittedLine is y = exp(intercept)·x^slope, over the range of some x.
func fittedLine(label string, x []float64, intercept, slope float64) figure.Line {
	ends := []float64{slices.Min(x), slices.Max(x)}
	return figure.Line{
		Style: figure.Style{Label: label, Color: 1, Dash: figure.Solid},
		X:     ends, Y: mapped(ends, func(x float64) float64 { return math.Exp(intercept + slope*math.Log(x)) }),
	}
}

func drawTreeGrowth(d storedDetail) []drawnDetail {
	points := d.numbers("points")
	slope := d.Facts["slope"]
	alpha := d.Facts["alpha"]
	length := "total length of the tree"
	verdict := fmt.Sprintf("so the dimension is %g/(1 − slope) = %.3g.", alpha, d.value.Number)
	if alpha != 1 {
		length = fmt.Sprintf("sum of (edge length)^%g", alpha)
	}
	if d.value.Undefined != "" {
		verdict = "which gives no dimension, as that needs a slope below 1."
	}
	return detailFigures(figure.Figure{
		Name: "fit", Title: "The fit behind " + d.value.Key,
		X: figure.Axis{Label: "iterates drawn at random", Log: true}, Y: figure.Axis{Label: length, Log: true},
		Marks: []figure.Mark{
			figure.Points{Style: figure.Style{Label: "subsets"}, X: points, Y: mapped(d.numbers("log_sum"), math.Exp)},
			fittedLine(fmt.Sprintf("slope %.3g", slope), points, d.Facts["intercept"], slope),
		},
		Caption: fmt.Sprintf("Each point is the shortest tree that joins a random subset of the iterates. On a smooth curve more points add no length; "+
			"the more directions they fill, the faster the tree grows. Here the slope is %.3g, %s "+
			"If the points bend away from the line, there is no single dimension. Near a slope of 1, a small change moves the dimension a long way.", slope, verdict),
	})
}

func drawCover(d storedDetail) []drawnDetail {
	sides := [2]figure.Points{{Style: figure.Style{Label: "not fitted", Color: figure.Muted}}, {Style: figure.Style{Label: "fitted"}}}
	for i, fitted := range d.numbers("fitted") {
		side := &sides[0]
		if fitted != 0 {
			side = &sides[1]
		}
		side.X = append(side.X, d.numbers("radius")[i])
		side.Y = append(side.Y, d.numbers("balls")[i])
	}
	if len(sides[1].X) == 0 {
		return drawPlainly(d)
	}
	slope := d.Facts["slope"]
	return detailFigures(figure.Figure{
		Name: "fit", Title: "The fit behind " + d.value.Key,
		X: figure.Axis{Label: "radius", Log: true}, Y: figure.Axis{Label: "balls that cover the window", Log: true},
		Marks: []figure.Mark{sides[1], sides[0], fittedLine(fmt.Sprintf("slope %.3g", -slope), sides[1].X, d.Facts["intercept"], -slope)},
		Caption: fmt.Sprintf("Halve the radius, and a curve needs twice as many balls to cover it, a surface four times. The steepness of the line, %.3g, is the dimension. "+
			"The count must level off on the left, where each iterate has its own ball, and on the right, where one holds them all. "+
			"Unless the fitted points lie straight, another range of radii (from=, to=) gives another answer.", slope),
	})
}

// barcodeOf draws each bar at a height that a function makes of its rank. Births may be nil, for 0.
func barcodeOf(style figure.Style, ranks, births, deaths []float64, height func(rank float64) float64) figure.Segments {
	if births == nil {
		births = make([]float64, len(deaths))
	}
	y := mapped(ranks, height)
	return figure.Segments{Style: style, X0: births, X1: deaths, Y0: y, Y1: y}
}

func drawWindowTree(d storedDetail) []drawnDetail {
	return detailFigures(figure.Figure{
		Name: "barcode", Title: fmt.Sprintf("The barcode (H0) of the last %.0f iterates (%s metric)", d.Facts["count"]+1, lastPart(d.value.Key)),
		X: figure.Axis{Label: "distance"}, Y: figure.Axis{Label: "bars, the longest first", NoTicks: true},
		Marks: []figure.Mark{barcodeOf(figure.Style{}, d.numbers("rank"), nil, d.numbers("length"), func(rank float64) float64 { return -rank })},
		Caption: joinSentences("Join iterates that are within a growing distance of each other. Each bar is a cluster, and ends when it merges with another: "+
			"the bars are the edges of the shortest tree. A few long ones are jumps between separate clusters. "+
			"Often an iterate's nearest neighbour is just the next one, and then the bars only show the lengths of steps.", thinnedNote(d, "bars")),
	})
}
