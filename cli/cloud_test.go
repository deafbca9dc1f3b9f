package cli

import (
	"context"
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/gengap/gengap/internal/testutil"
	"github.com/gengap/gengap/measures"
	"github.com/gengap/gengap/measures/trajectory"
)

// far is a user's own measure of a cloud: the distance between its first two points.
type far struct{ probe }

func (far) Name() string { return "far" }

func (far) OfCloud(_ context.Context, c trajectory.Cloud) ([]measures.Value, error) {
	return []measures.Value{{Key: "far", Number: c.Distances.At(0, 1)}, {Key: "far/seed", Number: float64(c.Seed)}, {Key: "far/bad", Number: math.NaN()}}, nil
}

const rectangle = "x,y\n0,0\n3,0\n3,4\n0,4\n0,0\n"

func wantValues(t *testing.T, got keyed, want map[string]float64) {
	t.Helper()
	for key, number := range want {
		if got.Values[key] == nil || *got.Values[key] != number {
			t.Errorf("%s is not %v in %+v", key, number, got)
		}
	}
}

func TestACloudAndItsDistances(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "points.csv", rectangle)
	write(t, "matrix.csv", "0,3,5,4,0\n3,0,4,5,3\n5,4,0,3,5\n4,5,3,0,4\n0,3,5,4,0\n")
	for file, metric := range map[string]string{"points.csv": "/euclidean", "matrix.csv --distances": ""} {
		line := "cloud " + file + " --measure all --measure lifetime_sum:alpha=2,as=squares --seed 7 --json"
		got := decode[cloudOutcome](t, succeed(t, line, Measure(far{}, "")))
		wantValues(t, got.keyed, map[string]float64{
			"lifetime_sum" + metric: 10, "squares" + metric: 34, "persistence" + metric + "/h1_life_mean": 1, "far" + metric: 3, "far" + metric + "/seed": 7,
		})
		if diff := cmp.Diff(map[string][][2]float64{"h0": {{0, 3}, {0, 3}, {0, 4}}, "h1": {{4, 5}}}, got.Diagrams); diff != "" {
			t.Error(diff)
		}
		if got.Undefined["box_dim"+metric] == "" || got.Undefined["far"+metric+"/bad"] == "" || got.Points != 5 {
			t.Errorf("got %+v", got)
		}
	}
	wantText(t, succeed(t, "cloud points.csv").stdout, "5 points of 2 coordinates", "ph_dim/euclidean", "h1_bars 1")
	write(t, "one.csv", "1.5,2.5\n")
	wantText(t, succeed(t, "cloud one.csv --json").stdout, `"ph_dim/euclidean": null`, `"h0": []`)
}

func TestWrongCallsOfCloud(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "p.csv", rectangle)
	for flags, want := range map[string]string{
		"--measure persistencee":                    `did you mean "persistence"`,
		"--measure neural_persistence":              "it needs a network",
		"--measure ph_dim@5":                        "@WHEN is for 'gengap train'",
		"--measure ph_dim:window=5":                 "mean nothing for a cloud",
		"--measure ph_dim --measure ph_dim:alpha=2": "as=NAME",
		"--distances":                               "p.csv: a matrix of distances must be square",
		"--header=maybe":                            "true or false",
		"--threads 0":                               "--threads",
	} {
		wantText(t, call(t.Context(), "cloud p.csv "+flags).must(t, statusBadInput).stderr, want)
	}
	call(t.Context(), "cloud absent.csv").wantFailure(t, statusBadInput, "absent.csv")
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	call(ctx, "cloud p.csv").wantFailure(t, statusInterrupted, "interrupted")
}

func TestAnExportedTrajectoryHasTheRunsTree(t *testing.T) {
	t.Chdir(t.TempDir())
	run := decode[outcome](t, succeed(t, "train --model mlp:8 --steps 40 --measure lifetime_sum:window=30 --out run --json"))
	succeed(t, "export run trajectory t.npy")
	again := decode[cloudOutcome](t, succeed(t, "cloud t.npy --measure lifetime_sum --json"))
	if a, b := *run.Values["lifetime_sum/euclidean"], *again.Values["lifetime_sum/euclidean"]; !testutil.NearRelative(a, b, 1e-5) {
		t.Errorf("the run has %v, and its export %v", a, b)
	}
}

func TestALongMeasureShowsItsShareDone(t *testing.T) {
	var screen strings.Builder
	p := &progress{console: &console{w: &screen, terminal: true, width: widest}}
	measures.ReportProgress(p.during(t.Context(), "measuring slowly"), 30, 40)
	wantText(t, screen.String(), "measuring slowly 75%")
}

func TestOneOrTwoPointsHaveNoDimension(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, points := range []string{"x,y\n0.5,1.5\n", "x,y\n0.5,1.5\n3.5,2.5\n"} {
		write(t, "points.csv", points)
		got := decode[keyed](t, succeed(t, "cloud points.csv --json --measure ph_dim --measure box_dim"))
		for _, key := range []string{"ph_dim/euclidean", "box_dim/euclidean"} {
			if value, given := got.Values[key]; !given || value != nil || got.Undefined[key] == "" {
				t.Errorf("%q: got %+v", points, got)
			}
		}
	}
}
