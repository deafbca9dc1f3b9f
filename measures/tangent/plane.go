package tangent

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/run/detail"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/measures/tangent/internal/regions"
)

// A Plane is a rectangle in the plane through three inputs, cut into linear regions.
// Its coordinates keep the distances between inputs.
type Plane struct {
	Rows    [3][2]float64  // the first is at the origin, and the second on the first axis
	Regions [][][2]float64 // convex polygons that tile the rectangle, corners anticlockwise
}

// mostRegions bounds the memory of a Plane.
const mostRegions = 1_000_000

// PlaneRegions returns the exact partition of the plane through three inputs of a
// shape. The rectangle leaves a quarter of their extent on every side. More than
// a million regions are an error.
//
// The network is made of piecewise-linear layers in evaluation mode; for any
// other, the error matches [measures.ErrNotApplicable]. Tensors are named and laid
// out as in PyTorch.
func PlaneRegions(ctx context.Context, layers []measures.Layer, weights, statistics []measures.Tensor, shape []int, inputs [3][]float32) (Plane, error) {
	network, err := regions.New(shape, layers, weights, statistics)
	if err != nil {
		return Plane{}, err
	}
	rows, polygons, err := network.Partition(ctx, inputs[0], inputs[1], inputs[2], mostRegions)
	return Plane{rows, polygons}, err
}

const (
	mostDrawn   = 6000 // regions
	fewestDrawn = 100
	planeBudget = lineBudget / 4 // multiplications, for one attempt
	attempts    = 3
	gridSide    = 30000 // corners are rounded to so many steps from the origin, at most
)

// planeDetails cuts up the plane through three rows, given the mean number of regions
// between two. Where the whole would have too many, it closes in on the first row.
func planeDetails(ctx context.Context, v measures.View, network *regions.Network, rows measures.Rows, perLine float64) ([]measures.Detail, error) {
	setup := v.Setup()
	without := func(why any) ([]measures.Detail, error) {
		return []measures.Detail{{Name: detail.Regions, Note: fmt.Sprintf("No plane was cut into regions: %v.", why)}}, ctx.Err()
	}
	limit := int(min(mostDrawn, planeBudget/(4*forwardWork(setup)))) // a region has four corners, on average
	switch {
	case limit < fewestDrawn:
		return without("the network is too large")
	case rows.Len() < 3:
		return without("a plane needs three rows")
	}
	anchors := threeRows(rows)
	// The rectangle has about 1.6·perLine² regions; aim at two thirds of the limit.
	reach := math.Sqrt(float64(limit)/2.4) / perLine
	if reach > 0.85 { // the whole may well fit
		reach = 1
	}
	var failure error
	for range attempts {
		inputs := towards(rows.From, anchors, setup.Data.Features(), reach)
		at, polygons, err := network.Partition(ctx, inputs[0], inputs[1], inputs[2], limit)
		if err == nil {
			return drawnPlane{Plane{at, polygons}, inputs, anchors, reach}.details(ctx, v, rows.From)
		}
		if failure, reach = err, reach/2; !errors.Is(err, fault.ErrInput) {
			break
		}
	}
	return without(failure)
}

// threeRows returns the places of three rows, of as many classes as it can.
func threeRows(rows measures.Rows) (places []int) {
	for _, newClass := range []bool{true, false} {
		for i := 0; i < rows.Len() && len(places) < 3; i++ {
			row := rows.At(i)
			if !slices.ContainsFunc(places, func(other int) bool {
				return other == row || newClass && rows.From.Label(other) == rows.From.Label(row)
			}) {
				places = append(places, row)
			}
		}
	}
	return places
}

// towards returns the first row, and the points a share of the way from it to the other two.
func towards(from *data.Rows, places []int, features int, share float64) (inputs [3][]float32) {
	for k := range inputs {
		inputs[k] = make([]float32, features)
		from.Input(places[k], inputs[k])
		for j, origin := range inputs[0] {
			inputs[k][j] = float32(float64(origin) + share*(float64(inputs[k][j])-float64(origin)))
		}
	}
	return inputs
}

// A drawnPlane is a source whose rows are the centres of its regions.
type drawnPlane struct {
	Plane
	inputs  [3][]float32 // at the plane's Rows
	anchors []int        // the training rows that they lie towards
	reach   float64      // and how far
}

func (p drawnPlane) Len() int                  { return len(p.Regions) }
func (drawnPlane) Target(_ int, dst []float32) { clear(dst) }

func (p drawnPlane) Input(region int, dst []float32) {
	var x, y float64
	corners := p.Regions[region]
	for _, corner := range corners {
		x, y = x+corner[0]/float64(len(corners)), y+corner[1]/float64(len(corners))
	}
	third := y / p.Rows[2][1]
	second := (x - third*p.Rows[2][0]) / p.Rows[1][0]
	for j, origin := range p.inputs[0] {
		dst[j] = float32((1-second-third)*float64(origin) + second*float64(p.inputs[1][j]) + third*float64(p.inputs[2][j]))
	}
}

func (p drawnPlane) details(ctx context.Context, v measures.View, from *data.Rows) ([]measures.Detail, error) {
	response, err := v.Probe(ctx, measures.Probe{Rows: &p})
	if err != nil {
		return nil, err
	}
	set := v.Setup().Data
	outputs := slices.Collect(slices.Chunk(response.Outputs.Float32s(), set.Outputs()))
	colours := detail.Of("output", outputs, func(row []float32) float32 { return row[0] })
	anchors := measures.Detail{Name: detail.Anchors, Columns: []measures.Column{
		detail.Of("row", p.anchors, func(row int) int { return row }),
		detail.Of("x", p.Rows[:], func(at [2]float64) float64 { return at[0] / p.reach }),
		detail.Of("y", p.Rows[:], func(at [2]float64) float64 { return at[1] / p.reach }),
	}}
	var named []measures.Detail
	if set.Classes() > 0 {
		colours = detail.Of("class", outputs, func(row []float32) int { return slices.Index(row, slices.Max(row)) })
		labels := detail.Of("class", p.anchors, from.Label)
		anchors.Columns = append(anchors.Columns, labels)
		named = append(named, detail.ClassNames(set, slices.Concat(colours.Numbers, labels.Numbers)))
	}
	corners, extent := slices.Concat(p.Regions...), 0.0
	for _, corner := range corners {
		extent = max(extent, math.Abs(corner[0]), math.Abs(corner[1]))
	}
	unit := extent / gridSide
	return append(named, anchors, measures.Detail{
		Name: detail.Regions, Facts: map[string]float64{"reach": p.reach},
		Columns: []measures.Column{detail.Of("corners", p.Regions, func(polygon [][2]float64) int { return len(polygon) }), colours},
	}, measures.Detail{
		Name: detail.Corners, Facts: map[string]float64{"unit": unit},
		Columns: []measures.Column{
			detail.Of("x", corners, func(at [2]float64) int { return int(math.Round(at[0] / unit)) }),
			detail.Of("y", corners, func(at [2]float64) int { return int(math.Round(at[1] / unit)) }),
		},
	}), nil
}
