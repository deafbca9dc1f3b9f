package cli

import (
	"cmp"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/gengap/gengap/internal/engine/kernel"
	"github.com/gengap/gengap/internal/version"
)

// A build is the JSON of 'gengap version'. A run's folder records the last three as its platform.
type build struct {
	version.Source
	Go       string `json:"go"`
	Platform string `json:"platform"`
	Kernels  string `json:"kernels"`
}

func (a *app) version() *cobra.Command {
	return &cobra.Command{
		Use: "version", Args: arguments, ValidArgsFunction: cobra.NoFileCompletions,
		Short:   "Show the version, the commit, and the platform and kernels in use",
		Example: "gengap version --json",
		Run: func(*cobra.Command, []string) {
			b := build{version.Current(), runtime.Version(), runtime.GOOS + "/" + runtime.GOARCH, string(kernel.Active())}
			if a.json {
				a.printJSON(b)
				return
			}
			a.out.definitions([]definition{
				{"version", b.Version}, {"commit", cmp.Or(b.Commit, "not recorded")}, {"Go", b.Go}, {"platform", b.Platform}, {"kernels", b.Kernels},
			})
		},
	}
}
