package classical_test

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/models/classical"
)

func fromRows(rows [][]float64) *mat.Dense {
	return mat.NewDense(len(rows), len(rows[0]), slices.Concat(rows...))
}

func TestAgreesWithScikitLearn(t *testing.T) {
	var problems []struct {
		Name          string
		X, Y, Queries [][]float64
		Fits          []struct {
			Learner            string
			Ridge, Power, Norm float64
			Intercept          bool
			Support            []int
			Outputs            [][]float64
		}
	}
	if err := json.Unmarshal(must(os.ReadFile("testdata/peer.json")), &problems); err != nil || len(problems) == 0 {
		t.Fatalf("%d problems were read: %v", len(problems), err)
	}
	kernels := map[string]classical.Kernel{
		"gaussian":  classical.Gaussian{Bandwidth: 2},
		"laplacian": classical.Laplacian{Bandwidth: 2},
		"manhattan": classical.Laplacian{Bandwidth: 2, Manhattan: true},
	}
	for _, p := range problems {
		for i, want := range p.Fits {
			t.Run(fmt.Sprint(p.Name, "/", want.Learner, i), func(t *testing.T) {
				x, y, o, tolerance := fromRows(p.X), fromRows(p.Y), classical.Options{Intercept: want.Intercept}, 1e-10
				var fit classical.Predictor
				switch want.Learner {
				case "linear":
					fit = must(classical.Ridge(x, y, want.Ridge, o))
				case "neighbours":
					fit = must(classical.Neighbours(x, y, 5, want.Power))
				case "svm":
					svm := must(classical.SVM(x, y, o))
					if fit = svm; !slices.Equal(svm.Support, want.Support) {
						t.Errorf("the support is %v, want %v", svm.Support, want.Support)
					}
					if want.Intercept {
						tolerance = 1e-4 // libsvm keeps its Gram matrix in float32
					}
				default:
					fit = must(classical.KernelRidge(x, y, want.Ridge, kernels[want.Learner]))
				}
				same(t, "the outputs", must(fit.Predict(fromRows(p.Queries))), fromRows(want.Outputs), tolerance)
				if normed, ok := fit.(interface{ Norm() float64 }); ok {
					testutil.WantNear(t, "the norm", normed.Norm(), want.Norm, tolerance*want.Norm)
				}
			})
		}
	}
}
