package data

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp/cmpopts"
)

// prices has 20 targets from offset + 2·scale up, in steps of scale/8.
func prices(scale, offset float64) string {
	return tableOf("x,price", 20, func(i int) string { return fmt.Sprintf("%d,%.15g", i, offset+scale*(2+float64(i)/8)) })
}

func TestTargetsAreStandardisedByTheTrainingRows(t *testing.T) {
	raw := targetsOf(must(loadText(t, prices(1, 0), Options{TargetUnit: 1})).Train())
	var mean, variance float64
	for _, y := range raw {
		mean += y / float64(len(raw))
	}
	for _, y := range raw {
		variance += (y - mean) * (y - mean) / float64(len(raw))
	}
	want := slices.Clone(raw)
	for i, y := range raw {
		want[i] = (y - mean) / math.Sqrt(variance)
	}

	hashes := map[string]bool{}
	cases := []struct{ scale, offset float64 }{{1, 0}, {1e5, 0}, {1e-30, 0}, {1, 2000}, {1, 1.7e9}}
	for _, c := range cases {
		text := prices(c.scale, c.offset)
		s := must(loadText(t, text, Options{Task: Regress}))
		hashes[s.Hash()] = true
		equal(t, want, targetsOf(s.Train()), cmpopts.EquateApprox(0, 1e-6))

		e := stored(s)
		equal(t, c.scale*math.Sqrt(variance), e.TargetUnit(), cmpopts.EquateApprox(1e-6, 0))
		n, second := must(encodeText(t, e, text, ReadOptions{})), []float64{c.offset + 2.125*c.scale}
		equal(t, second, n.SourceTargets(1), cmpopts.EquateApprox(1e-15, 0))
		equal(t, second, e.InSourceUnits(n.targets[1]), cmpopts.EquateApprox(0, 1e-5*c.scale))
	}
	equal(t, len(cases), len(hashes))
}

func TestAFileOfTestRowsKeepsTheDigitsOfItsTargets(t *testing.T) {
	dir := tree{"test.csv": []byte("x,price\n1,1700000002.125\n2,1700000002.25\n")}.write(t)
	s := must(loadText(t, prices(1, 1.7e9), Options{TestData: dir + "/test.csv"}))
	equal(t, targetsOf(s.Train())[1:3], targetsOf(s.Test()))
}

func TestTargetsInAUnit(t *testing.T) {
	for _, o := range []Options{{TargetUnit: 1}, {Unscaled: true}} {
		o.Task = Regress
		if _, kept := byTarget(must(loadText(t, prices(1e5, 0), o)))[212500]; !kept {
			t.Errorf("%+v changed the targets", o)
		}
	}
	plain := must(loadText(t, prices(1, 0), Options{}))
	noted(t, must(plain.With(Options{TargetUnit: 4})), "divided by 4")
	_, err := plain.With(Options{TargetUnit: 1e-300})
	refused(t, err, "too large for float32")
	_, err = Digits().With(Options{TargetUnit: 10})
	refused(t, err, "is for regression")
}

func TestVersion1CountsTargetsInAPowerOfTen(t *testing.T) {
	plain := must(loadText(t, prices(1, 0), Options{Version: 1}))
	for _, scale := range []float64{1, 1e5, 10, 0.01, 1e-30} {
		s := must(loadText(t, prices(scale, 0), Options{Task: Regress, Version: 1}))
		e := stored(s)
		equal(t, []any{scale, plain.Hash()}, []any{e.TargetUnit(), s.Hash()})
		equal(t, scale, must(s.With(Options{Task: Regress, TrainRows: 1, Seed: 3, Version: 1})).Encoder().TargetUnit())

		target := []float32{0}
		must(encodeText(t, e, prices(scale, 0), ReadOptions{})).Target(1, target)
		equal(t, 2.125, target[0])
		e.ToSourceUnits(target)
		equal(t, float32(2.125*scale), target[0])
	}
}
