package models

import (
	"cmp"
	"errors"
	"fmt"

	"gorgonia.org/gorgonia"

	"github.com/gengap/gengap/nn"
)

// A Transformer reads a row of tokens. It embeds them, adds learnt positions, applies its blocks and a
// layer norm, takes the mean over the steps, and ends in a dense layer.
//
// A block is PyTorch's TransformerEncoderLayer with norm_first: x + Attention(LayerNorm(x)), and then
// x + MLP(LayerNorm(x)). Of the Options, Activation is the MLP's, Dropout comes after the activation and
// before each sum, and BatchNorm is refused.
type Transformer struct {
	Width  int `help:"the features at each step; default 64"`
	Blocks int `help:"default 2"`
	Heads  int `help:"of attention; default 4"`
	Hidden int `help:"the width of a block's MLP; default 4 times the width"`
	Options
}

// Build implements nn.Layer.
func (m Transformer) Build(b *nn.Builder, x *gorgonia.Node) (*gorgonia.Node, error) {
	m.Width, m.Blocks = cmp.Or(m.Width, 64), cmp.Or(m.Blocks, 2)
	return m.after(nn.Embedding{Out: m.Width}, b, x)
}

// after builds the model with a given first layer, which makes the sequence.
func (m Transformer) after(first nn.Layer, b *nn.Builder, x *gorgonia.Node) (*gorgonia.Node, error) {
	switch {
	case min(m.Width, m.Blocks, m.Heads, m.Hidden) < 0 || m.Blocks > mostBlocks:
		return nil, fmt.Errorf("each size must be at least 1, and the blocks at most %d", mostBlocks)
	case m.BatchNorm:
		return nil, errors.New("a transformer has layer norm, and takes no batch normalisation")
	}
	attention := nn.Sequential{nn.LayerNorm{}, nn.Attention{Heads: cmp.Or(m.Heads, 4), NoBias: m.NoBias}}
	mlp := nn.Sequential{
		nn.LayerNorm{}, nn.StepDense{Out: cmp.Or(m.Hidden, 4*m.Width), NoBias: m.NoBias},
		Model{Options: m.Options}.activation(), nn.StepDense{Out: m.Width, NoBias: m.NoBias},
	}
	if m.Dropout != 0 {
		attention, mlp = append(attention, nn.Dropout{P: m.Dropout}), append(mlp, nn.Dropout{P: m.Dropout})
	}
	layers := nn.Sequential{first, nn.Positions{}}
	for range m.Blocks {
		layers = append(layers, nn.Residual{Body: attention}, nn.Residual{Body: mlp})
	}
	return append(layers, nn.LayerNorm{}, nn.StepMean{}, nn.Dense{NoBias: m.NoBias}).Build(b, x)
}

// A ViT is a vision transformer (Dosovitskiy et al. 2021): a [Transformer] whose steps are linear maps of an
// image's square patches. It has no class token. An image that whole patches do not cover is padded with zeros.
type ViT struct {
	Patch  int `help:"the side of a patch; by default an eighth of the image's longer side, and at least 2"`
	Width  int `help:"the features at each step; default 64"`
	Blocks int `help:"default 4"`
	Heads  int `help:"of attention; default 4"`
	Hidden int `help:"the width of a block's MLP; default 4 times the width"`
	Options
}

// Build implements nn.Layer.
func (m ViT) Build(b *nn.Builder, x *gorgonia.Node) (*gorgonia.Node, error) {
	if x.Dims() != 4 {
		return nil, errors.New("a ViT takes images, and its input is a flat row of numbers")
	}
	height, width := x.Shape()[1], x.Shape()[2]
	side := max(height, width)
	patch := cmp.Or(m.Patch, min(side, max(2, (side+7)/8)))
	if patch < 1 || patch > side {
		return nil, fmt.Errorf("images of %d×%d have no patches of side %d", height, width, patch)
	}
	pad := 0 // the least with which the convolution leaves out nothing but padding
	for (height+2*pad)%patch > pad || (width+2*pad)%patch > pad {
		pad++
	}
	t := Transformer{Width: cmp.Or(m.Width, 64), Blocks: cmp.Or(m.Blocks, 4), Heads: m.Heads, Hidden: m.Hidden, Options: m.Options}
	patches := nn.Conv{Out: t.Width, Size: patch, Stride: patch, Pad: pad, NoBias: m.NoBias}
	return t.after(nn.Sequential{patches, nn.Unroll{Pixels: true}}, b, x)
}
