package version

import (
	"runtime/debug"
	"testing"
)

func TestEachWayOfBuilding(t *testing.T) {
	const (
		commit = "0123456789abcdef0123456789abcdef01234567"
		pseudo = "v0.1.1-0.20260301142500-0123456789ab"
	)
	ours := func(version string) debug.Module { return debug.Module{Path: module, Version: version} }
	stamp, theirs := []debug.BuildSetting{{Key: "vcs.revision", Value: commit}}, debug.Module{Path: "example.org/lab", Version: "v9.0.0"}
	replaced := ours("v0.1.0")
	replaced.Replace = &debug.Module{Path: "../gengap"}
	for name, c := range map[string]struct {
		info debug.BuildInfo
		want Source
	}{
		"a clone at a tag":     {debug.BuildInfo{Main: ours("v0.1.0"), Settings: stamp}, Source{"v0.1.0", commit}},
		"a changed clone":      {debug.BuildInfo{Main: ours(pseudo + "+dirty"), Settings: stamp}, Source{pseudo + "+dirty", commit}},
		"files without git":    {debug.BuildInfo{Main: ours("")}, Source{"(devel)", ""}},
		"an installed tag":     {debug.BuildInfo{Main: ours("v0.1.0")}, Source{"v0.1.0", ""}},
		"an installed commit":  {debug.BuildInfo{Main: ours(pseudo)}, Source{pseudo, commit[:12]}},
		"a user's own program": {debug.BuildInfo{Main: theirs, Settings: stamp, Deps: []*debug.Module{new(ours("v0.1.0"))}}, Source{"v0.1.0", ""}},
		"a replaced module":    {debug.BuildInfo{Main: theirs, Deps: []*debug.Module{&replaced}}, Source{"(devel)", ""}},
		"no record":            {debug.BuildInfo{}, Source{"(unknown)", ""}},
	} {
		if got := Of(&c.info); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}
