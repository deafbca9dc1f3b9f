package figure

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

type tick struct {
	value float64
	label string // "" for a minor tick
}

// decimal is digits × 10^power. Ticks are made of these, so that a label is exactly its tick's value.
type decimal struct {
	digits int64
	power  int
}

func (d decimal) value() float64 {
	v, _ := strconv.ParseFloat(fmt.Sprintf("%de%d", d.digits, d.power), 64) // infinite if out of range
	return v
}

// order returns the power of ten of the leading digit.
func (d decimal) order() int {
	return d.power + len(strconv.FormatInt(max(d.digits, -d.digits), 10)) - 1
}

// plain writes all the digits, with no exponent.
func (d decimal) plain() string {
	text := strconv.FormatInt(max(d.digits, -d.digits), 10)
	switch {
	case d.digits == 0:
		return "0"
	case d.power >= 0:
		text += strings.Repeat("0", d.power)
	default:
		text = strings.Repeat("0", max(0, 1-d.power-len(text))) + text
		text = text[:len(text)+d.power] + "." + text[len(text)+d.power:]
	}
	if d.digits < 0 {
		return "−" + text
	}
	return text
}

// over writes d / 10^power with no trailing zeros.
func (d decimal) over(power int) string {
	for d.power -= power; d.digits != 0 && d.digits%10 == 0; d.digits /= 10 {
		d.power++
	}
	return d.plain()
}

var raiseDigits = strings.NewReplacer("-", "⁻", "0", "⁰", "1", "¹", "2", "²", "3", "³", "4", "⁴", "5", "⁵", "6", "⁶", "7", "⁷", "8", "⁸", "9", "⁹")

func (d decimal) scientific() string {
	if d.digits == 0 {
		return "0"
	}
	mantissa, power := d.over(d.order()), "10"+raiseDigits.Replace(strconv.Itoa(d.order()))
	if mantissa == "1" || mantissa == "−1" {
		return strings.TrimSuffix(mantissa, "1") + power
	}
	return mantissa + "×" + power
}

// abbreviated writes a count as 250k or 1.5M.
func (d decimal) abbreviated() string {
	thousands := d.order() / 3
	if d.digits == 0 || thousands <= 0 {
		return d.plain()
	}
	return d.over(3*thousands) + string(" kMG"[thousands])
}

// ticks returns at most count labelled ticks in ascending order, for a count of 2 or more.
func (s *scale) ticks(axis Axis, count int) []tick {
	var major, minor []decimal
	if s.log {
		major, minor = s.logTicks(count, axis.Integer)
	} else {
		major = evenTicks(s.span, count, axis.Integer)
	}
	major = slices.DeleteFunc(major, func(d decimal) bool { return !s.places(d.value()) || math.Abs(s.fraction(d.value())-0.5) > 0.501 })
	if axis.Integer && len(major) < 2 {
		axis.Integer = false
		return s.ticks(axis, count)
	}
	var ticks []tick
	for i, label := range tickLabels(major, axis, s.log) {
		ticks = append(ticks, tick{major[i].value(), label})
	}
	for _, d := range minor {
		ticks = append(ticks, tick{value: d.value()})
	}
	return ticks
}

// evenTicks returns the multiples, within a range, of the least round step that has at most count there.
// Where that leaves fewer than two, it takes two of a finer step, since one tick gives no scale.
func evenTicks(within span, count int, whole bool) []decimal {
	power := int(math.Floor(math.Log10(within.halfWidth()/float64(count)))) - 1
	if whole {
		power = max(power, 0)
	}
	var finer []decimal
	for ; ; power++ {
		for _, digit := range []int64{1, 2, 5} {
			step := decimal{digit, power}.value()
			first, last := int64(math.Ceil(within.lo/step-1e-9)), int64(math.Floor(within.hi/step+1e-9))
			if last-first >= int64(count) {
				finer = []decimal{{first * digit, power}, {last * digit, power}}
				continue
			}
			if last <= first && finer != nil {
				return finer
			}
			var ticks []decimal
			for k := first; k <= last; k++ {
				ticks = append(ticks, decimal{k * digit, power})
			}
			return ticks
		}
	}
}

func (s *scale) logTicks(count int, whole bool) (major, minor []decimal) {
	multiples := func(stride int, digits ...int64) (ticks []decimal) {
		for power := int(math.Floor(max(s.lo, -320)/float64(stride))) * stride; power <= int(min(s.hi+1, 308)); power += stride {
			for _, digit := range digits {
				at := float64(power) + math.Log10(float64(digit))
				if d := (decimal{digit, power}); at >= s.lo-1e-12 && at <= s.hi+1e-12 && at > -321 && at < 308.2 && (!whole || power >= 0) {
					ticks = append(ticks, d)
				}
			}
		}
		return ticks
	}
	if len(multiples(1, 1, 2, 5)) < 3 && s.hi-s.lo < 1.5 {
		values := span{math.Pow(10, s.lo), min(math.Pow(10, s.hi), math.MaxFloat64)}
		if values.hi-values.lo < leastSpan {
			return multiples(1, 1, 2, 5), nil
		}
		return evenTicks(values, count, whole), nil
	}
	if s.hi-s.lo < 7 {
		minor = multiples(1, 1, 2, 3, 4, 5, 6, 7, 8, 9)
	}
	candidates := [][]decimal{multiples(1, 1, 2, 5), multiples(1, 1, 3)}
	for _, stride := range []int{1, 2, 3, 5, 10, 20, 50, 100, 200, 500} {
		candidates = append(candidates, multiples(stride, 1))
	}
	if len(candidates[2]) >= 3 {
		candidates = candidates[2:]
	}
	var finer []decimal
	for _, major = range candidates {
		if len(major) <= count {
			break
		}
		finer = []decimal{major[0], major[len(major)-1]}
	}
	if len(major) < 2 && finer != nil {
		return finer, minor
	}
	return major, minor
}

// tickLabels writes all of an axis's ticks in one notation.
func tickLabels(ticks []decimal, axis Axis, log bool) []string {
	shift, suffix := 0, ""
	if axis.Percent {
		shift, suffix = 2, "%"
	}
	least, greatest := math.MaxInt, math.MinInt
	for _, d := range ticks {
		if d.digits != 0 {
			least, greatest = min(least, d.order()+shift), max(greatest, d.order()+shift)
		}
	}
	write := decimal.plain
	switch {
	case axis.Integer && greatest >= 4 && greatest < 12:
		write = decimal.abbreviated
	case greatest >= 5 || greatest < -3 || log && least < -3:
		write = decimal.scientific
	case log:
		write = func(d decimal) string { return d.over(0) }
	}
	labels := make([]string, len(ticks))
	for i, d := range ticks {
		labels[i] = write(decimal{d.digits, d.power + shift}) + suffix
	}
	return labels
}

// spacedTicks returns ticks for a horizontal scale, as many as have room for their labels.
func (s *scale) spacedTicks(axis Axis, width func(string) float64) []tick {
	for count := max(3, int(s.length()/48)); ; count-- {
		ticks := s.ticks(axis, count)
		crowded := false
		for i := 1; i < len(ticks) && ticks[i].label != ""; i++ {
			room := s.at(ticks[i].value) - s.at(ticks[i-1].value)
			crowded = crowded || room < (width(ticks[i].label)+width(ticks[i-1].label))/2+10
		}
		if !crowded || count == 2 {
			return ticks
		}
	}
}
