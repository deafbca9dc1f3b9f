package settings

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/fault"
	"github.com/gengap/gengap/internal/network"
	"github.com/gengap/gengap/internal/settings/defaults"
)

// A Flag is one setting of a run, and the key of that name in a file.
type Flag struct {
	Name       string
	Arg        string // what help calls its value; empty for a switch
	Default    string // read in place of a missing value; empty if there is no such text
	Help       string
	Group      Group
	Repeatable bool
	Words      []string // that its value may start with
	Files      bool     // its value may be a path

	set setter
}

// A Group is a heading in the help.
type Group string

// The groups of flags. Those from Measuring on leave the training as it is.
const (
	Data      Group = "Data"
	Table     Group = "Reading a table"
	Model     Group = "Model"
	Training  Group = "Training"
	Stopping  Group = "Stopping"
	Measuring Group = "Measuring"
	Running   Group = "Running"
)

// Flags returns every setting, group by group.
func Flags(extras Extras) []Flag { return (&Run{extras: extras}).flags() }

// builtInFlags are only looked up: their setters are never called.
var builtInFlags = sync.OnceValue(func() []Flag { return Flags(Extras{}) })

// Find returns the setting of a name.
func Find(name string) (Flag, error) {
	var names []string
	for _, f := range builtInFlags() {
		if f.Name == name {
			return f, nil
		}
		names = append(names, f.Name)
	}
	meant := cmp.Or(elsewhere[strings.NewReplacer("_", "", "-", "").Replace(strings.ToLower(name))], name)
	return Flag{}, fmt.Errorf("unknown key %q%s", name, fault.Suggest(meant, names))
}

// elsewhere has what other tools call some settings, without hyphens or underscores.
var elsewhere = map[string]string{
	"learningrate": "lr", "batchsize": "batch", "optimizer": "optim", "optimiser": "optim", "dataset": "data", "scheduler": "schedule",
	"maxepochs": "epochs", "numepochs": "epochs", "maxsteps": "steps", "randomseed": "seed", "validationsplit": "validation",
}

// flags returns the table, whose setters write to r.
func (r *Run) flags() []Flag {
	return slices.Concat(
		in(Data, r.dataFlags()), in(Table, tableFlags(&r.Data.Table)), in(Model, r.modelFlags()), in(Training, r.trainingFlags()),
		in(Stopping, r.stoppingFlags()), in(Measuring, r.measuringFlags()), in(Running, r.runningFlags()),
	)
}

func in(g Group, flags []Flag) []Flag {
	for i := range flags {
		flags[i].Group = g
	}
	return flags
}

var (
	tasks  = menu[data.Task]{{"classify", data.Classify}, {"regress", data.Regress}}
	pixels = menu[data.Pixels]{{none, ""}, {"shuffled", data.ShuffledPixels}, {"random", data.RandomPixels}}

	lastBatches = menu[gengap.LastBatch]{{"share", gengap.ShareLastBatch}, {"keep", gengap.KeepLastBatch}}
)

func (r *Run) dataFlags() []Flag {
	o := &r.Data
	return []Flag{
		{Name: "data", Arg: "SOURCE", Default: "digits", set: verbatim(&r.Source), Words: data.Names(), Files: true,
			Help: "a file, a folder, or a named set: " + either(data.Names())},
		{Name: "test-data", Arg: "FILE", set: verbatim(&o.TestData), Files: true,
			Help: "a file or folder of test rows, in place of a random share; a table's columns are matched by name"},
		{Name: "target", Arg: "COL", set: verbatim(&o.Target),
			Help: "a table's column to predict: its name, or its number from 1"},
		{Name: "task", Arg: "TASK", set: tasks.into(&o.Task), Words: tasks.names(),
			Help: "classify or regress; guessed from a table's target if not given"},
		{Name: "target-unit", Arg: "X", set: number(&o.TargetUnit, positive),
			Help: "in regression, divide the targets by X instead of standardising them by the training rows; 1 leaves them as they are"},
		{Name: "shape", Arg: "SHAPE", set: verbatim(&o.Shape),
			Help: "one input's shape, such as 3x64x64 or 1x28x28: pictures are resized to it, and the rows of an array or a table folded"},
		{Name: "axes", Arg: "ORDER", set: verbatim(&o.Axes), Words: []string{"chw", "hwc", "hw", "wh"},
			Help: "the order of channel, height and width in an array of images: chw, hwc, hw or wh; guessed if not given"},
		{Name: "binary", Arg: "CLASSES", set: verbatim(&o.Binary),
			Help: "make two classes: those listed, such as 5-9 or cat,dog, against the rest"},
		{Name: "train-rows", Arg: "N", set: whole(&o.TrainRows, 1),
			Help: "train on a seeded subset; a smaller one lies within a larger"},
		{Name: "test-rows", Arg: "N", set: whole(&o.TestRows, 1),
			Help: "test on a seeded subset"},
		{Name: "test-share", Arg: "P", set: number(&o.TestShare, inside01),
			Help: "the share of rows to test on, if the source has no test rows (default 0.2)"},
		{Name: "validation", Arg: "P", set: number(&o.Validation, belowOne),
			Help: "the share of training rows to hold out"},
		{Name: "label-noise", Arg: "P", set: number(&o.LabelNoise, share),
			Help: "the share of training labels drawn at random"},
		{Name: "pixels", Arg: "HOW", set: pixels.into(&o.Pixels), Words: pixels.names(),
			Help: "permute the pixels: shuffled (all images alike), random (each its own way) or none"},
		{Name: "unscaled", set: boolean(&o.Unscaled),
			Help: "do not standardise the inputs or the targets"},
		{Name: "data-seed", Arg: "N", Default: "0", set: seed(&o.Seed),
			Help: "fixes splits, subsets and corruptions"},
		{Name: "data-version", Arg: "N", set: whole(&o.Version, 1),
			Help: "read, split and scale the data by the rules of an earlier version, to repeat a stored run (default 2, the latest)"},
	}
}

func (r *Run) modelFlags() []Flag {
	return append([]Flag{
		{Name: "model", Arg: "MODEL", Default: "mlp:64,64", set: r.setModel, Words: r.modelNames(),
			Help: either(r.modelForms())},
		{Name: "activation", Arg: "NAME", Default: "relu", set: r.setActivation, Words: activations.names(),
			Help: either(activationForms())},
		{Name: "dropout", Arg: "P", set: number(&r.layers.Dropout, belowOne),
			Help: "the share of each hidden layer's outputs dropped in training"},
		{Name: "batch-norm", set: boolean(&r.layers.BatchNorm),
			Help: "normalise each hidden layer over the batch"},
		{Name: "no-bias", set: boolean(&r.layers.NoBias),
			Help: "leave the bias out of every dense and convolutional layer"},
		{Name: "loss", Arg: "NAME", set: losses.into(&r.Config.Loss), Words: losses.names(),
			Help: either(losses.names()) + " (default cross-entropy; in regression squared-error)"},
		{Name: "init", Arg: "START", Default: "pytorch", set: r.setInit, Words: initNames(), Files: true,
			Help: "a .safetensors file; adversarial[:copies=,zeroed=,lr=,batch=,steps=,error=,from=], " +
				"which first fits random labels; or a scheme: " + either(network.Schemes())},
		{Name: "init-scale", Arg: "X", Default: "1", set: number(&r.Config.Init.Scale, positive),
			Help: "multiplies the weights that the scheme draws"},
	}, r.dynamicFlags()...)
}

func (r *Run) trainingFlags() []Flag {
	c, o := &r.Config, &r.optimiser
	return []Flag{
		{Name: "optim", Arg: "NAME", Default: "sgd", set: methods.into(&o.method), Words: methods.names(),
			Help: either(methods.names()) + " (default sgd; but a table is trained by adam at " + textOf(defaults.TableRate) +
				" with weight decay and a cosine schedule, unless a flag from here to --noise is given)"},
		{Name: "lr", Arg: "X", set: number(&o.lr, notNegative),
			Help: "the learning rate (default " + defaultRates() + "); 0 freezes the weights"},
		{Name: "momentum", Arg: "X", set: number(&o.momentum, belowOne),
			Help: forTakers("momentum")},
		{Name: "nesterov", set: boolean(&o.nesterov),
			Help: "Nesterov's update, for sgd with momentum"},
		{Name: "weight-decay", Arg: "X", set: number(&o.weightDecay, notNegative),
			Help: "as in PyTorch (default " + defaultDecays() + ")"},
		{Name: "beta1", Arg: "X", Default: "0.9", set: number(&o.beta1, inside01),
			Help: "the decay of the gradient's mean, " + forTakers("beta1")},
		{Name: "beta2", Arg: "X", Default: "0.999", set: number(&o.beta2, inside01),
			Help: "the decay of its mean square, " + forTakers("beta2")},
		{Name: "rmsprop-alpha", Arg: "X", Default: "0.99", set: number(&o.alpha, inside01),
			Help: "the decay of the mean square, " + forTakers("rmsprop-alpha")},
		{Name: "epsilon", Arg: "X", Default: "1e-8", set: number(&o.epsilon, positive),
			Help: "added to the divisor, " + forTakers("epsilon")},
		{Name: "schedule", Arg: "NAME", Default: "constant", set: r.setSchedule, Words: schedules,
			Help: "how the rate changes: constant, step:epochs=N[,gamma=0.1], step:steps=N[,gamma=0.1] or cosine[:steps=N,floor=0]"},
		{Name: "warm-up", Arg: "STEPS", set: whole(&r.warmUp, 0),
			Help: "raise the rate evenly over so many steps, before the schedule begins"},
		{Name: "clip", Arg: "NORM", set: orNone(number(&c.Clip, clipping)),
			Help: "the largest norm of a gradient, or none"},
		{Name: "noise", Arg: "NOISE", Repeatable: true, set: orNone(r.addNoise), Words: slices.Concat(noises, []string{none}),
			Help: "added after each update: gaussian:sigma=X, stable:alpha=A,sigma=X[,isotropic][,LAYER=A] or none"},
		{Name: "batch", Arg: "N", Default: "32", set: whole(&c.Batch, 1),
			Help: "the rows in a minibatch"},
		{Name: "last-batch", Arg: "HOW", Default: "share", set: lastBatches.into(&c.LastBatch), Words: lastBatches.names(),
			Help: "if an epoch's last batch is less than half full: share its rows evenly with the one before, or keep it, as PyTorch does"},
		{Name: "crop", Arg: "PIXELS", set: whole(&c.Augment.Crop, 0),
			Help: "shift each image at random, by up to so many pixels each way"},
		{Name: "flip", set: boolean(&c.Augment.Flip),
			Help: "mirror each image half of the time"},
		{Name: "seed", Arg: "N", Default: "0", set: seed(&c.Seed),
			Help: "fixes the initial weights, the order of rows, dropout, augmentation and noise"},
	}
}

func (r *Run) stoppingFlags() []Flag {
	c := &r.Config
	return []Flag{
		{Name: "epochs", Arg: "N", set: whole(&c.Epochs, 1),
			Help: "the most passes over the training rows (default 10, and up to 200 on few rows, unless another flag of this group ends the run)"},
		{Name: "steps", Arg: "N", set: whole(&c.Steps, 1),
			Help: "the most updates (default a million, with --until or a patience alone)"},
		{Name: "until", Arg: "CONDITION", Repeatable: true, set: orNone(r.addUntil),
			Words: []string{"train_error=0", "train_loss=", "train_accuracy=", "plateau", none},
			Help: "stop on train_error=0, train_loss=0.01, train_accuracy=0.99, 'KEY<=X', 'KEY>=X' or " +
				"plateau[:key=train_loss,change=0.005]; @WHEN says when to look, else each epoch, or for a plateau every 2000 steps"},
		{Name: "then-steps", Arg: "N", set: whole(&c.ThenSteps, 0),
			Help: "take so many more steps after --until"},
		{Name: "patience", Arg: "CHECKS", set: orNone(r.setPatience),
			Help: "N[:key=validation_loss,change=0,burn-in=0,maximise][@WHEN]: stop after N checks without improvement, and keep the best weights"},
		{Name: "persistence-patience", Arg: "CHECKS", set: orNone(r.setPersistencePatience),
			Help: "N[:change=0,burn-in=0][@WHEN]: the same for a rise in neural persistence, which needs no validation rows"},
	}
}

func (r *Run) measuringFlags() []Flag {
	return []Flag{
		{Name: "measure", Arg: "MEASURE", Default: "default", Repeatable: true, set: r.addMeasure, Words: r.extras.requestNames(),
			Help: "NAME[:key=value,…][@WHEN], as 'gengap measures' lists them, or a preset: " + either(presets) +
				" (default the preset of that name)"},
		{Name: "eval-every", Arg: "WHEN", Default: "epoch", set: schedule(&r.Config.Evaluate), Words: []string{"epoch", "end"},
			Help: "when to record losses and errors over all rows; WHEN is 50 (steps), epoch, 5epochs or end"},
		{Name: "keep-trajectory", set: boolean(&r.Config.KeepTrajectory),
			Help: "keep the longest window's iterates in the run's folder, or else the last 1000"},
		{Name: "tensorboard", set: boolean(&r.board),
			Help: "write all values for TensorBoard as the run goes, to the folder tensorboard in the run's"},
	}
}

func (r *Run) runningFlags() []Flag {
	c := &r.Config
	return []Flag{
		{Name: "out", Arg: "DIR", set: verbatim(&c.Dir), Files: true,
			Help: "the run's folder (default a new one under runs)"},
		{Name: "checkpoint-every", Arg: "STEPS", set: whole(&c.CheckpointEvery, 1),
			Help: "the steps between checkpoints (default every 30 seconds)"},
		{Name: "memory", Arg: "SIZE", set: size(&c.Memory),
			Help: "the budget for windows, such as 500MB; beyond it they spill to the run's folder (default 2GB)"},
		{Name: "threads", Arg: "N", set: whole(&c.Threads, 1),
			Help: "changes no result (default the number of CPUs, up to 8)"},
		r.deviceFlag(),
	}
}
