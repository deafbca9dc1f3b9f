package testutil

import (
	"flag"
	"fmt"
	"testing"
)

func TestOnlyAShortRunLeavesCasesOut(t *testing.T) {
	short := flag.Lookup("test.short").Value
	defer func(before string) { _ = short.Set(before) }(short.String())
	for setting, want := range map[string]string{"false": "9 [1 2 3] map[a:1 b:2 c:3]", "true": "4 [1 3] map[a:1 c:3]"} {
		if err := short.Set(setting); err != nil {
			t.Fatal(err)
		}
		got := fmt.Sprint(Size(9, 4), Sample(2, []int{1, 2, 3}), SampleMap(2, map[string]int{"c": 3, "b": 2, "a": 1}))
		if got != want {
			t.Errorf("with -short=%s got %s, want %s", setting, got, want)
		}
	}
}
