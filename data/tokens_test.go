package data

import (
	"encoding/json"
	"testing"
)

func TestModularAdditionHasEveryPairOnce(t *testing.T) {
	s, err := Load(t.Context(), "modular:prime=7", Options{TestShare: 0.5})
	if err != nil {
		t.Fatal(err)
	}
	equal(t, []int{7, 7, 2}, []int{s.Tokens(), s.Classes(), s.Features()})
	seen := map[[2]float32]bool{}
	for _, rows := range []*Rows{s.Train(), s.Test()} {
		for i, x := range inputsOf(s, rows) {
			equal(t, int(x[0]+x[1])%7, rows.Label(i))
			seen[[2]float32(x)] = true
		}
	}
	equal(t, []int{49, 49}, []int{len(seen), s.Train().Len() + s.Test().Len()})

	for source, why := range map[string]string{
		"modular:prime=9": "give a prime", "modular:prime=-7": "give a prime", "modular:prime=1031": "from 2 to 1021", "modular:7": "its one option",
	} {
		_, err := Load(t.Context(), source, Options{})
		refused(t, err, why)
	}
}

func TestTokensAreNotStandardisedAndMustBeValid(t *testing.T) {
	const table = "a,b,label\n0,4,x\n1,3,y\n2,2,x\n3,1,y\n4,0,x\n"
	s, err := loadText(t, table, Options{Tokens: 5})
	if err != nil {
		t.Fatal(err)
	}
	for i, x := range inputsOf(s, s.Train()) {
		row := float32(s.Train().SourceRow(i))
		equal(t, []float32{row, 4 - row}, x)
	}
	for row, why := range map[string]string{
		"5,0,x": "row 6 has 5 as its input 1", "0,-1,x": "from 0 to 4", "0,1.5,x": "has 1.5", "0,,x": "row 6 lacks its input 2",
	} {
		_, err := loadText(t, table+row+"\n", Options{Tokens: 5})
		refused(t, err, why)
	}
	_, err = Digits().With(Options{Tokens: 17})
	refused(t, err, "was read as images")

	text, err := json.Marshal(s.Encoder())
	stored := new(Encoder)
	if err != nil || json.Unmarshal(text, stored) != nil || stored.Tokens() != 5 {
		t.Fatalf("the tokens are lost in %s: %v", text, err)
	}
	if _, err := stored.Numbers([]float64{4, 4}); err != nil {
		t.Error(err)
	}
	_, err = stored.Numbers([]float64{4, 4}, []float64{0, 5})
	refused(t, err, "row 2 has 5 as its input 2")
	_, err = stored.Rows(map[string]any{"a": 0.5, "b": 1})
	refused(t, err, "has 0.5")
}
