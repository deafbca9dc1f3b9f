package settings

import (
	"github.com/gengap/gengap/internal/settings/defaults"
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
		{Name: "flip", value: boolean(&c.Augment.Flip),
			Help: "mirror each image half of the time"},
		{Name: "seed", Arg: "N", Default: "0", value: seed(&c.Seed), alwaysPrinted: true, aliases: "randomseed",
			Help: "the seed for the initial weights, the order of rows, dropout, augmentation and noise"},
	}
}
