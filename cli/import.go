package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/fault/limit"
	"github.com/gengap/gengap/internal/format/onnx"
	textformat "github.com/gengap/gengap/internal/format/text"
	"github.com/gengap/gengap/internal/settings"
)

// rowFlags choose among the rows of a source.
var rowFlags = []string{"test-data", "target", "task", "target-unit", "shape", "axes", "tokens", "binary", "train-rows", "test-rows", "test-share", "data-seed", "data-version"}

func (a *app) importCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "import", Args: arguments, ValidArgsFunction: cobra.NoFileCompletions,
		Short: "Import a network trained in PyTorch, as a finished run",
		Long: "Turns weights trained in PyTorch into a finished run, to measure or export. Tensors are matched to the model by " +
			"shape and order, and a note says how. The data is not standardised: images lie in [0, 1], as after ToTensor. " +
			"--data also takes a .safetensors file with train_x, train_y, test_x and test_y.",
		Example: `gengap import --model mlp:256 --weights mlp.pt --data mnist --out runs/mlp
gengap import --weights net.onnx --data cifar10
gengap import --model mlp:256 --weights final.pt --init start.pt --checkpoints 'epoch-*.pt' --data mnist
gengap import --model cnn:32,64/128 --batch-norm --weights cnn.safetensors --data mnist --mean 0.1307 --deviation 0.3081
gengap import --model mlp:64,64 --weights net.safetensors --data rows.safetensors --order stem,middle,head
gengap import --model mlp:16 --weights iris.safetensors --data iris.csv --trained-on rows.txt --standardise`,
	}
	own := addFlags(cmd,
		settings.Flag{Name: "weights", Arg: "FILE", Files: true, Help: "the network's state_dict, in a .safetensors file or one of torch.save (.pt, .pth, .th); or an .onnx file, which needs no --model"},
		settings.Flag{Name: "init", Arg: "FILE", Files: true, Help: "such a file of the weights that its training started from"},
		settings.Flag{Name: "checkpoints", Arg: "FILES", Files: true, Help: "such files from its training, as its trajectory: " +
			"a folder, or a pattern in quotes such as 'epoch-*.pt'"},
		settings.Flag{Name: "order", Arg: "A,B", Help: "the file's layers in the order in which they are applied, if the file leaves it open"},
		settings.Flag{Name: "trained-on", Arg: "ROWS", Files: true, Help: "the rows that it was trained on, counted from 0: " +
			"numbers and ranges such as 0-1499, or a file of them"},
		settings.Flag{Name: "mean", Arg: "X,…", Help: "subtract this from the inputs, as in torchvision's Normalize: one number, or one for each channel"},
		settings.Flag{Name: "deviation", Arg: "X,…", Help: "then divide the inputs by this standard deviation"},
		settings.Flag{Name: "standardise", Help: "standardise the inputs by the training rows, as 'gengap train' does"},
	)
	flags := a.pick(slices.Concat(rowFlags, []string{
		"data", "model", "activation", "batch-norm", "no-bias", "dropout", "loss", "test-views", "also-test", "out", "threads", "device",
	})...)
	flags = append(flags, settings.TableFlags()...)
	for i, f := range flags {
		if f.Name == "data" || f.Name == "model" {
			flags[i].Default = ""
		}
	}
	common := addFlags(cmd, flags...)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		all := maps.Clone(common)
		maps.Copy(all, own)
		for _, name := range []string{"model", "weights", "data"} {
			if lastText(all, name) == "" && (name != "model" || !onnx.Is(lastText(all, "weights"))) {
				return fault.Inputf("--%s is missing; an import needs --model, --weights and --data, or an .onnx file as --weights and no --model", name)
			}
		}
		return a.importRun(cmd.Context(), own, common)
	}
	return cmd
}

func lastText(values settings.Values, name string) string {
	return strings.Join(values[name].Texts, "")
}

func (a *app) importRun(ctx context.Context, own, common settings.Values) error {
	asked, err := settings.Parse(common, a.extras)
	if err != nil {
		return err
	}
	trained, standardise, err := trainedFrom(own)
	if err != nil {
		return err
	}
	c := asked.Config
	if onnx.Is(trained.Weights) && !slices.ContainsFunc([]string{"model", "activation", "batch-norm", "no-bias", "dropout"}, asked.Has) {
		c.Model = nil // in place of the default
	}
	c.Dir = cmp.Or(c.Dir, freshFolder(time.Now()))
	var notes []string
	if isTensorFile(asked.Source) {
		trained.DataFile = asked.Source
		if standardise || slices.ContainsFunc(rowFlags, asked.Has) {
			return fault.Inputf("the rows of %s are taken as they are, without --standardise or --%s", asked.Source, strings.Join(rowFlags, ", --"))
		}
	} else {
		asked.Data.Unscaled = !standardise
		if !standardise || asked.Data.Version == 1 {
			asked.Data.TargetUnit = cmp.Or(asked.Data.TargetUnit, 1)
		}
		if c.Data, err = a.progress.loader().Load(ctx, asked.Source, asked.Data); err != nil {
			return err
		}
		switch seeded, listed := asked.Has("data-seed") || asked.Has("test-share"), len(trained.TrainedOn) > 0; {
		case seeded && listed:
			return fault.Inputf("give either --trained-on, or --data-seed and --test-share")
		case !seeded && !listed && !c.Data.HasOwnTestRows():
			return fault.Inputf("%s has no test rows of its own. Say which rows the network was trained on with --trained-on, "+
				"or if that was gengap's own split, give its --data-seed (0 unless one was chosen)", c.Data.Name())
		}
		notes = importNotes(c.Data, trained)
	}
	a.note(notes...)
	res, err := gengap.Import(ctx, c, trained)
	if err == nil {
		a.show(res, nil, notes, nil)
	}
	return err
}

// importNotes returns a set's notes, and advice on which flags normalise the inputs.
func importNotes(set *data.Set, t gengap.Trained) []string {
	// The import itself says how it takes the targets.
	notes := slices.DeleteFunc(set.Notes(), func(note string) bool { return strings.HasPrefix(note, "The targets are standardised") })
	if len(t.TrainedOn) > 0 {
		notes = slices.DeleteFunc(notes, func(note string) bool { return strings.Contains(note, "no test rows of its own") })
	}
	if !set.Recipe().Options.Unscaled || len(t.Mean)+len(t.Deviation) > 0 {
		return notes
	}
	if onnx.Is(t.Weights) {
		return append(notes, "If the inputs were normalised before the file's network got them, give --mean and --deviation; if as gengap does, --standardise.")
	}
	return append(notes, "If the network was trained on normalised inputs, give --mean and --deviation; if on gengap's own, --standardise.")
}

func trainedFrom(own settings.Values) (t gengap.Trained, standardise bool, err error) {
	t.Weights, t.Init = lastText(own, "weights"), lastText(own, "init")
	if t.Init == "" && len(own["init"].Texts) > 0 {
		return t, false, fault.Inputf("--init is empty")
	}
	for _, pattern := range own["checkpoints"].Texts {
		if t.Checkpoints, err = checkpointFiles(pattern, t.Weights, t.Init); err != nil {
			return t, false, err
		}
	}
	for _, text := range own["order"].Texts {
		t.Order = strings.Split(text, ",")
	}
	for _, text := range own["trained-on"].Texts {
		if t.TrainedOn, err = rowNumbers(text); err != nil {
			return t, false, fault.Inputf("--trained-on: %w", err)
		}
		if namesFile(text) {
			t.Files = append(t.Files, text)
		}
	}
	if t.Mean, err = numberList(own, "mean"); err != nil {
		return t, false, err
	}
	if t.Deviation, err = numberList(own, "deviation"); err != nil {
		return t, false, err
	}
	if standardise, err = strconv.ParseBool(cmp.Or(lastText(own, "standardise"), "false")); err != nil {
		return t, false, fault.Inputf("--standardise takes no value")
	}
	if standardise && len(t.Mean)+len(t.Deviation) > 0 {
		return t, false, fault.Inputf("give either --standardise, or --mean and --deviation")
	}
	return t, standardise, nil
}

func numberList(own settings.Values, name string) (numbers []float64, err error) {
	list := items(lastText(own, name))
	if len(list) == 0 && len(own[name].Texts) > 0 {
		return nil, fault.Inputf("--%s is empty", name)
	}
	for _, item := range list {
		x, err := strconv.ParseFloat(item, 64)
		if err != nil {
			return nil, fault.Inputf("--%s: %q is not a number", name, item)
		}
		numbers = append(numbers, x)
	}
	return numbers, nil
}

// items splits a list as it is typed, or as Python prints it.
func items(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(",;[]()'\"", r) })
}

// mostRows keeps a mistyped range from filling the memory.
const mostRows = 1 << 25

func namesFile(rows string) bool { return strings.Trim(rows, "0123456789-,[] ") != "" }

// rowNumbers reads numbers and ranges, from the text itself or from the file that it names.
func rowNumbers(text string) (rows []int, err error) {
	if namesFile(text) {
		content, err := limit.Page.ReadFile(text)
		if err != nil {
			return nil, err
		}
		if text, err = textformat.Decode(string(content), textformat.UTF8); err != nil {
			return nil, err
		}
	}
	for _, item := range items(text) {
		from, to, isRange := strings.Cut(item, "-")
		if !isRange {
			to = from
		}
		first, err1 := strconv.ParseFloat(from, 64) // numpy.savetxt writes 1.2e+01
		last, err2 := strconv.ParseFloat(to, 64)
		if err1 != nil || err2 != nil || first != math.Trunc(first) || last != math.Trunc(last) ||
			first > last || last+float64(len(rows)) > mostRows {
			return nil, fmt.Errorf("%.40q is neither a row's number nor a range of them", item)
		}
		for row := int(first); row <= int(last); row++ {
			rows = append(rows, row)
		}
	}
	if len(rows) == 0 {
		return nil, errors.New("it lists no rows")
	}
	return rows, nil
}

func isTensorFile(path string) bool { return strings.EqualFold(filepath.Ext(path), ".safetensors") }
