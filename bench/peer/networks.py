"""gengap's networks for CIFAR-10 in PyTorch, with gengap's names for their parameters."""

from collections import OrderedDict
from collections.abc import Callable

import torch
from torch import Tensor, nn

Activation = Callable[[], nn.Module]


def relu() -> nn.Module:
    return nn.ReLU(inplace=True)


def conv(inputs: int, outputs: int, stride: int = 1) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, 3, stride, padding=1, bias=False)


class Block(nn.Module):
    """A basic block of He et al. 2016, whose shortcut subsamples and pads with zeros."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.added = outputs - inputs
        self.body = nn.Sequential(
            conv(inputs, outputs, 2 if self.added else 1),
            nn.BatchNorm2d(outputs),
            relu(),
            conv(outputs, outputs),
            nn.BatchNorm2d(outputs),
        )

    def forward(self, x: Tensor) -> Tensor:
        y = self.body(x)
        if self.added:
            half = self.added // 2
            x = nn.functional.pad(x[:, :, ::2, ::2], (0, 0, 0, 0, half, half))
        return y.add_(x).relu_()


def resnet20() -> nn.Sequential:
    widths = [16] * 4 + [32] * 3 + [64] * 3
    return nn.Sequential(
        conv(3, 16),
        nn.BatchNorm2d(16),
        relu(),
        *map(Block, widths, widths[1:]),
        nn.AdaptiveAvgPool2d(1),
        nn.Flatten(),
        nn.Linear(64, 10),
    )


class ScaledMaximum(nn.Module):
    """Each channel's maximum, over the number of channels."""

    def forward(self, x: Tensor) -> Tensor:
        return nn.functional.max_pool2d(x, x.shape[2]).flatten(1) / x.shape[1]


def unscaled_norm(channels: int) -> nn.BatchNorm2d:
    norm = nn.BatchNorm2d(channels, eps=1e-12, momentum=0.4)
    norm.weight.requires_grad = False
    return norm


def airbench(widths: list[int], activation: Activation, bias: bool) -> nn.Sequential:
    """The network of Jordan 2024."""
    channels = 24
    layers: OrderedDict[str, nn.Module] = OrderedDict(
        conv1=nn.Conv2d(3, channels, 2, bias=bias), act0=activation()
    )
    for n, width in enumerate((w for w in widths for _ in range(2)), start=1):
        layers[f"conv{n + 1}"] = conv(channels, width)
        if n % 2 == 1:
            layers[f"pool{n}"] = nn.MaxPool2d(2)
        layers[f"bn{n}"] = unscaled_norm(width)
        layers[f"act{n}"] = activation()
        channels = width
    head = nn.Linear(channels, 10, bias=False)
    nn.init.normal_(head.weight)
    layers.update(maximum=ScaledMaximum(), fc1=head)
    return nn.Sequential(layers)


class Encoder(nn.Module):
    """A transformer's block, with the fused attention. It is TransformerEncoderLayer with
    norm_first, without the copies that that makes to put the steps first."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.project = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.join = nn.Linear(width, width)
        self.mlp = nn.Sequential(
            nn.LayerNorm(width),
            nn.Linear(width, 4 * width),
            relu(),
            nn.Linear(4 * width, width),
        )

    def forward(self, x: Tensor) -> Tensor:
        rows, steps, width = x.shape
        x = x.flatten(0, 1)  # the in-place ReLU of a view would be slow
        parts = self.project(x).view(rows, steps, 3, self.heads, -1).unbind(2)
        q, k, v = (part.transpose(1, 2) for part in parts)
        y = nn.functional.scaled_dot_product_attention(q, k, v)
        x = x + self.join(y.transpose(1, 2).reshape(-1, width))
        return (x + self.mlp(x)).view(rows, steps, width)


class ViT(nn.Module):
    def __init__(self, width: int = 64) -> None:
        super().__init__()
        self.patches = nn.Conv2d(3, width, 4, 4)
        self.positions = nn.Parameter(torch.randn(64, width))
        blocks = [Encoder(width, 4) for _ in range(4)]
        self.body = nn.Sequential(*blocks, nn.LayerNorm(width))
        self.head = nn.Linear(width, 10)

    def forward(self, x: Tensor) -> Tensor:
        x = self.patches(x).flatten(2).transpose(1, 2).contiguous() + self.positions
        return self.head(self.body(x).mean(1))


def build(model: str, activation: str = "relu", bias: bool = True) -> nn.Sequential:
    """Build what --model names."""
    family, _, widths = model.partition(":")
    if model == "resnet20" and activation == "relu":
        return resnet20()
    if model == "vit" and activation == "relu":
        return nn.Sequential(ViT())
    if family != "airbench":
        raise ValueError(f"the peer has no {model} with {activation}")
    activations: dict[str, Activation] = {"relu": relu, "gelu": nn.GELU}
    numbers = [int(width) for width in (widths or "64,256,256").split(",")]
    return airbench(numbers, activations[activation], bias)


@torch.no_grad()
def whiten(weight: Tensor, images: Tensor) -> None:
    """Set filters to ±v/√(λ + 0.0005), by the second moments of the images' patches."""
    side = weight.shape[2]
    patches = images.unfold(2, side, 1).unfold(3, side, 1).permute(0, 2, 3, 1, 4, 5)
    patches = patches.reshape(-1, weight[0].numel())
    values, vectors = torch.linalg.eigh(patches.T @ patches / len(patches))
    filters = (vectors / (values + 5e-4).sqrt()).T
    weight.copy_(torch.cat([filters, -filters]).view(weight.shape))


def start_as_identity(network: nn.Module) -> None:
    """Make the first filters of each 3×3 convolution that does not narrow copy its input."""
    for layer in network.modules():
        if not isinstance(layer, nn.Conv2d) or layer.kernel_size != (3, 3):
            continue
        if layer.out_channels >= layer.in_channels:
            nn.init.dirac_(layer.weight.data[: layer.in_channels])
