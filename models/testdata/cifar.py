"""Writes cifar.json: PyTorch twins of the networks for CIFAR, in float64.

Batch normalisation has its first running statistics. Run it in this folder.
"""

import json
from collections.abc import Callable
from pathlib import Path

import torch
from sequence import CLASSES, ROWS, Weights, twin
from torch import Tensor
from torch.nn import functional


class Layers:
    """Numbers the layers as gengap does."""

    def __init__(self, w: Weights) -> None:
        self.w, self.convs, self.norms = w, 0, 0

    def conv(
        self, x: Tensor, out: int, size: int = 3, stride: int = 1, plain: bool = False
    ) -> Tensor:
        """A plain convolution has a bias and no padding."""
        self.convs += 1
        name = f"conv{self.convs}"
        shape = out, x.shape[1], size, size
        weight = self.w.draw(name + ".weight", *shape, low=-0.4, high=0.5)
        bias = self.w.draw(name + ".bias", out) if plain else None
        return functional.conv2d(x, weight, bias, stride, 0 if plain else size // 2)

    def norm(self, x: Tensor, scaled: bool, eps: float) -> Tensor:
        self.norms += 1
        name, c = f"bn{self.norms}", x.shape[1]
        scale = self.w.draw(name + ".weight", c, low=0.5) if scaled else None
        shift = self.w.draw(name + ".bias", c, low=-0.2)
        mean, variance = torch.zeros(c).double(), torch.ones(c).double()
        return functional.batch_norm(x, mean, variance, scale, shift, eps=eps)


def resnet(w: Weights, x: Tensor) -> Tensor:
    n = Layers(w)
    x = n.norm(n.conv(x, 2), True, 1e-5).relu()
    for out, stride in (2, 1), (2, 1), (4, 2), (4, 1):
        y = n.norm(n.conv(x, out, stride=stride), True, 1e-5).relu()
        y = n.norm(n.conv(y, out), True, 1e-5)
        if stride == 2:
            x = functional.pad(x[..., ::2, ::2], (0, 0, 0, 0, out // 4, out // 4))
        x = (x + y).relu()
    return w.dense("fc1", x.mean((2, 3)), CLASSES, True)


def airbench(w: Weights, x: Tensor) -> Tensor:
    n = Layers(w)
    x = functional.gelu(n.conv(x, 8, size=2, plain=True))
    for out in 3, 4:
        x = functional.max_pool2d(n.conv(x, out), 2)
        x = functional.gelu(n.norm(x, False, 1e-12))
        x = functional.gelu(n.norm(n.conv(x, out), False, 1e-12))
    return w.dense("fc1", x.amax((2, 3)), CLASSES, False) / x.shape[1]


def cnn(w: Weights, x: Tensor) -> Tensor:
    n = Layers(w)
    for out, size in (2, 5), (3, 3):
        x = functional.max_pool2d(n.conv(x, out, size, plain=True).relu(), 2)
    return w.dense("fc1", x.flatten(1), CLASSES, True)


def main() -> None:
    torch.manual_seed(0)
    x = torch.randn(ROWS, 1, 13, 12).double().round(decimals=3)
    models: dict[str, Callable[[Weights], Tensor]] = {
        "resnet": lambda w: resnet(w, x),
        "airbench": lambda w: airbench(w, x),
        "cnn": lambda w: cnn(w, x),
    }
    twins = {name: twin(model) for name, model in models.items()}
    fixture = {"Shape": list(x.shape[1:]), "X": x.flatten().tolist(), "Twins": twins}
    Path("cifar.json").write_text(json.dumps(fixture, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
