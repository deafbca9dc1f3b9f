package main

import (
	"testing"

	"github.com/gengap/gengap/examples/internal/lessontest"
	"github.com/gengap/gengap/internal/testutil"
)

func TestLossAndNormPeakWhereInterpolationBegins(t *testing.T) {
	r, _ := lessontest.Run(t, run)
	last := len(sizes) - 1
	for seed, limit := range r.kernelNorm {
		for i, size := range sizes {
			// The features are nested, so more of them never fit worse.
			switch loss := r.trainLoss.Y[i][seed]; {
			case size >= 1 && !(loss <= 1e-12), size < 1 && !(loss >= max(1e-5, r.trainLoss.Y[i+1][seed])):
				t.Errorf("seed %d: the training loss at %v features a row is %v", seed, size, loss)
			}
		}
		loss, norm := r.testLoss.Y, r.norm.Y
		if peak := loss[threshold][seed]; !(peak >= 3*loss[quarter][seed] && loss[last][seed] <= 0.7*loss[quarter][seed]) {
			t.Errorf("seed %d: the test loss goes from %v by %v to %v", seed, loss[quarter][seed], peak, loss[last][seed])
		}
		if !(norm[threshold][seed] >= 3*limit) || !testutil.Near(norm[last][seed]/limit, 1, 0.15) {
			t.Errorf("seed %d: the norm goes from %v to %v, and the kernel's is %v", seed, norm[threshold][seed], norm[last][seed], limit)
		}
	}
}
