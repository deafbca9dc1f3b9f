package main

import (
	"slices"
	"testing"
)

func TestOnlyTrialsNearTheBestOfTheirKindGoOn(t *testing.T) {
	best, near, slow := order{Threads: 2, Setting: "channels last"}, order{Threads: 2, Setting: "default"}, order{Threads: 1, Setting: "default"}
	compiled := order{Threads: 2, Setting: "compiled"}
	got := contenders(map[order]float64{best: 10, near: 12, slow: 13, compiled: 30})
	if want := []order{best, compiled, near}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
