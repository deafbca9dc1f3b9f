package data

import (
	"fmt"
	"math"
	"math/cmplx"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/internal/testutil/property"
)

func targetsOf(r *Rows) (targets []float64) {
	for _, y := range r.targets {
		targets = append(targets, float64(y[0]))
	}
	return targets
}

// filtered convolves with the response that the filter's two conjugate poles give.
func filtered(u []float32) (y float64) {
	pole := complex(0.75, math.Sqrt(0.7-0.75*0.75))
	for k := range u {
		y += imag(cmplx.Pow(pole, complex(float64(k), 0))*(pole/4+0.125)) / imag(pole) * float64(u[len(u)-1-k])
	}
	return y
}

func TestSimulatedTargetsAgreeWithClosedForms(t *testing.T) {
	for name, answer := range map[string]func(row []float32) float64{
		"lti": filtered,
		"wiener": func(row []float32) (mean float64) {
			for t := range row {
				mean += math.Abs(filtered(row[:t+1])) / float64(len(row))
			}
			return mean
		},
		"lpv": func(row []float32) (y float64) {
			z := 0i
			for step := range slices.Chunk(row, 2) {
				rate := complex(1.5, 2+float64(step[1]))
				rest := complex(4*float64(step[0]), 0) / rate
				z = rest + (z-rest)*cmplx.Exp(-0.1*rate)
				y = imag(z) + float64(step[1])*real(z)/2
			}
			return y
		},
	} {
		s := must(Load(t.Context(), name+":rows=10, length=20", Options{}))
		for i, row := range inputsOf(s, s.Train()) {
			if got, want := targetsOf(s.Train())[i], answer(row); !testutil.Near(got, want, 2e-7) {
				t.Errorf("%s: target %d is %v, want %v", name, i, got, want)
			}
		}
	}
}

func TestSimulatedInputsKeepTheirEnergyOrAmplitude(t *testing.T) {
	property.Check(t, func(r *rapid.T) {
		length, size := rapid.IntRange(1, 50).Draw(r, "length"), rapid.Float64Range(1e-3, 1e3).Draw(r, "size")
		for fixed, want := range map[string]float64{"energy": size, "amplitude": size * size * float64(length)} {
			s := must(Load(t.Context(), fmt.Sprintf("lti:rows=5,length=%d,%s=%v", length, fixed, size), Options{}))
			s = must(s.With(Options{Seed: 1})) // which must not standardise either
			for _, row := range inputsOf(s, s.Train()) {
				energy := 0.0
				for _, u := range row {
					energy += float64(u) * float64(u)
				}
				if !testutil.Near(energy/want, 1, 1e-6) {
					r.Fatalf("at a fixed %s the energy is %v, want %v", fixed, energy, want)
				}
			}
		}
	})
}

func TestSimulatedNoiseHasItsDeviation(t *testing.T) {
	clean, noisy := must(Load(t.Context(), "lpv:length=2", Options{})), must(Load(t.Context(), "lpv:length=2,noise=0.5", Options{}))
	equal(t, []int{1, 2, 2}, noisy.Shape())
	equal(t, inputsOf(clean, clean.Train()), inputsOf(noisy, noisy.Train()))
	equal(t, noisy.Hash(), must(Load(t.Context(), noisy.Recipe().Source, noisy.Recipe().Options)).Hash())
	squares, exact := 0.0, targetsOf(clean.Train())
	for i, y := range targetsOf(noisy.Train()) {
		squares += (y - exact[i]) * (y - exact[i]) / float64(len(exact))
	}
	if !testutil.Near(math.Sqrt(squares), 0.5, 0.025) { // over four standard errors
		t.Errorf("the deviation is %v", math.Sqrt(squares))
	}
}

func TestBadSimulationsAreRefused(t *testing.T) {
	for source, why := range map[string]string{
		"lti:lenggth=3": `did you mean "length"`, "lti:length=0": "whole number from 1", "lti:length=2.5": "whole number", "lti:length": "whole number",
		"lti:rows=1": "from 2", "lpv:noise=nan": "must be a number", "lpv:energy=0": "must be a number", "wiener:rows=5,rows=5": "twice",
		"lti:energy=1,amplitude=1": "each fixes the other", "lti:length=100000": "rows times length",
	} {
		_, err := Load(t.Context(), source, Options{})
		refused(t, err, why)
	}
}
