package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/format/tensorboard"
	"github.com/gengap/gengap/internal/report/export"
	"github.com/gengap/gengap/internal/settings"
	"github.com/gengap/gengap/measures"
)

// listKey is the annotation of a command whose help lists the exports.
const listKey = "exports"

func (a *app) export() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "export DIR WHAT FILE",
		Args:              func(cmd *cobra.Command, args []string) error { return arguments(cmd, withEventsFolder(args)) },
		ValidArgsFunction: completeArguments(completeFolder, complete(export.Names(), false), complete(nil, true)),
		Short:             "Write a run's model, weights, data, trajectory or metrics to a file",
		Long: "Writes part of a run to a file that 'gengap predict', PyTorch, NumPy or a spreadsheet can read. " +
			"For TensorBoard, FILE is a folder, by default DIR/tensorboard.",
		Example: `gengap export runs/first weights first.safetensors
gengap export runs/first model model.safetensors
gengap export runs/first weights early.safetensors --step 100
gengap export runs/first metrics first.csv
gengap export sweeps/first tensorboard
gengap export runs/first distances d.npy --metric loss --window 300 --rows 500`,
		Annotations: map[string]string{listKey: "WHAT"},
	}
	own := addFlags(cmd,
		settings.Flag{Name: "step", Arg: "N", Help: "export the network as it was after N updates, by replay if the run kept no checkpoint of that step (default the result's)"},
		settings.Flag{Name: "window", Arg: "N", Help: "for trajectory and distances: how many of the last iterates to write " +
			"(default the longest window measured, or else 1000)"},
		settings.Flag{Name: "metric", Arg: "NAME", Words: export.Metrics(), Help: "for distances: the metric, which is euclidean, loss or error (default euclidean)"},
		settings.Flag{Name: "rows", Arg: "N", Help: "for activations, tangent, and distances by loss or error: " +
			"how many training rows to use, or all (default 2000; 10 for tangent)"},
		settings.Flag{Name: "pick", Arg: "I,J", Help: "for activations and tangent: use these training rows, numbered from 0, in place of --rows"},
	)
	given := addFlags(cmd, a.reopenFlags()...)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		request, err := exportRequest(args[1], withEventsFolder(args)[2], own)
		if err != nil {
			return err
		}
		written, err := a.exportRun(cmd.Context(), args[0], request, given)
		if err == nil {
			a.showWritten(request, written)
		}
		return err
	}
	return cmd
}

// withEventsFolder supplies the default FILE for 'export DIR tensorboard', the only export that has one.
func withEventsFolder(args []string) []string {
	if len(args) == 2 && args[1] == export.TensorBoard {
		return []string{args[0], args[1], filepath.Join(args[0], tensorboard.Folder)}
	}
	return args
}

func exportRequest(what, path string, given settings.Values) (export.Request, error) {
	r := export.Request{What: what, Path: path}
	for _, text := range given["metric"].Texts {
		r.Metric = measures.Metric(text)
		if text == "" {
			return r, fault.Inputf("--metric is empty")
		}
	}
	for _, text := range given["rows"].Texts {
		if err := r.Rows.UnmarshalText([]byte(text)); err != nil {
			return r, fault.Inputf("--rows: %w", err)
		}
	}
	for _, text := range given["pick"].Texts {
		for item := range strings.SplitSeq(text, ",") {
			row, err := strconv.Atoi(item)
			if err != nil {
				return r, fault.Inputf("--pick: %q is not a row's number", item)
			}
			r.Pick = append(r.Pick, row)
		}
	}
	for _, text := range given["window"].Texts {
		if err := settings.Count(&r.Window, text); err != nil {
			return r, fault.Inputf("--window %s: %w", text, err)
		}
	}
	for _, text := range given["step"].Texts {
		step, err := strconv.Atoi(text)
		if err != nil || step < 0 {
			return r, fault.Inputf("--step %s: it must be a whole number, 0 or more", text)
		}
		r.Step = &step
	}
	return r, r.Check()
}

func (a *app) exportRun(ctx context.Context, dir string, request export.Request, given settings.Values) (export.Written, error) {
	if request.What == export.TensorBoard {
		if len(given) > 0 {
			return export.Written{}, fault.Inputf("--%s has no effect on the export %s", slices.Min(slices.Collect(maps.Keys(given))), request.What)
		}
		return export.Events(ctx, dir, request.Path)
	}
	s, err := a.reopen(ctx, dir, given)
	if err != nil {
		return export.Written{}, err
	}
	res, err := s.open(ctx)
	if err != nil {
		return export.Written{}, err
	}
	return export.Write(ctx, res, request)
}

func (a *app) showWritten(request export.Request, written export.Written) {
	a.note(written.Notes...)
	if a.json {
		a.printJSON(map[string]any{
			"what": request.What, "file": request.Path, "holds": written.Holds, "step": written.Step, "notes": append([]string{}, written.Notes...),
		})
		return
	}
	a.out.line(fmt.Sprintf("Wrote %s: %s.", request.Path, written.Holds))
}

func exportList() (list []definition) {
	for _, k := range export.Kinds() {
		list = append(list, definition{k.Name, k.Summary + " (" + cmp.Or(k.Suffix, "a folder") + ")"})
	}
	return list
}
