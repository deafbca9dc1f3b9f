package dynamics

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/gengap/gengap/internal/parallel"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/measures/dynamics/internal/systems"
)

// H2Norm is the largest H2 norm of a state-space layer, as by [DiagonalSystem.H2]. Its
// parts are each layer's, as in h2_norm/lru1.
type H2Norm struct{}

// Name returns h2_norm.
func (H2Norm) Name() string { return "h2_norm" }

// Plan names a key for each state-space layer.
func (n H2Norm) Plan(s measures.Setup) (measures.Plan, error) { return blockPlan(n, s) }

// Measure returns the values in the order of the plan's keys.
func (n H2Norm) Measure(ctx context.Context, v measures.View) ([]measures.Value, error) {
	return largest(ctx, v, n, h2Value)
}

// L1Norm is the largest ℓ1 norm of a state-space layer: the upper end of the interval of
// [DiagonalSystem.L1]. Its parts are each layer's, as in l1_norm/lru1.
type L1Norm struct{}

// Name returns l1_norm.
func (L1Norm) Name() string { return "l1_norm" }

// Plan names a key for each state-space layer.
func (n L1Norm) Plan(s measures.Setup) (measures.Plan, error) { return blockPlan(n, s) }

// Measure returns the values in the order of the plan's keys.
func (n L1Norm) Measure(ctx context.Context, v measures.View) ([]measures.Value, error) {
	return largest(ctx, v, n, l1Value)
}

// SpectralRadius is the largest modulus of a pole of any state-space layer. Its parts are
// each layer's, as in spectral_radius/lru1.
type SpectralRadius struct{}

// Name returns spectral_radius.
func (SpectralRadius) Name() string { return "spectral_radius" }

// Plan names a key for each state-space layer.
func (r SpectralRadius) Plan(s measures.Setup) (measures.Plan, error) { return blockPlan(r, s) }

// Measure returns the values in the order of the plan's keys.
func (r SpectralRadius) Measure(ctx context.Context, v measures.View) ([]measures.Value, error) {
	return largest(ctx, v, r, func(_ context.Context, s DiagonalSystem) (measures.Value, error) {
		radius, err := s.SpectralRadius()
		return measures.Value{Number: radius}, err
	})
}

// A blockValue is a number of one layer's system.
type blockValue func(context.Context, DiagonalSystem) (measures.Value, error)

func h2Value(ctx context.Context, s DiagonalSystem) (measures.Value, error) {
	norm, err := s.H2(ctx)
	return measures.Value{Number: norm}, err
}

func l1Value(ctx context.Context, s DiagonalSystem) (measures.Value, error) {
	norm, err := s.L1(ctx)
	value := measures.Value{Number: norm.High}
	if norm.High-norm.Low > 2*tailFraction*norm.High {
		value.Note = fmt.Sprintf("an upper bound: the ℓ1 norm may be as low as %.6g, as its series was cut off", norm.Low)
	}
	return value, err
}

func blockPlan(m measures.Measure, s measures.Setup) (measures.Plan, error) {
	blocks, err := systems.Diagonals(s, nil)
	plan := measures.Plan{Keys: []string{m.Name()}}
	for _, b := range blocks {
		plan.Keys = append(plan.Keys, m.Name()+"/"+b.Name)
	}
	return plan, err
}

// largest returns the largest value of a layer, and then each layer's.
func largest(ctx context.Context, v measures.View, m measures.Measure, of blockValue) ([]measures.Value, error) {
	blocks, err := systems.Diagonals(v.Setup(), v.Weights())
	if err != nil {
		return nil, err
	}
	values, err := eachBlock(ctx, v.Threads(), blocks, func(int) blockValue { return of })
	if err != nil {
		return nil, err
	}
	headline := values[0]
	for i, value := range values {
		if headline.Undefined == "" && (value.Undefined != "" || value.Number > headline.Number) {
			headline = value
		}
		values[i].Key = m.Name() + "/" + blocks[i].Name
	}
	headline.Key = m.Name()
	return append([]measures.Value{headline}, values...), nil
}

// eachBlock returns a value for each layer, which is undefined where no number exists.
func eachBlock(ctx context.Context, threads int, blocks []systems.Diagonal, of func(i int) blockValue) ([]measures.Value, error) {
	values, failures := make([]measures.Value, len(blocks)), make([]error, len(blocks))
	err := parallel.For(ctx, threads, len(blocks), func(_, i int) {
		b := blocks[i]
		if values[i], failures[i] = of(i)(ctx, DiagonalSystem{b.A, b.B, b.C, b.D}); errors.Is(failures[i], measures.ErrUndefined) {
			values[i] = measures.Value{Undefined: fmt.Sprintf("in %s, %v", b.Name, failures[i])}
			failures[i] = nil
		}
	})
	return values, cmp.Or(err, cmp.Or(failures...))
}
