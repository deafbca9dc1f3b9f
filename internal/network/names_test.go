package network_test

import (
	"testing"

	"github.com/gengap/gengap/internal/network"
)

func TestAttentionsParametersHaveTheNamesOfOtherLayers(t *testing.T) {
	for name, want := range map[string][2]bool{
		"attn2": {true, true}, "attn": {true, true}, "bias": {true, true}, "attn.bias": {true, true},
		"attn.in_proj_bias": {true, false}, "attn2.out_proj": {false, true}, "attn1": {}, "weight": {},
	} {
		in, out := network.Entry{Name: "attn2.in_proj_bias"}, network.Entry{Name: "attn2.out_proj.bias"}
		if got := [2]bool{in.NamedBy(name), out.NamedBy(name)}; got != want {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}
