package cli

import (
	"fmt"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gengap/gengap/internal/engine/doctor"
)

func (a *app) doctor() *cobra.Command {
	return &cobra.Command{
		Use: "doctor", Args: arguments, ValidArgsFunction: cobra.NoFileCompletions,
		Short: "Show the CPU, libraries and GPUs, and check each GPU against the CPU",
		Long: "Shows the CPU's features, NVIDIA's libraries and the GPUs. On each GPU it runs every op, " +
			"and prints how far the result differs from the CPU's and how long each takes. " +
			"It fails only if a GPU cannot be used, or gives wrong results.",
		Example: `gengap doctor
CUDA_VISIBLE_DEVICES=1 gengap doctor --json`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			report, err := doctor.Examine(cmd.Context(), min(runtime.GOMAXPROCS(0), 8))
			if a.json {
				a.printJSON(report)
			} else {
				writeReport(a.out, report, err == nil)
			}
			return err
		},
	}
}

func writeReport(out *console, r doctor.Report, sound bool) {
	found := []definition{
		{"platform", r.Platform},
		{"CPU", fmt.Sprintf("%s, with the %s kernels (of %s)", counted(r.CPUs, "core"), r.Kernels, strings.Trim(fmt.Sprint(r.Supported), "[]"))},
	}
	for _, l := range r.Libraries {
		switch {
		case l.Path == "":
			found = append(found, definition{l.Name, "none that can be used"})
		case l.Version == "":
			found = append(found, definition{l.Name, l.Path})
		default:
			found = append(found, definition{l.Name, l.Path + ", for CUDA " + l.Version})
		}
	}
	out.definitions(found)
	for i, gpu := range r.GPUs {
		out.heading(fmt.Sprintf("GPU %d: %s, %.0f GB, compute capability %s", i, gpu.Name, float64(gpu.Memory)/1e9, gpu.Capability))
		writeChecks(out, gpu.Checks)
	}
	switch {
	case r.NoGPU != "":
		out.line("")
		out.paragraph("", "Training runs on the CPU, as "+r.NoGPU+".")
	case sound:
		out.line("")
		out.paragraph("", fmt.Sprintf("Every op agrees with the CPU to within %.0e. Train with --device cuda.", doctor.Tolerance))
	}
}

func writeChecks(out *console, checks []doctor.Check) {
	for i, c := range checks {
		if i == 0 {
			out.line(fmt.Sprintf("  %-28s %10s %9s %9s", "op", "difference", "CPU, µs", "GPU, µs"))
		}
		line := fmt.Sprintf("  %-28s %10.1e %9.0f %9.0f", c.Op, c.Difference, 1e6*c.CPU, 1e6*c.GPU)
		if !c.Passed() {
			line += "  wrong"
		}
		out.line(line)
	}
}
