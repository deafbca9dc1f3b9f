package kernel

import "math"

// The indices of an update's coefficients in Block.K. The operands are the weights θ, the
// gradient, and the optimiser's state m and v. With g = Clip·gradient + Decay·θ:
//
//	Descend   θ −= Rate·g
//	Momentum  m = M·m + g;  θ −= Rate·(First·m + Second·g)
//	Adam      m += M·(g − m);  v += V·(g² − v);  θ = First·θ − Rate·m/(Second·√v + Epsilon)
//	RMSProp   v += V·(g² − v);  m = M·m + g/(√v + Epsilon);  θ −= Rate·m
const (
	KRate = iota
	KClip
	KDecay
	KM
	KV
	KEpsilon
	KFirst
	KSecond
)

// updatePlain is plain for the optimisers' updates.
func updatePlain[T Float](f Func, x *[4][]T, k *[8]T) bool {
	theta, m, v := x[0], x[2], x[3]
	gradient := func(i int) T { return k[KClip]*x[1][i] + k[KDecay]*theta[i] }
	root := func(i int) T { return T(math.Sqrt(float64(v[i]))) }
	switch f {
	case Descend:
		for i := range theta {
			theta[i] -= k[KRate] * gradient(i)
		}
	case Momentum:
		for i := range theta {
			g := gradient(i)
			m[i] = k[KM]*m[i] + g
			theta[i] -= k[KRate] * (k[KFirst]*m[i] + k[KSecond]*g)
		}
	case Adam:
		for i := range theta {
			g := gradient(i)
			m[i] += k[KM] * (g - m[i])
			v[i] += k[KV] * (g*g - v[i])
			theta[i] = k[KFirst]*theta[i] - k[KRate]*m[i]/(k[KSecond]*root(i)+k[KEpsilon])
		}
	case RMSProp:
		for i := range theta {
			g := gradient(i)
			v[i] += k[KV] * (g*g - v[i])
			m[i] = k[KM]*m[i] + g/(root(i)+k[KEpsilon])
			theta[i] -= k[KRate] * m[i]
		}
	default:
		return false
	}
	return true
}
