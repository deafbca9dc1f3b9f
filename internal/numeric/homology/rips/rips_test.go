package rips_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/numeric/homology/rips"
	"github.com/gengap/gengap/internal/parallel/progress"
)

// check demands exactly the given diagrams.
func check(t rapid.TB, d *mat.SymDense, threads int, want rips.Diagrams) {
	t.Helper()
	got, err := rips.Persistence(context.Background(), d, threads)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("diagrams differ (-want +got):\n%s", diff)
	}
}

func constant(n int, distance float64) *mat.SymDense {
	return matrix(n, func(_, _ int) float64 { return distance })
}

// ring is the cycle graph, at the distance along it.
func ring(n int) *mat.SymDense {
	return matrix(n, func(a, b int) float64 { return float64(min(a-b, n-a+b)) })
}

func bars(count int, birth, death float64) []rips.Bar {
	return slices.Repeat([]rips.Bar{{Birth: birth, Death: death}}, count)
}

func TestClosedForms(t *testing.T) {
	bipartite := matrix(60, func(a, b int) float64 { return float64(2 - (a+b)%2) })
	for name, c := range map[string]struct {
		distances *mat.SymDense
		want      rips.Diagrams
	}{
		"no point":    {constant(0, 1), rips.Diagrams{}},
		"one point":   {constant(1, 1), rips.Diagrams{}},
		"two points":  {constant(2, 0.1), rips.Diagrams{H0: bars(1, 0, 0.1)}},
		"all at once": {constant(300, 0), rips.Diagrams{}},
		"all equal":   {constant(300, math.MaxFloat64), rips.Diagrams{H0: bars(299, 0, math.MaxFloat64)}},
		// The cycle dies when three steps go round.
		"ring": {ring(601), rips.Diagrams{H0: bars(600, 0, 1), H1: bars(1, 1, 201)}},
		// A connected graph has edges − points + 1 cycles.
		"bipartite": {bipartite, rips.Diagrams{H0: bars(59, 0, 1), H1: bars(30*30-60+1, 1, 2)}},
	} {
		t.Run(name, func(t *testing.T) {
			for _, threads := range []int{-1, 0, 3, math.MaxInt} {
				check(t, c.distances, threads, c.want)
			}
		})
	}
}

// Renumbering the points changes the order of ties and every apex, but no bar.
func TestOrderOfPointsDoesNotMatter(t *testing.T) {
	for name, draw := range families {
		t.Run(name, func(t *testing.T) {
			r := rand.New(rand.NewPCG(3, 4))
			d, order := draw(r, 300), r.Perm(300)
			want, err := rips.Persistence(t.Context(), d, 1)
			if err != nil {
				t.Fatal(err)
			}
			check(t, matrix(300, func(a, b int) float64 { return d.At(order[a], order[b]) }), 4, want)
		})
	}
}

func TestReadsOnlyAboveTheDiagonalOfASlice(t *testing.T) {
	whole := cloud(30, 3, rand.New(rand.NewPCG(5, 6)).NormFloat64)
	for a := range 30 {
		for b := range a + 1 {
			whole.RawSymmetric().Data[a*30+b] = math.NaN()
		}
	}
	part := whole.SliceSym(4, 27).(*mat.SymDense)
	check(t, part, 2, bruteForce(part))
}

func TestBadInput(t *testing.T) {
	spoilt := func(distance float64) *mat.SymDense {
		d := ring(5)
		d.SetSym(3, 4, distance)
		return d
	}
	var huge mat.SymDense
	huge.SetRawSymmetric(blas64.Symmetric{N: 40000, Uplo: blas.Upper})
	for cause, d := range map[string]*mat.SymDense{
		"points 3 and 4 is NaN":    spoilt(math.NaN()),
		"points 3 and 4 is +Inf":   spoilt(math.Inf(1)),
		"points 3 and 4 is -1e-09": spoilt(-1e-9),
		"got 40000":                &huge,
		"got nil":                  nil,
	} {
		if _, err := rips.Persistence(t.Context(), d, 1); !errors.Is(err, fault.ErrInput) || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want an input error with %q", err, cause)
		}
	}
}

func TestProgressRisesToTheEnd(t *testing.T) {
	var shares []float64
	ctx := progress.With(t.Context(), func(done, total int) { shares = append(shares, float64(done)/float64(total)) })
	if _, err := rips.Persistence(ctx, ring(600), 2); err != nil {
		t.Fatal(err)
	}
	if len(shares) < 3 || !slices.IsSorted(shares) || shares[len(shares)-1] != 1 {
		t.Errorf("progress was %v", shares)
	}
}

func TestCancelling(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	reports := 0
	ctx = progress.With(ctx, func(_, _ int) { reports++; cancel() })
	for _, when := range []string{"midway", "beforehand"} {
		got, err := rips.Persistence(ctx, ring(600), 2)
		if !errors.Is(err, context.Canceled) || got.H0 != nil || reports != 1 {
			t.Errorf("cancelled %s: error %v, %d bars, %d reports", when, err, len(got.H0), reports)
		}
	}
}

func TestWorkspaceRisesWithoutOverflow(t *testing.T) {
	previous := int64(0)
	for _, points := range []int{0, 100, 3000, 100_000, math.MaxInt} {
		bytes := rips.Workspace(points)
		if bytes <= previous {
			t.Errorf("%d points need %d bytes, and fewer need %d", points, bytes, previous)
		}
		previous = bytes
	}
}
