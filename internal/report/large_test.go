package report

import (
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"strconv"
	"testing"

	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/study"
)

const largestPage = 5_000_000

// spikes are the steps of longRun whose loss is a hundred times any other.
var spikes = []int{250_001, 654_321}

// longRun has a million steps, and every 450 of them an evaluation and 50 keys.
func longRun(tb testing.TB) string {
	m, source := &madeRun{losses: make([]float32, 1_000_000)}, rand.New(rand.NewPCG(1, 2))
	for i := range m.losses {
		m.losses[i] = 0.1 + 0.9*source.Float32()
		if step := i + 1; step%450 == 0 || step == len(m.losses) {
			m.evaluated(step, 0.1+0.1*source.Float64(), 0.2+0.1*source.Float64())
			for k := range 50 {
				m.put(step, measures.Value{Key: fmt.Sprintf("measure%d/part%d", k/5, k%5), Number: source.NormFloat64()})
			}
		}
	}
	for _, step := range spikes {
		m.losses[step-1] = 100
	}
	return m.write(tb, tb.TempDir())
}

// wideSweep has 1000 runs with some long keys, of which a tenth of the values are undefined.
func wideSweep(tb testing.TB, keys int) string {
	points, source := make([]madePoint, 1000), rand.New(rand.NewPCG(3, 4))
	for i := range points {
		gap := float64(i%10)/100 + 0.1*source.Float64()
		run := shortRun().evaluated(10, 0.1*source.Float64(), 0.1+gap)
		for k := range keys {
			v := measures.Value{Key: fmt.Sprintf("jiang/log_sum_over_margin_%d", k), Number: gap + float64(k)*source.NormFloat64()/100}
			if source.IntN(10) == 0 {
				v.Undefined = fmt.Sprintf("the margin at the 10th percentile is %.3f, and not positive", -source.Float64())
			}
			run.put(10, v)
		}
		points[i] = madePoint{run: run, settings: map[string]string{
			"lr": fmt.Sprint(math.Exp2(float64(-i % 10))), "batch": fmt.Sprint(8 << (i / 10 % 5)), "dropout": fmt.Sprint(float64(i/50%4) / 8), "seed": fmt.Sprint(i / 200),
		}}
	}
	return makeSweep(tb, gridColumns, points)
}

// cornersOf follows a path of relative straight strokes.
func cornersOf(path string) (xs, ys []float64) {
	var at [2]float64
	verb, axis := "m", 0
	for _, token := range regexp.MustCompile(`[a-z]|-?\d*\.?\d+`).FindAllString(path, -1) {
		step, err := strconv.ParseFloat(token, 64)
		switch {
		case err != nil:
			verb = token
			continue
		case verb == "h":
			at[0] += step
		case verb == "v":
			at[1] += step
		default:
			at[axis], axis = at[axis]+step, 1-axis
		}
		if axis == 0 {
			xs, ys = append(xs, at[0]), append(ys, at[1])
		}
	}
	return xs, ys
}

func TestAMillionStepsMakeASmallPageWithTheirSpikes(t *testing.T) {
	testutil.SkipIfShort(t)
	page := runPage(t, longRun(t))
	if len(page) > largestPage {
		t.Errorf("the page has %d bytes", len(page))
	}
	wantShown(t, page, "measure9/part4 through time", "!Not drawn")
	xs, ys := cornersOf(regexp.MustCompile(`f-faint f-muted" d="([^"]{100,})"`).FindStringSubmatch(page)[1])
	var found []float64
	for i, y := range ys {
		if y < ys[0]-100 { // two of the three decades that 220 pixels show
			found = append(found, 1e6*(xs[i]-xs[0])/(xs[len(xs)-1]-xs[0]))
		}
	}
	if len(found) != 2 || !testutil.Near(found[0], float64(spikes[0]), 3000) || !testutil.Near(found[1], float64(spikes[1]), 3000) {
		t.Errorf("the spikes are drawn at steps %.0f, want %d", found, spikes)
	}
}

func TestAThousandRunsMakeASmallPage(t *testing.T) {
	testutil.SkipIfShort(t)
	// To be quick, few keys are ranked. The page measures its own tables, and the benchmark checks the size with all.
	page := sweepHTML(t, wideSweep(t, 300), SweepOptions{Analysis: study.Options{Keys: []string{"*_1", "*_2", "*_3"}}})
	if len(page) > largestPage {
		t.Errorf("the page has %d bytes", len(page))
	}
	wantShown(t, page, "1,000 of 1,000", "resamples and not 1000", "jiang/log_sum_over_margin_299", "values rounded to", "!none for the last")
}

func benchmarkPage(b *testing.B, write func() string) {
	size := 0
	for b.Loop() {
		size = len(write())
	}
	if b.ReportMetric(float64(size)/1e6, "MB"); size > largestPage {
		b.Errorf("the page has %d bytes", size)
	}
}

func BenchmarkMillionSteps(b *testing.B) {
	dir := longRun(b)
	benchmarkPage(b, func() string { return runPage(b, dir) })
}

func BenchmarkThousandRuns(b *testing.B) {
	dir := wideSweep(b, 300)
	benchmarkPage(b, func() string { return sweepHTML(b, dir, SweepOptions{}) })
}
