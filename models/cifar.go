package models

import (
	"fmt"

	"github.com/gengap/gengap/internal/fault/limit"
	"github.com/gengap/gengap/nn"
)

// CIFARResNet is the residual network that He et al. 2016 built for CIFAR-10, with 6n + 2 weight
// layers, such as 20. It has n basic blocks for each number of channels, by default 16, 32 and 64. Each
// later stage halves the image, through a shortcut that subsamples and pads with zeros. Batch
// normalisation is part of the architecture, whatever the options say.
func CIFARResNet(depth int, channels ...int) Model {
	if len(channels) == 0 {
		channels = []int{16, 32, 64}
	}
	return Model{Family: "cifar-resnet", Channels: channels, Depth: depth}
}

// Airbench is the network of Jordan 2024, "94% on CIFAR-10 in 3.29 seconds on a single GPU". It
// begins with a 2×2 convolution to 8 channels for each of the input's, which is meant for a whitening
// start. Each number of channels, by default 64, 256 and 256, then has a group: convolution, max-pool,
// batch norm, activation, convolution, batch norm, activation. The norms have no scale. Last come each
// channel's maximum, a division by their number, and a dense layer whose weights start with a
// standard deviation of 1. Only the first convolution has a bias.
//
// The paper's activation is nn.GELU. A group leaves out its pooling once the image is one pixel high or wide.
func Airbench(channels ...int) Model {
	if len(channels) == 0 {
		channels = []int{64, 256, 256}
	}
	return Model{Family: "airbench", Channels: channels}
}

func (m Model) checkDepth() error {
	perBlock := 2 * len(m.Channels) // the layers that one more block in each stage adds
	if m.Depth < perBlock+2 || (m.Depth-2)%perBlock != 0 {
		return fmt.Errorf("a ResNet of %d stages has %dn + 2 layers, such as %d, and not %d", len(m.Channels), perBlock, 3*perBlock+2, m.Depth)
	}
	return limit.Layers.Check("the model", m.Depth)
}

func (m Model) cifarResNet([]int) nn.Sequential {
	m.BatchNorm, m.NoBias = true, true // the normalisation's shift stands in for a bias
	layers := m.hidden(m.conv(m.Channels[0], 3, 1))
	for stage, c := range m.Channels {
		for block := range (m.Depth - 2) / (2 * len(m.Channels)) {
			if stage > 0 && block == 0 {
				layers = append(layers, m.basicBlock(c, 2, nn.Subsample{Out: c}))
			} else {
				layers = append(layers, m.basicBlock(c, 1, nil))
			}
		}
	}
	return append(layers, nn.GlobalAvgPool{})
}

func (m Model) airbench(input []int) nn.Sequential {
	const whitening = 2 // the side of the first filters
	layers := nn.Sequential{nn.Conv{Out: 2 * whitening * whitening * input[0], Size: whitening, NoBias: m.NoBias}, m.activation()}
	side := 0 // the shorter one of the image
	if len(input) == 3 {
		side = min(input[1], input[2]) - whitening + 1
	}
	norm := nn.BatchNorm{Momentum: 0.4, Epsilon: 1e-12, NoScale: true}
	for _, c := range m.Channels {
		conv := nn.Conv{Out: c, Pad: 1, NoBias: true}
		layers = append(layers, conv)
		if side >= 2 {
			layers = append(layers, nn.MaxPool{})
			side /= 2
		}
		layers = append(layers, norm, m.activation(), conv, norm, m.activation())
	}
	return append(layers, nn.GlobalMaxPool{})
}
