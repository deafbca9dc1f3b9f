package migrate

import (
	"slices"
	"testing"
)

func TestAStoredSweepKeepsTheRowsThatItsMeasuresRead(t *testing.T) {
	given := []string{"worst_gap", "noise_scale@epoch", "fisher_rao:as=f@10", "davies_bouldin:rows=all", "margin"}
	want := []string{"worst_gap:rows=2000", "noise_scale:rows=2000@epoch", "fisher_rao:rows=2000,as=f@10", "davies_bouldin:rows=all", "margin"}
	if got := SweepSettings(map[string][]string{"measure": given})["measure"]; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestAStoredRunKeepsTheRowsThatItsMeasuresRead(t *testing.T) {
	unsaid, said, other := tree{"@type": "norms.FisherRao"}, tree{"@type": "trajectory.WorstGap", "rows": 7}, tree{"@type": "norms.Margin"}
	Run{Settings: tree{}, Data: tree{}, Hooks: []any{tree{"measures": []any{tree{"inner": unsaid}, said, other}}}}.Upgrade()
	if unsaid["rows"] != 2000 || said["rows"] != 7 || other["rows"] != nil {
		t.Errorf("got %v, %v and %v", unsaid, said, other)
	}
}
