package gpu

import (
	"github.com/gengap/gengap/internal/engine/gpu/nvidia"
	"github.com/gengap/gengap/internal/engine/ops"
)

// A product is c = a·b of matrices stored row by row, or several that lie one after another.
type product struct {
	ops.MatMulOp
	c, a, b    floats
	count      int // 0 means one
	accumulate bool
}

// multiply asks cuBLAS for cᵀ = bᵀ·aᵀ, since it sees each matrix transposed.
func (s *script) multiply(p product) {
	m, n, k, count := s.toInt32(p.M), s.toInt32(p.N), s.toInt32(p.K), s.toInt32(max(p.count, 1))
	sizeA, sizeB, sizeC := p.M*p.K, p.K*p.N, p.M*p.N
	a, b, c := p.a.slice(0, int(count)*sizeA), p.b.slice(0, int(count)*sizeB), p.c.slice(0, int(count)*sizeC)
	opA, rowA, opB, rowB := nvidia.Plain, k, nvidia.Plain, n
	if p.TransA {
		opA, rowA = nvidia.Transposed, m
	}
	if p.TransB {
		opB, rowB = nvidia.Transposed, k
	}
	var alpha, beta float32 = 1, 0
	if p.accumulate {
		beta = 1
	}
	s.calls = append(s.calls, func() error {
		if count == 1 {
			return s.blas.Check(s.blas.Sgemm(s.handle, opB, opA, n, m, k, &alpha, b.at, rowB, a.at, rowA, &beta, c.at, n), "multiplying")
		}
		return s.blas.Check(s.blas.SgemmBatched(s.handle, opB, opA, n, m, k, &alpha, b.at, rowB, int64(sizeB), a.at, rowA, int64(sizeA),
			&beta, c.at, n, int64(sizeC), count), "multiplying")
	})
}
