package cli

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/hooks"
	"github.com/gengap/gengap/internal/report/wording"
	"github.com/gengap/gengap/internal/run/store"
	"github.com/gengap/gengap/internal/settings"
)

func (a *app) train() *cobra.Command {
	cmd := &cobra.Command{
		Use: "train", Args: arguments, ValidArgsFunction: cobra.NoFileCompletions,
		Short: "Train a network, measure it, and keep the run in a folder",
		Long: "Trains a network, measures it, and keeps the run in a folder. With no flags it trains a small MLP on " +
			"the built-in digits, offline. Ctrl-C writes a checkpoint, from which 'gengap resume' carries on.",
		Example: `gengap train
gengap train --data iris.csv --target species --model mlp:32 --epochs 200
gengap train --data mnist --model cnn:32,64/128 --optim adam --measure neural_persistence@epoch
gengap train --label-noise 0.3 --until train_error=0 --then-steps 1000 --measure ph_dim
gengap train --validation 0.2 --patience 5
gengap train --config cifar10-quick
gengap train --config run.toml --seed 1 --out runs/second`,
	}
	flags := a.addRunFlags(cmd)
	printed := cmd.Flags().Bool("print", false, "print the file of the ready settings that --config names; without --config, list them")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *printed {
			return a.printConfig(flags)
		}
		values, err := a.valuesOf(flags)
		if err != nil {
			return err
		}
		return a.trainNew(cmd.Context(), values)
	}
	return cmd
}

func (a *app) trainNew(ctx context.Context, values settings.Values) error {
	r, err := settings.Parse(values, a.extras)
	if err != nil {
		return err
	}
	c, hs, err := r.Load(ctx, a.progress.loader())
	if err != nil {
		return err
	}
	if c.Dir == "" {
		c.Dir = freshFolder(time.Now())
	}
	return a.trainAndShow(ctx, gengap.Train, c, hs, slices.Concat(r.Notes, dataNotes(c.Data)))
}

// freshFolder returns a name that sorts by time, and that runs begun in the same
// second do not share.
func freshFolder(now time.Time) string {
	return filepath.Join("runs", now.Format("2006-01-02-150405-")+strings.ToLower(rand.Text()[:6]))
}

// dataNotes returns a set's notes. It returns none for the default digits, where nothing was guessed or asked for.
func dataNotes(set *data.Set) []string {
	if set.Recipe() == (data.Recipe{Source: "digits"}) {
		return nil
	}
	return set.Notes()
}

// A training is gengap.Train or gengap.Lengthen.
type training = func(context.Context, gengap.Config, ...hooks.Hook) (*gengap.Result, error)

// trainAndShow prints the notes, trains or resumes a run, and shows how it ended. again holds the flags that 'gengap
// resume' would need.
func (a *app) trainAndShow(ctx context.Context, train training, c gengap.Config, hs []hooks.Hook, notes []string, again ...string) error {
	a.note(notes...)
	before, _ := store.Folder(c.Dir).End() // Train mends a damaged folder
	watch, trained := a.progress.watch(), false
	c.Progress = func(p gengap.Progress) {
		watch(p)
		trained = trained || p.Phase != "planning"
	}
	res, err := train(ctx, c, hs...)
	switch {
	case errors.Is(err, context.Canceled) && res != nil:
		err = interrupted(err, " at step %d; carry on with: %s", res.Steps, resumeCall(c.Dir, again...))
	case errors.Is(err, context.Canceled):
		err = interrupted(err, "; carry on with: %s", resumeCall(c.Dir, again...))
	case errors.Is(err, gengap.ErrDiverged) && res != nil:
		err = fmt.Errorf("%w (%s keeps the last good checkpoint)", err, c.Dir)
	case err != nil && (res != nil || !errors.Is(err, gengap.ErrInput)) && store.Folder(c.Dir).CheckFormat() == nil:
		err = fmt.Errorf("%w; once that is mended, carry on with: %s", err, resumeCall(c.Dir, again...))
	case err == nil && before != nil && before.Network != nil && !trained:
		a.note("This run had finished already, and was not trained again.")
	}
	if res != nil {
		a.show(res, res.Values(), notes, err, unnamedMeasures(hs)...)
		return err
	}
	// Pre-training and the replay before a resume end without a result.
	if o := emptyOutcome(c.Dir, notes, err); a.json && o.Reason != "" {
		if before != nil {
			o.Steps, o.Step = before.Steps, before.Steps
		}
		a.printJSON(o)
	}
	return settings.InFlags(err)
}

func resumeCall(dir string, flags ...string) string {
	return strings.Join(append([]string{"gengap resume", shellWord(dir)}, flags...), " ")
}

var shellWord = wording.ShellPath
