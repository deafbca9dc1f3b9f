"""Writes small networks with both of PyTorch's exporters. Run reference.py afterwards."""

from collections.abc import Callable
from pathlib import Path

import onnx
import torch
from torch import Tensor, nn
from torch.nn import functional as F

HERE = Path(__file__).parent
IMAGE = (3, 16, 12)


class Block(nn.Module):
    def __init__(self, wide: int, stride: int, shortcut: Callable[[Tensor], Tensor]):
        super().__init__()
        self.body = nn.Sequential(
            nn.Conv2d(wide // stride, wide, 3, stride, 1, bias=False),
            nn.BatchNorm2d(wide),
            nn.ReLU(),
            nn.Conv2d(wide, wide, 1, bias=False),
            nn.BatchNorm2d(wide),
        )
        self.shortcut = shortcut

    def forward(self, x: Tensor) -> Tensor:
        return F.relu(self.body(x) + self.shortcut(x))


class ResNet(nn.Module):
    """Normalises its inputs, and has all three kinds of shortcut."""

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("shift", torch.tensor([0.48, 0.45, 0.4]).view(1, 3, 1, 1))
        self.register_buffer("spread", torch.tensor([0.2, 0.25, 0.3]).view(1, 3, 1, 1))
        self.features = nn.Sequential(
            nn.Conv2d(3, 3, 3, 1, 1),
            nn.ReLU(),
            nn.MaxPool2d(3, 2, 1),
            Block(3, 1, nn.Identity()),
            Block(6, 2, nn.Conv2d(3, 6, 1, 2)),
            Block(12, 2, lambda x: F.pad(x[:, :, ::2, ::2], (0, 0, 0, 0, 3, 3))),
            nn.AdaptiveAvgPool2d(1),
        )
        self.head = nn.Linear(12, 3)

    def forward(self, x: Tensor) -> Tensor:
        y = self.features((x - self.shift) / self.spread)
        return self.head(y.view(y.size(0), -1))


class Mobile(nn.Module):
    """An inverted residual block, with squeeze-and-excitation."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(nn.Conv2d(3, 4, 3, 2, 1), nn.Hardswish())
        self.expand = nn.Sequential(
            nn.Conv2d(4, 8, 1),
            nn.ReLU6(),
            nn.Conv2d(8, 8, 5, 1, 2, groups=8),
            nn.BatchNorm2d(8),
            nn.SiLU(),
        )
        self.gate = nn.Sequential(
            nn.AdaptiveAvgPool2d(1),
            nn.Conv2d(8, 3, 1),
            nn.ReLU(),
            nn.Conv2d(3, 8, 1),
            nn.Hardsigmoid(),
        )
        self.project, self.head = nn.Conv2d(8, 4, 1), nn.Linear(4, 3)

    def forward(self, x: Tensor) -> Tensor:
        x = self.stem(x)
        y = self.expand(x)
        x = x + self.project(y * self.gate(y))
        return self.head(x.mean((2, 3))).softmax(1)


class Branches(nn.Module):
    """Joins uneven windows, and flattens its image with the channels last."""

    def __init__(self) -> None:
        super().__init__()
        self.wide = nn.Conv2d(3, 2, (1, 5), padding=(0, 2))
        self.dilated = nn.Conv2d(3, 1, 3, padding=2, dilation=2)
        self.rest = nn.Sequential(
            nn.GroupNorm(2, 6),
            nn.LeakyReLU(0.2),
            nn.BatchNorm2d(6),
            nn.MaxPool2d(3, 2, ceil_mode=True),
        )
        self.head = nn.Linear(6 * 8 * 6, 3)

    def forward(self, x: Tensor) -> Tensor:
        parts = [self.wide(x), self.dilated(x).tanh(), F.avg_pool2d(x, 3, 1, 1)]
        y = self.rest(torch.cat(parts, 1))
        return self.head(y.permute(0, 2, 3, 1).flatten(1)).log_softmax(1)


class Tied(nn.Module):
    """Uses one layer twice, and gives one probability."""

    def __init__(self) -> None:
        super().__init__()
        self.first, self.twice = nn.Linear(12, 8), nn.Linear(8, 8)
        self.norm, self.head = nn.LayerNorm(8), nn.Linear(8, 1)

    def forward(self, x: Tensor) -> Tensor:
        x = F.gelu(self.first(x))
        x = x + 0.5 * self.twice(self.norm(x))
        return self.head(self.twice(x).relu()).sigmoid().squeeze(-1)


def with_statistics(model: nn.Module) -> nn.Module:
    for layer in model.modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.running_mean.normal_(0, 0.2)
            layer.running_var.uniform_(0.5, 2)
        if isinstance(layer, nn.BatchNorm2d | nn.GroupNorm | nn.LayerNorm):
            layer.weight.data.uniform_(0.5, 2)
            layer.bias.data.normal_()
    return model.eval()


def export(
    name: str, model: nn.Module, shape: tuple[int, ...], **options: object
) -> None:
    path = HERE / f"{name}.onnx"
    torch.onnx.export(model, (torch.rand(shape),), path, input_names=["x"], **options)
    written = onnx.load(path, load_external_data=False)
    for node in written.graph.node:
        del node.metadata_props[:]  # they hold paths of source files
    path.write_bytes(written.SerializeToString())


def main() -> None:
    torch.manual_seed(0)
    for make, row, opset, fixed in [
        (ResNet, IMAGE, 11, True),
        (Mobile, IMAGE, 9, False),
        (Branches, IMAGE, 10, True),
        (Tied, (12,), 9, False),
    ]:
        name, model = make.__name__.lower(), with_statistics(make())
        export(
            f"script-{name}",
            model,
            (1, *row),
            dynamo=False,
            opset_version=17,
            dynamic_axes={"x": {0: "rows"}},
        )
        if make is not Tied:  # before opset 17, its layer norm is spelt out
            export(
                f"opset{opset}-{name}",
                model,
                (4, *row),
                dynamo=False,
                opset_version=opset,
                do_constant_folding=False,
            )
        export(
            f"dynamo-{name}",
            model,
            (1 if fixed else 2, *row),
            dynamo=True,
            dynamic_shapes=None if fixed else ({0: "rows"},),
        )


main()
