// Double-descent fits ever more random Fourier features by least squares, and takes the fit of
// least norm once there are several. The test loss falls, peaks where there are just enough
// features to interpolate, and falls again towards that of a kernel machine. The norm of the
// weights peaks there too, so against the norm the second descent runs backwards.
// See Belkin, Hsu, Ma and Mandal 2019, "Reconciling modern machine-learning practice and the
// classical bias–variance trade-off".
//
//	go run ./examples/double-descent
package main

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/examples/internal/lesson"
	"github.com/gengap/gengap/internal/report/figure"
	"github.com/gengap/gengap/models/classical"
)

func main() { lesson.Main(run) }

// sizes are ratios of features to training rows, so interpolation begins at 1.
var sizes = []float64{1. / 32, 1. / 16, 1. / 8, 1. / 4, 1. / 2, 0.75, 0.9, 1, 1.1, 1.5, 2, 4, 8, 16}

var quarter, threshold = slices.Index(sizes, 1./4), slices.Index(sizes, 1)

type results struct {
	trainLoss, testLoss, testError, norm lesson.Curve
	kernelLoss, kernelNorm               []float64 // the limit of many features, by seed
}

func run(ctx context.Context, l *lesson.Lesson) (r results, err error) {
	source, err := l.Classified(ctx, data.Options{TrainRows: lesson.Size(l, 400, 64), TestRows: lesson.Size(l, 1000, 200)})
	if err != nil {
		return r, err
	}
	for seed := range l.Seeds {
		if err := r.sweep(ctx, source, seed); err != nil {
			return r, err
		}
	}
	l.Say("%d rows of %s\n\nfeatures/row  train loss  test loss  test error      norm", source.Train().Len(), source.Name())
	for i, size := range sizes {
		l.Say("%12.3g  %10.4f  %9.4f  %9.1f%%  %8.1f", size, r.trainLoss.Means()[i], r.testLoss.Means()[i], 100*r.testError.Means()[i], r.norm.Means()[i])
	}
	l.Say("%12s  %21.4f  %20.1f\n", "the kernel", stat.Mean(r.kernelLoss, nil), stat.Mean(r.kernelNorm, nil))

	// The peak's height has a heavy tail, so losses and norms are compared by their logarithms.
	var firstFall, rise, secondFall, normFall, together []float64
	for seed := range l.Seeds {
		loss := r.testLoss.Logs(seed)
		norm := r.norm.Logs(seed)
		last := len(sizes) - 1
		firstFall = append(firstFall, loss[0]-loss[quarter])
		rise = append(rise, loss[threshold]-loss[quarter])
		secondFall = append(secondFall, slices.Min(loss[:threshold])-loss[last])
		normFall = append(normFall, norm[threshold]-norm[last])
		together = append(together, stat.Correlation(norm[threshold:], loss[threshold:], nil))
	}
	l.Claim("the test loss first falls", "ln loss at 1/32 of a feature a row, minus that at 1/4", firstFall)
	l.Claim("the test loss then rises to the point of interpolation", "ln loss at 1, minus that at 1/4", rise)
	l.Claim("the test loss falls again, below its first dip", "the least ln loss before 1, minus that at 16", secondFall)
	l.Claim("beyond that point, more features need a smaller norm", "ln norm at 1, minus that at 16", normFall)
	l.Claim("against the norm there is no second descent: an interpolator's loss rises with its norm",
		"the correlation of their logarithms, from 1 on", together)
	return r, l.Draw(r.figures()...)
}

// sweep fits every size to one draw of the rows and features.
func (r *results) sweep(ctx context.Context, source *data.Set, seed int) error {
	set, err := lesson.Redraw(source, seed, 0, 0)
	if err != nil {
		return err
	}
	x, y := classical.Matrices(set, set.Train())
	testX, testY := classical.Matrices(set, set.Test())
	bandwidth := math.Sqrt(float64(set.Features())) // about the length of a standardised row
	for _, size := range sizes {
		features := classical.FourierFeatures{Count: int(math.Ceil(size * float64(set.Train().Len()))), Bandwidth: bandwidth, Seed: uint64(seed)}
		fit, err := classical.MinNorm(x, y, classical.Options{Features: features})
		if err != nil {
			return err
		}
		trainLoss, err1 := classical.SquaredLoss(fit, x, y)
		testLoss, err2 := classical.SquaredLoss(fit, testX, testY)
		testError, err3 := classical.ErrorRate(fit, testX, testY)
		if err := cmp.Or(err1, err2, err3, ctx.Err()); err != nil {
			return err
		}
		r.trainLoss.Add(size, trainLoss)
		r.testLoss.Add(size, testLoss)
		r.testError.Add(size, testError)
		r.norm.Add(size, fit.Norm())
	}
	limit, err := classical.KernelInterpolant(x, y, classical.Gaussian{Bandwidth: bandwidth})
	if err != nil {
		return err
	}
	loss, err := classical.SquaredLoss(limit, testX, testY)
	r.kernelLoss, r.kernelNorm = append(r.kernelLoss, loss), append(r.kernelNorm, limit.Norm())
	return err
}

func (r results) figures() []figure.Figure {
	loss := r.testLoss.Means()
	norm := r.norm.Means()
	lossAxis := figure.Axis{Label: "squared loss on test rows", Log: true}
	return []figure.Figure{{
		Name: "double-descent-size", Caption: "The mean over seeds, and their range.",
		X: figure.Axis{Label: "features for each training row", Log: true}, Y: lossAxis,
		Marks: append(r.testLoss.Marks("random features", 0),
			figure.Rule{Style: figure.Style{Label: "the kernel machine", Color: figure.Muted}, At: stat.Mean(r.kernelLoss, nil)}),
	}, {
		Name: "double-descent-norm", Caption: "The same mean losses, against the mean norms.",
		X: figure.Axis{Label: "norm of the weights", Log: true}, Y: lossAxis,
		Marks: []figure.Mark{
			figure.Line{Style: figure.Style{Label: "up to 1 feature a row"}, X: norm[:threshold+1], Y: loss[:threshold+1], Dots: true},
			figure.Line{Style: figure.Style{Label: "from there to 16", Color: 1}, X: norm[threshold:], Y: loss[threshold:], Dots: true},
		},
	}}
}
