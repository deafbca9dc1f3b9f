package figure

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/plot"
	"pgregory.net/rapid"

	"github.com/gengap/gengap/internal/testutil/property"
)

var labelToGo = strings.NewReplacer("×10", "e", "−", "-", "k", "e3", "M", "e6", "G", "e9",
	"⁻", "-", "⁰", "0", "¹", "1", "²", "2", "³", "3", "⁴", "4", "⁵", "5", "⁶", "6", "⁷", "7", "⁸", "8", "⁹", "9")

// readLabel returns the number that a reader takes a tick's label for.
func readLabel(label string) (float64, error) {
	label, percent := strings.CutSuffix(label, "%")
	if strings.ContainsAny(label, superscripts) && !strings.Contains(label, "×") {
		label = strings.Replace(label, "10", "1×10", 1)
	}
	mantissa, power, _ := strings.Cut(labelToGo.Replace(label), "e")
	exponent, _ := strconv.Atoi(power)
	if percent {
		exponent -= 2
	}
	return strconv.ParseFloat(mantissa+"e"+strconv.Itoa(exponent), 64)
}

func labelsOf(axis Axis, count int, values ...float64) (scale, []plot.Tick) {
	f := Figure{Y: axis, Marks: []Mark{Points{X: values, Y: values}}}
	found, _ := f.survey()
	y := f.scaleOf(alongY, found)
	return y, slices.DeleteFunc(y.ticks(axis, count), plot.Tick.IsMinor)
}

func TestTicks(t *testing.T) {
	for _, c := range []struct {
		axis   Axis
		lo, hi float64
		want   string
	}{
		{Axis{}, 0, 1, "0 0.2 0.4 0.6 0.8 1.0"},
		{Axis{}, 0, 0, "−1.0 −0.5 0 0.5 1.0"},
		{Axis{}, 1.0000001, 1.0000003, "1.00000010 1.00000015 1.00000020 1.00000025 1.00000030"},
		{Axis{}, 0, 2e-9, "0 5×10⁻¹⁰ 10⁻⁹ 1.5×10⁻⁹ 2×10⁻⁹"},
		{Axis{}, -math.MaxFloat64, math.MaxFloat64, "−1.5×10³⁰⁸ −10³⁰⁸ −5×10³⁰⁷ 0 5×10³⁰⁷ 10³⁰⁸ 1.5×10³⁰⁸"},
		{Axis{Percent: true}, 0.01, 0.03, "1.0% 1.5% 2.0% 2.5% 3.0%"},
		{Axis{Integer: true}, 0, 2, "0 1 2"},
		{Axis{Integer: true}, 0, 1e6, "0 200k 400k 600k 800k 1M"},
		{Axis{Log: true}, 0.01, 100, "0.01 0.1 1 10 100"},
		{Axis{Log: true}, 0.2, 5, "0.2 0.5 1 2 5"},
		{Axis{Log: true}, 2.2, 2.4, "2.2 2.25 2.3 2.35 2.4"},
		{Axis{Log: true}, 1e-300, 1e300, "10⁻³⁰⁰ 10⁻²⁰⁰ 10⁻¹⁰⁰ 10⁰ 10¹⁰⁰ 10²⁰⁰ 10³⁰⁰"},
	} {
		_, ticks := labelsOf(c.axis, 7, c.lo, c.hi)
		if got := strings.Join(mapped(ticks, func(t plot.Tick) string { return t.Label }), " "); got != c.want {
			t.Errorf("%g to %g on %+v: got %s, want %s", c.lo, c.hi, c.axis, got, c.want)
		}
	}
}

// anyNumber draws from all magnitudes.
var anyNumber = rapid.OneOf(
	rapid.Float64Range(-10, 10),
	rapid.Custom(func(t *rapid.T) float64 {
		return math.Ldexp(rapid.Float64Range(-1, 1).Draw(t, "mantissa"), rapid.IntRange(-1074, 1023).Draw(t, "exponent"))
	}),
	rapid.SampledFrom([]float64{0, 1, 1e300, math.MaxFloat64, -math.MaxFloat64, math.SmallestNonzeroFloat64}),
)

func TestAnyRangeHasTrueTicks(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		for range 20 {
			axis := Axis{Log: rapid.Bool().Draw(t, "log"), Percent: rapid.Bool().Draw(t, "percent")}
			a, b := anyNumber.Draw(t, "a"), anyNumber.Draw(t, "b")
			if rapid.Bool().Draw(t, "close") {
				b = a * (1 - math.Pow(10, -rapid.Float64Range(0.1, 17).Draw(t, "digits")))
			}
			if axis.Log {
				a, b = max(math.Abs(a), 1e-280), max(math.Abs(b), 1e-280)
			}
			count := rapid.IntRange(2, 8).Draw(t, "count")
			s, ticks := labelsOf(axis, count, a, b)
			if len(ticks) < 2 || len(ticks) > count {
				t.Fatalf("%g to %g: %v", a, b, ticks)
			}
			for i, tick := range ticks {
				read, err := readLabel(tick.Label)
				at := s.fraction(read)
				inPlace := max(s.lo, min(s.hi, s.coordinate(read))) == tick.Value // rounding may put it just outside
				if err != nil || !inPlace || !(at > -1e-3 && at < 1+1e-3) || i > 0 && tick.Value <= ticks[i-1].Value {
					t.Fatalf("%g to %g: tick %d of %v reads as %g (%v), at %g of the axis", a, b, i, ticks, read, err, at)
				}
			}
			for _, v := range []float64{a, b} {
				if at := s.fraction(v); !(at >= 0 && at <= 1) {
					t.Fatalf("%g is at %g of the axis", v, at)
				}
			}
		}
	})
}
