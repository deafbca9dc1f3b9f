package settings

import (
	"fmt"

	"github.com/gengap/gengap"
	"github.com/gengap/gengap/data"
	"github.com/gengap/gengap/internal/settings/defaults"
)

var (
	paddings  = menu[data.Padding]{{"zero", data.ZeroPadding}, {"black", data.BlackPadding}, {"reflect", data.ReflectPadding}}
	testViews = menu[gengap.TestViews]{{none, ""}, {"mirror", gengap.MirrorViews}, {"six", gengap.SixViews}}
)

func (r *Run) trainingFlags() []Flag {
	c := &r.Config
	return []Flag{
		{Name: "batch", Arg: "N", Default: textOf(defaults.Batch), value: whole(&c.Batch, 1), canonical: r.canonicalBatch,
			alwaysPrinted: true, aliases: "batchsize",
			Help: "the number of rows in a minibatch"},
		{Name: "last-batch", Arg: "HOW", Default: "share", value: lastBatches.bind(&c.LastBatch), Words: lastBatches.names(), canonical: r.canonicalLastBatch,
			Help: "what to do if an epoch's last batch is less than half full: share (split the last two batches evenly) or keep (as PyTorch does)"},
		{Name: "crop", Arg: "PIXELS", value: whole(&c.Augment.Crop, 0),
			Help: "shift each image at random, by up to this many pixels each way"},
		{Name: "crop-padding", Arg: "FILL", Default: "zero", value: paddings.bind(&c.Augment.Padding).onlyIf(func() bool { return c.Augment.Crop > 0 }),
			Words: paddings.names(), check: r.requires("crop"), aliases: "paddingmode",
			Help: "what a shift uncovers: zero (after standardising, which is the mean colour), black, or reflect (the image, mirrored at its edge)"},
		{Name: "flip", value: boolean(&c.Augment.Flip),
			Help: "mirror each image half of the time"},
		{Name: "alternate-flips", value: boolean(&c.Augment.AlternateFlips).onlyIf(func() bool { return c.Augment.Flip }), check: r.requires("flip"),
			Help: "with --flip, draw each image's flip once, and reverse it in every other epoch"},
		{Name: "cutout", Arg: "PIXELS", value: whole(&c.Augment.Cutout, 0),
			Help: "blank a square with this side, at a random place in each image"},
		{Name: "mixup", Arg: "X", value: number(&c.Augment.Mixup, notNegative), aliases: "mixupalpha",
			Help: "train on mixtures of two rows, whose proportion is drawn for each batch from Beta(X, X)"},
		{Name: "label-smoothing", Arg: "P", value: r.labelSmoothing(),
			Help: "spread this fraction of each target over all classes, in the cross-entropy"},
		{Name: "class-weights", Arg: "WEIGHTS", value: orNone(classWeights(&c.ClassWeights)), Words: []string{balanced}, canonical: r.canonicalClassWeights,
			aliases: "classweight",
			Help:    "weigh each row's loss by its class: balanced, a list such as 1,5,2, or by name, such as cat=5,dog=2 (the others weigh 1)"},
		{Name: "test-views", Arg: "VIEWS", Default: none, value: testViews.bind(&c.TestViews), Words: testViews.names(), aliases: "tta",
			Help: "average the outputs over views of each image, in every evaluation and prediction: none, mirror (the image and its mirror image), " +
				"or six (also both, shifted by a pixel each way)"},
		{Name: "seed", Arg: "N", Default: "0", value: seed(&c.Seed), alwaysPrinted: true, aliases: "randomseed",
			Help: "the seed for the initial weights, the order of rows, dropout, augmentation and noise"},
	}
}

// onlyIf checks a text, but keeps its value only if an earlier flag has turned on what it varies. So
// --crop 0 turns cropping off, whatever padding a file or a grid names.
func (b binding) onlyIf(on func() bool) binding {
	return binding{take: b.take, set: func(text string) error {
		err := b.set(text)
		if !on() {
			b.take()
		}
		return err
	}}
}

// requires is the check of a flag that only varies another.
func (r *Run) requires(name string) func() error {
	return func() error {
		if !r.Has(name) {
			return fmt.Errorf("needs --%s%s", r.prefix, name)
		}
		return nil
	}
}
