// Package kernel holds the arithmetic loops of the CPU back end. Each runs on one thread.
//
// Every kernel has a plain twin in Go, which is the portable fallback and also runs in float64. Most
// have AVX-512, AVX2 and NEON forms, of which one is chosen at run time; only x86-64 has those that skip
// zeros. AVX-512 and AVX2 sum in the same order, and so give the same bits.
package kernel

import (
	"os"
	"slices"
)

//go:generate go run -C gen . -set avx2 -pkg kernel -out ../avx2_amd64.s -stubs ../avx2_amd64.go
//go:generate go run -C gen . -set avx512 -pkg kernel -out ../avx512_amd64.s -stubs ../avx512_amd64.go
//go:generate go run -C gen . -set vector -pkg kernel -out ../vector_amd64.s -stubs ../vector_amd64.go
//go:generate go run -C gen . -set winograd -pkg kernel -out ../winograd_amd64.s -stubs ../winograd_amd64.go
//go:generate go run -C gen . -set neon
//go:generate go run -C gen ./elementwise

// An ISA is a family of kernels.
type ISA string

// The instruction sets, slowest first.
const (
	Portable ISA = "portable"
	NEON     ISA = "neon"
	AVX2     ISA = "avx2"
	AVX512   ISA = "avx512"
)

// An assembly lists the kernels of one instruction set. Where one is nil, its twin in Go is used.
type assembly struct {
	isa              ISA
	tiles32, tiles64 *tileSet
	elementwise
	winograd *winogradSet

	sparse     []sparseColumn // for panels 1, 2, … vectors wide, in float32
	list       listFunc
	maxDensity float64 // the fraction of nonzero elements up to which skipping zeros is faster

	philox       func(dst *uint32, groups int, counter [4]uint32, keys [20]uint32)
	transpose    func(dst *float32, dstStride int, src *float32, srcStride, groups int)
	pixels       func(dst *float32, src *byte, groups int, centre, spread float32)
	sumSquares   func(x *float32, n int) [4]float64
	absDistances func(a *float32, b [4]*float32, n int) [4]float32
}

// elementwise lists the kernels that gen/elementwise writes for every instruction set.
type elementwise struct {
	maps                   [funcCount]mapFunc
	gaussian, stable, keep mapFunc
	squares                [squareCount]squareFunc
	rows                   [rowFuncCount]rowKernel

	normalise   [activationCount][3]normFunc // by the number of Addend and AddendGain that are set
	centredSums [activationCount][2]normFunc // without and with Addend
	deviations  normFunc
}

var (
	supported = append([]*assembly{{isa: Portable}}, assemblies()...)
	active    = named(ISA(os.Getenv("GENGAP_KERNELS")))
)

// named returns the kernels of an instruction set, or else the fastest there are.
func named(isa ISA) *assembly {
	if i := slices.IndexFunc(supported, func(a *assembly) bool { return a.isa == isa }); i >= 0 {
		return supported[i]
	}
	return supported[len(supported)-1]
}

// Active returns the instruction set in use: the one that GENGAP_KERNELS names
// if this processor has it, and else its fastest.
func Active() ISA { return active.isa }

// Supported returns the instruction sets that this processor has.
func Supported() []ISA {
	var all []ISA
	for _, a := range supported {
		all = append(all, a.isa)
	}
	return all
}

// Use switches instruction set until restore is called. It is for tests, and no
// kernel may be running.
func Use(isa ISA) (restore func()) {
	former := active
	active = named(isa)
	return func() { active = former }
}
