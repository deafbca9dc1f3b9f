package figure

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/plot"
)

// ticks returns at most count ≥ 2 labelled ticks in ascending order, followed by the minor ones.
//
// gonum/plot's own tickers do not serve here. LogTicks labels every decade, be there 300 or none,
// and DefaultTicks labels three or four values to few digits: 1.0000001 to 1.0000003 as "1 1 1".
func (s scale) ticks(axis Axis, count int) (ticks plot.ConstantTicks) {
	var major, minor []float64
	if s.log {
		major, minor = s.logTicks(count)
	} else if major = evenTicks(s.span, count, axis.Integer); len(major) < 2 {
		major = evenTicks(s.span, count, false)
	}
	major = slices.DeleteFunc(major, func(v float64) bool { return !s.places(v) || math.Abs(s.fraction(v)-0.5) > 0.501 })
	labels := append(tickLabels(major, axis, s.log), make([]string, len(minor))...)
	for i, v := range append(major, minor...) {
		ticks = append(ticks, plot.Tick{Value: max(s.lo, min(s.hi, s.coordinate(v))), Label: labels[i]})
	}
	return ticks
}

// decimal returns the number nearest to digits × 10^power. Ticks are made by it and not by
// arithmetic, so that a short label is exactly its tick's value.
func decimal[D int64 | string](digits D, power int) float64 {
	v, _ := strconv.ParseFloat(fmt.Sprint(digits, "e", power), 64) // out of range gives ±Inf
	return v
}

// evenTicks returns the multiples, within a range, of the least step of 1, 2 or 5 × 10^k that has at most
// count there. If that leaves fewer than two, it returns the outer two of the step before.
func evenTicks(within span, count int, whole bool) (ticks []float64) {
	power := int(math.Floor(math.Log10(within.halfWidth()/float64(count)))) - 1
	if whole {
		power = max(power, 0)
	}
	var outer []float64
	for ; ; power++ {
		for _, digit := range []int64{1, 2, 5} {
			step := decimal(digit, power)
			first, last := int64(math.Ceil(within.lo/step-1e-9)), int64(math.Floor(within.hi/step+1e-9))
			if last-first >= int64(count) {
				outer = []float64{decimal(first*digit, power), decimal(last*digit, power)}
				continue
			}
			if last <= first {
				return outer
			}
			for k := first; k <= last; k++ {
				ticks = append(ticks, decimal(k*digit, power))
			}
			return ticks
		}
	}
}

// logTicks labels powers of ten if three are in view, or else their multiples by 1, 2 and 5 or by
// 1 and 3. A range too narrow for that gets even steps.
func (s scale) logTicks(count int) (major, minor []float64) {
	multiples := func(digits ...int64) (ticks []float64) {
		for power := int(math.Floor(s.lo)); float64(power) <= s.hi+1e-12; power++ {
			for _, digit := range digits {
				if at := float64(power) + math.Log10(float64(digit)); s.lo-1e-12 <= at && at <= min(s.hi+1e-12, 308.2) {
					ticks = append(ticks, decimal(digit, power))
				}
			}
		}
		return ticks
	}
	if s.hi-s.lo < 7 {
		minor = multiples(1, 2, 3, 4, 5, 6, 7, 8, 9)
	}
	if decades := (span{max(s.lo, -320), min(s.hi, 308)}); math.Floor(decades.hi+1e-12)-math.Ceil(decades.lo-1e-12) >= 2 {
		for _, power := range evenTicks(decades, count, true) {
			major = append(major, decimal("1", int(power)))
		}
		return major, minor
	}
	major = multiples(1, 2, 5)
	if values := (span{math.Pow(10, s.lo), min(math.Pow(10, s.hi), math.MaxFloat64)}); len(major) < 3 && values.hi-values.lo >= leastSpan {
		return evenTicks(values, count, false), nil
	}
	for _, ticks := range [][]float64{major, multiples(1, 3), multiples(1)} {
		if 2 <= len(ticks) && len(ticks) <= count {
			return ticks, minor
		}
	}
	if len(major) > 2 {
		major = []float64{major[0], major[len(major)-1]}
	}
	return major, minor
}

// split returns the shortest mantissa, such as "-2.5", and the power of ten that give v.
func split(v float64) (mantissa string, power int) {
	mantissa, exponent, _ := strings.Cut(strconv.FormatFloat(v, 'e', -1, 64), "e")
	power, _ = strconv.Atoi(exponent)
	return mantissa, power
}

var raiseDigits = strings.NewReplacer("-", "⁻", "0", "⁰", "1", "¹", "2", "²", "3", "³", "4", "⁴", "5", "⁵", "6", "⁶", "7", "⁷", "8", "⁸", "9", "⁹")

// tickLabels writes all of an axis's ticks in one notation: as 0.25, as 250k, or as 2.5×10⁵.
func tickLabels(ticks []float64, axis Axis, log bool) []string {
	shift, suffix := 0, ""
	if axis.Percent {
		shift, suffix = 2, "%"
	}
	least, greatest, decimals := math.MaxInt, math.MinInt, 0
	for _, v := range ticks {
		if mantissa, power := split(math.Abs(v)); v != 0 {
			least = min(least, power+shift)
			greatest = max(greatest, power+shift)
			decimals = max(decimals, max(0, len(mantissa)-len("1."))-power-shift)
		}
	}
	if log {
		decimals = -1 // as few as each needs
	}
	labels := make([]string, len(ticks))
	for i, v := range ticks {
		mantissa, power := split(v)
		power += shift
		label := strconv.FormatFloat(decimal(mantissa, power), 'f', decimals, 64)
		switch {
		case v == 0:
			label = "0"
		case axis.Integer && greatest >= 4 && greatest < 12:
			if power >= 3 {
				label = fmt.Sprintf("%v%c", decimal(mantissa, power%3), " kMG"[power/3])
			}
		case greatest >= 5 || greatest < -3 || log && least < -3:
			factor := mantissa + "×"
			if factor == "1×" || factor == "-1×" {
				factor = strings.TrimSuffix(factor, "1×")
			}
			label = factor + "10" + raiseDigits.Replace(strconv.Itoa(power))
		}
		labels[i] = strings.Replace(label, "-", "−", 1) + suffix
	}
	return labels
}
