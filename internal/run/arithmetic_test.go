package run_test

import (
	"crypto/sha256"
	"fmt"
	"runtime"
	"testing"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/run/store"
	"github.com/gengap/gengap/measures/trajectory"
	"github.com/gengap/gengap/models"
)

// The digests are of the weights that AVX2 and AVX-512 give.
func TestTheBitsChangeOnlyWithTheVersionOfTheArithmetic(t *testing.T) {
	if runtime.GOARCH != "amd64" || kernel.Active() == kernel.Portable {
		t.Skip("this processor rounds in another way")
	}
	digests := map[int]string{2: "f154754ff14f75d3"}
	digest := sha256.New()
	convolutional := small()
	convolutional.Model = models.Model{Family: "resnet", Channels: []int{4, 8}}.With(models.Options{BatchNorm: true})
	wide := small()
	wide.Model = models.CNN([]int{16, 16}) // Its second layer is by Winograd's algorithm.
	for _, c := range []gengap.Config{small(), plain(), convolutional, wide} {
		c.LastBatch = gengap.KeepLastBatch
		digest.Write(fmt.Append(nil, bitsOf(t, train(t, c))))
	}
	if got := fmt.Sprintf("%.8x", digest.Sum(nil)); got != digests[store.Arithmetic] {
		t.Errorf("training gives other bits, with the digest %s: raise store.Arithmetic, and list the digest under it", got)
	}
}

func TestARunOfAnotherArithmeticIsReplayedOnlyIfItsBitsAreTheSame(t *testing.T) {
	if kernel.Active() == kernel.Portable {
		t.Skip("this processor has one way of rounding")
	}
	dimension := trajectory.PHDim{Window: 40}
	alike, replayed, kept := inFolder(t, small()), inFolder(t, small()), inFolder(t, small())
	kept.KeepTrajectory = true
	wantAlike := defined(t, train(t, small(), hooks.Measure(hooks.AtEnd(), dimension)), "ph_dim/euclidean")
	train(t, alike)
	restore := kernel.Use(kernel.Portable)
	train(t, replayed)
	want := defined(t, train(t, kept, hooks.Measure(hooks.AtEnd(), dimension)), "ph_dim/euclidean")
	restore()
	for _, f := range []store.Folder{store.Folder(alike.Dir), store.Folder(replayed.Dir), store.Folder(kept.Dir)} {
		header := must(f.Header())
		header.Arithmetic = store.Arithmetic + 1
		check(t, f.WriteHeader(header))
	}

	res := must(gengap.Open(t.Context(), replayed.Dir))
	_, err := res.Measure(t.Context(), dimension)
	wantError(t, err, nil, fmt.Sprintf("version %d of the arithmetic", store.Arithmetic+1))
	defined(t, res, "test_error")
	same(t, "by replay", must(must(gengap.Open(t.Context(), alike.Dir)).Measure(t.Context(), dimension))[0].Number, wantAlike)
	defer kernel.Use(kernel.Portable)() // The distances round differently too.
	same(t, "from stored iterates", must(must(gengap.Open(t.Context(), kept.Dir)).Measure(t.Context(), dimension))[0].Number, want)
}
