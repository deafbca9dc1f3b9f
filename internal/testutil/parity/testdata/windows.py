"""Differentiates a twin of each network in windows_test.go, into windows.safetensors.

    python windows.py

The cost is half the sum of the squared outputs.
"""

from collections.abc import Callable
from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import Tensor, nn


class Join(nn.Module):
    def __init__(self, join: Callable[[list[Tensor]], Tensor], *branches: nn.Module):
        super().__init__()
        self.join = join
        self.branches = nn.ModuleList(branches)

    def forward(self, x: Tensor) -> Tensor:
        return self.join([branch(x) for branch in self.branches])


class HardSigmoid(nn.Module):
    """PyTorch's own has no second derivative."""

    def forward(self, x: Tensor) -> Tensor:
        return nn.functional.relu6(x + 3) / 6


def concat(*branches: nn.Module) -> nn.Module:
    return Join(lambda ys: torch.cat(ys, 1), *branches)


def gated(*gate: nn.Module) -> nn.Module:
    return Join(lambda ys: ys[0] * ys[1], nn.Identity(), nn.Sequential(*gate))


def networks() -> dict[str, list[nn.Module]]:
    """Each takes images of 4×9×8."""
    return {
        "grouped": [
            nn.Conv2d(4, 6, (2, 3), (1, 2), (1, 2), (3, 2), groups=2),
            nn.SiLU(),
            nn.Conv2d(6, 12, 3, 2, groups=6),
            nn.Hardtanh(-0.5, 1),
        ],
        "same": [
            nn.ZeroPad2d((0, 1, 1, 1)),
            nn.Conv2d(4, 3, 3, 2),
            nn.Hardswish(),
            nn.ZeroPad2d((0, 3, 2, 1)),
            nn.Conv2d(3, 2, 2, dilation=2),
        ],
        "mobile": [
            nn.Conv2d(4, 8, 1),
            nn.ReLU6(),
            nn.Conv2d(8, 8, 3, 2, 1, groups=8, bias=False),
            gated(
                nn.AdaptiveAvgPool2d(1),
                nn.Flatten(),
                nn.Linear(8, 8),
                HardSigmoid(),
                nn.Unflatten(1, (8, 1, 1)),
            ),
            gated(nn.Conv2d(8, 1, 1), nn.Sigmoid()),
        ],
        "pools": [
            nn.Conv2d(4, 2, 1),
            concat(
                nn.MaxPool2d(3, 2, 1, ceil_mode=True),
                nn.AvgPool2d(3, 2, 1, ceil_mode=True),
                nn.AvgPool2d(3, 2, 1, ceil_mode=True, count_include_pad=False),
                nn.MaxPool2d(2, 2, 1, ceil_mode=True),
            ),
            concat(nn.Identity(), nn.AvgPool2d((3, 1), 1, (1, 0))),
            nn.MaxPool2d((2, 3), (2, 1), ceil_mode=True),
        ],
    }


def differentiate(layers: list[nn.Module]) -> dict[str, Tensor]:
    x = 3 * torch.randn(3, 4, 9, 8)
    body = nn.Sequential(*layers, nn.Flatten())
    model = nn.Sequential(body, nn.Linear(body(x).shape[1], 3))
    theta = 3 * nn.utils.parameters_to_vector(model.parameters()).detach()
    direction = torch.randn_like(theta)
    nn.utils.vector_to_parameters(theta.double(), model.parameters())
    params = list(model.parameters())
    output = model(x.double())
    grads = torch.autograd.grad(output.square().sum() / 2, params, create_graph=True)
    gradient = torch.cat([g.flatten() for g in grads])
    products = torch.autograd.grad(gradient @ direction.double(), params)
    return {
        "x": x.permute(0, 2, 3, 1),
        "theta": theta,
        "direction": direction,
        "output": output,
        "gradient": gradient,
        "product": torch.cat([p.flatten() for p in products]),
    }


def main() -> None:
    torch.manual_seed(0)
    stored = {
        f"{name}/{key}": values.detach().float().contiguous()
        for name, layers in networks().items()
        for key, values in differentiate(layers).items()
    }
    save_file(stored, Path(__file__).with_name("windows.safetensors"))


if __name__ == "__main__":
    main()
