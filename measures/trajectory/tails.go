package trajectory

import (
	"cmp"
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/measures"
)

// A block accumulates non-zero samples X. The sum Y of b independent, strictly α-stable samples is distributed as
// b^(1/α)·X, so ln|Y| − mean ln|X| estimates (ln b)/α.
type block struct{ sum, sizes, logs, length float64 }

// cancelled is the fraction of Σ|X| below which a sum of float32 gradients is only rounding.
const cancelled = 1e-6

func (b *block) add(x, logSize float64) {
	b.sum, b.sizes, b.logs, b.length = b.sum+x, b.sizes+math.Abs(x), b.logs+logSize, b.length+1
}

// A growth holds Σ(ln|Y| − mean ln|X|) and Σ ln b over the blocks of each round.
// Coordinates are correlated, but rounds are independent, so the standard error is taken over rounds.
type growth struct{ excess, logLengths []float64 }

func newGrowth(rounds int) growth { return growth{make([]float64, rounds), make([]float64, rounds)} }

// take counts a block in a round, and empties it.
func (g growth) take(round int, b *block) {
	if lost := b.sum == 0 || math.Abs(b.sum) < cancelled*b.sizes; !lost {
		g.excess[round] += math.Log(math.Abs(b.sum)) - b.logs/b.length
		g.logLengths[round] += math.Log(b.length)
	}
	*b = block{}
}

const noGrowth = "sums of the noise are no larger than their terms, as no stable law allows"

// index returns α, with the standard error of a ratio of sums over rounds.
func (g growth) index(key, note string) measures.Value {
	excess, logLengths := floats.Sum(g.excess), floats.Sum(g.logLengths)
	if excess <= 0 || logLengths == 0 {
		return measures.Value{Key: key, Undefined: noGrowth}
	}
	alpha, rounds := logLengths/excess, float64(len(g.excess))
	misses := floats.AddScaledTo(make([]float64, len(g.excess)), g.logLengths, -alpha, g.excess)
	stdErr := floats.Norm(misses, 2) * math.Sqrt(rounds/(rounds-1)) / excess
	return measures.Value{Key: key, Number: alpha, StdErr: stdErr, Note: note}
}

// tails are the estimates from blocks within coordinates, and across them.
type tails struct {
	within, pooled growth
	dropped        int // coordinates that were always 0
}

// fitTails draws vectors of noise in rounds of ⌊√samples⌋, each of which makes
// one block of every coordinate. Laid end to end, the same numbers make pooled
// blocks of length ⌊√(samples·width)⌋. It keeps no sample.
func fitTails(ctx context.Context, samples, width int, draw func(dst []float32) error) (tails, error) {
	length := int(math.Sqrt(float64(samples)))
	rounds := samples / length
	pooledLength := math.Floor(math.Sqrt(float64(rounds*length) * float64(width)))
	found := tails{newGrowth(rounds), newGrowth(rounds), width}
	noise, blocks, noisy := make([]float32, width), make([]block, width), make([]bool, width)
	var pooled block
	for round := range rounds {
		for i := range length {
			measures.ReportProgress(ctx, round*length+i, rounds*length)
			if err := cmp.Or(ctx.Err(), draw(noise)); err != nil {
				return tails{}, err
			}
			for k, x := range noise {
				if x == 0 {
					continue
				}
				logSize := math.Log(math.Abs(float64(x)))
				blocks[k].add(float64(x), logSize)
				pooled.add(float64(x), logSize)
				if pooled.length == pooledLength {
					found.pooled.take(round, &pooled)
				}
			}
		}
		for k := range blocks {
			if blocks[k].length > 0 && !noisy[k] {
				noisy[k] = true
				found.dropped--
			}
			found.within.take(round, &blocks[k])
		}
	}
	return found, found.check(width)
}

func (t tails) check(width int) error {
	switch {
	case t.dropped == width:
		return measures.Undefined("the gradient is the same for every minibatch")
	case !kernel.Finite(floats.Sum(t.within.excess)):
		return errGradient
	}
	return nil
}

var errGradient = measures.Undefined("a gradient is not finite")
