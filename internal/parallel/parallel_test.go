package parallel

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/gengap/gengap/internal/testutil/property"
)

func TestPoolRunsEachPartOnce(t *testing.T) {
	for _, threads := range []int{1, 2, 5} {
		pool := NewPool(threads)
		counts := make([]int, threads)
		for range 2000 {
			pool.Run(func(part, _ int) { counts[part]++ })
		}
		pool.Close()
		if want := slices.Repeat([]int{2000}, threads); !slices.Equal(counts, want) {
			t.Errorf("parts ran %v times", counts)
		}
	}
}

func TestSharesTileTheRange(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		n, unit := rapid.IntRange(0, 300).Draw(t, "n"), rapid.IntRange(1, 20).Draw(t, "unit")
		parts, end := rapid.IntRange(1, 9).Draw(t, "parts"), 0
		for part := range parts {
			from, to := Share(n, unit, part, parts)
			if from != end || to < from || (to%unit != 0 && to != n) {
				t.Fatalf("part %d is [%d, %d) after %d", part, from, to, end)
			}
			end = to
		}
		if end != n {
			t.Fatalf("the shares end at %d", end)
		}
	})
}

func TestForStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	done := 0
	err := For(ctx, 1, 10, func(_, i int) {
		if done++; i == 3 {
			cancel()
		}
	})
	if done != 4 || !errors.Is(err, context.Canceled) {
		t.Errorf("did %d items, error %v", done, err)
	}
}

func TestPoolWaitsForSleepers(t *testing.T) {
	pool := NewPool(3)
	defer pool.Close()
	var counts [3]int
	for round := range 30 {
		pool.Run(func(part, _ int) {
			time.Sleep(time.Duration((part+round)%3) * time.Millisecond)
			counts[part]++
		})
		if counts != [3]int{round + 1, round + 1, round + 1} {
			t.Fatalf("after round %d the parts had run %v times", round, counts)
		}
	}
}

func TestForPanicsOnTheCaller(t *testing.T) {
	defer func() {
		if cause := recover(); cause != "broken" {
			t.Errorf("recovered %v", cause)
		}
	}()
	_ = For(t.Context(), 3, 9, func(int, int) { panic("broken") })
}

func TestAPoolPanicsOnTheCallerAndGoesOn(t *testing.T) {
	pool := NewPool(2)
	defer pool.Close()
	run := func(broken int) (cause any) {
		defer func() { cause = recover() }()
		begun := make(chan struct{})
		pool.Run(func(part, _ int) {
			if part == 0 {
				<-begun // so that the worker has part 1
			} else {
				close(begun)
			}
			if part == broken {
				panic(part)
			}
		})
		return nil
	}
	if got := [...]any{run(1), run(0), run(-1)}; got != [...]any{1, 0, nil} {
		t.Errorf("got %v", got)
	}
}
