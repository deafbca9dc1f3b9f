package kernel

import "math"

// The places of an update's coefficients in Block.K. The operands are θ, the
// gradient, and the state m and v. With g = Clip·gradient + Decay·θ:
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

func updatePlain[T Float](f Func, x *[4][]T, k *[8]T) {
	theta, m, v := x[0], x[2], x[3]
	root := func(i int) T { return T(math.Sqrt(float64(v[i]))) }
	for i, g := range x[1] {
		g = k[KClip]*g + k[KDecay]*theta[i]
		switch f {
		case Descend:
			theta[i] -= k[KRate] * g
		case Momentum:
			m[i] = k[KM]*m[i] + g
			theta[i] -= k[KRate] * (k[KFirst]*m[i] + k[KSecond]*g)
		case Adam:
			m[i] += k[KM] * (g - m[i])
			v[i] += k[KV] * (g*g - v[i])
			theta[i] = k[KFirst]*theta[i] - k[KRate]*m[i]/(k[KSecond]*root(i)+k[KEpsilon])
		case RMSProp:
			v[i] += k[KV] * (g*g - v[i])
			m[i] = k[KM]*m[i] + g/(root(i)+k[KEpsilon])
			theta[i] -= k[KRate] * m[i]
		}
	}
}
