package kernel

import (
	"math"

	"github.com/gengap/gengap/internal/random"
)

// Words fills dst with a stream's random words for a step, from word number first on.
func Words(dst []uint32, stream random.Stream, step uint64, first int) {
	for len(dst) > 0 {
		block, done := uint32(first/4), len(dst)&^31
		if active.philox != nil && first%4 == 0 && done > 0 {
			active.philox(&dst[0], done/32, stream.Counter(step, block), random.RoundKeys(stream.Key))
		} else {
			words := stream.Block(step, block)
			done = copy(dst, words[first%4:])
		}
		dst, first = dst[done:], first+done
	}
}

// uniform turns a word's low 31 bits into a draw from (0, 1). The top bit is
// left over for a sign.
func uniform(word uint32) float64 {
	return float64(min(float32((float64(float32(word<<1>>1))+0.5)*0x1p-31), 1-0x1p-24))
}

func signed(size float64, word uint32) float64 {
	if word>>31 == 1 {
		return -size
	}
	return size
}

func sinHalfPi(x float64) float64 { return math.Sin(math.Pi / 2 * x) }

// runOnWords calls an assembly kernel on dst and two arrays of words. It reports false if there is no
// such kernel for T.
func runOnWords[T Float](fast mapFunc, dst []T, a, b []uint32, k [8]float32) bool {
	if fast == nil || sizeOf[T]() != 4 || len(dst) == 0 {
		return false
	}
	_, _ = a[len(dst)-1], b[len(dst)-1]
	fast([4]*float32{address[float32](dst), address[float32](a), address[float32](b)}, [4]int{}, 1, len(dst), k)
	return true
}

// AddGaussian adds scale·N(0, 1) to each element, by the Box-Muller transform of
// its words in a and b.
func AddGaussian[T Float](dst []T, a, b []uint32, scale T) {
	if runOnWords(active.gaussian, dst, a, b, [8]float32{float32(scale)}) {
		return
	}
	for i := range dst {
		size := math.Sqrt(-2*math.Log(uniform(b[i]))) * sinHalfPi(uniform(a[i]))
		dst[i] += scale * T(signed(size, a[i]))
	}
}

// AddStable adds exp(logScale)·ξ to each element, where E exp(iuξ) = exp(−|u|^α). It uses
// the formula of Chambers, Mallows and Stuck,
//
//	ξ = sin(αV)/cos(V)^(1/α) · (cos((1 − α)V)/W)^((1 − α)/α),
//
// with W exponential and |V| = (1 − t)·π/2. Every angle is written in t, which is
// small and so precise just where the tails come from. The powers are taken
// together with the scale, as at a small α either alone may overflow.
func AddStable[T Float](dst []T, a, b []uint32, logScale, index T) {
	alpha := float64(index)
	beta, power := math.Abs(1-alpha), (1-alpha)/alpha
	if runOnWords(active.stable, dst, a, b, [8]float32{
		float32(logScale), float32(alpha), float32(2 - alpha), float32(beta), float32(1 - beta), float32(1 / alpha), float32(power),
	}) {
		return
	}
	for i := range dst {
		t, w := uniform(a[i]), -math.Log(uniform(b[i]))
		exponent := float64(logScale) + power*math.Log(sinHalfPi(1-beta+beta*t)/w) - math.Log(sinHalfPi(t))/alpha
		dst[i] += T(signed(sinHalfPi(alpha*(1-t))*math.Exp(exponent), a[i]))
	}
}

// DropMask sets an element to 0 if its word's top 24 bits are below p·2²⁴, and
// otherwise to 1/(1 − p).
func DropMask[T Float](dst []T, words []uint32, p float64) {
	threshold, kept := float32(math.Ceil(p*(1<<24))), 1/(1-p)
	if runOnWords(active.keep, dst, words, words, [8]float32{threshold, float32(kept)}) {
		return
	}
	for i := range dst {
		dst[i] = 0
		if float32(words[i]>>8) >= threshold {
			dst[i] = T(kept)
		}
	}
}
