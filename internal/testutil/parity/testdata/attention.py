"""Trains a PyTorch twin of each network in attention_test.go, and stores what it saw.

    python attention.py

It writes start/NAME.safetensors and attention.safetensors, as twin.py does for its runs. For
each network it adds a direction, and the Hessian's product with that after the last step.
"""

from collections import Counter
from collections.abc import Callable

import torch
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

# isort: split
import draws
from twin import HERE, OUTPUTS, STEPS, TRAIN_ROWS, draw_data

TOKENS, LENGTH, WIDTH = 7, 5, 8


class Positions(nn.Embedding):
    def forward(self, x: Tensor) -> Tensor:
        return x + self.weight


class Head(nn.Linear):
    """A dense layer on the mean over the steps."""

    def forward(self, x: Tensor) -> Tensor:
        return super().forward(x.mean(1))


class Patches(nn.Conv2d):
    def forward(self, x: Tensor) -> Tensor:
        return super().forward(x).flatten(2).transpose(1, 2)


class Flat(nn.Linear):
    def forward(self, x: Tensor) -> Tensor:
        return super().forward(x.flatten(1))


class Causal(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.attention = nn.MultiheadAttention(WIDTH, 4, bias=False, batch_first=True)

    def forward(self, x: Tensor) -> Tensor:
        later = torch.ones(LENGTH, LENGTH, dtype=torch.bool).triu(1)
        return self.attention(x, x, x, attn_mask=later)[0]


class Gated(nn.Module):
    """The layer that the test makes of package op."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.weight = nn.Linear(width, width).weight
        self.gain = nn.Parameter(torch.ones(width))

    def forward(self, x: Tensor) -> Tensor:
        y = (x @ self.weight.T).tanh()
        mixed = (y.transpose(1, 2) @ y).softmax(-1)
        return functional.rms_norm(x @ mixed, [x.shape[2]], self.gain, 0.1)


def encoder(steps: int, activation: str) -> list[nn.Module]:
    blocks = [
        nn.TransformerEncoderLayer(
            WIDTH, 2, 12, 0, activation, batch_first=True, norm_first=True
        )
        for _ in range(2)
    ]
    return [Positions(steps, WIDTH), *blocks, nn.LayerNorm(WIDTH), Head(WIDTH, OUTPUTS)]


# fmt: off
NETWORKS: dict[str, tuple[str, Callable[[], list[nn.Module]]]] = {
    "vit": ("images", lambda: [Patches(3, WIDTH, 3, 3, 2), *encoder(9, "gelu")]),
    "transformer": ("tokens", lambda: [nn.Embedding(TOKENS, WIDTH), *encoder(LENGTH, "relu")]),
    "causal": ("tokens", lambda: [nn.Embedding(TOKENS, WIDTH), Causal(), Flat(LENGTH * WIDTH, OUTPUTS)]),
    "group-norm": ("images", lambda: [
        nn.Conv2d(3, 6, 3), nn.GroupNorm(3, 6), nn.Tanh(), Flat(120, 10), nn.GroupNorm(2, 10, 0.1),
        Flat(10, 9), nn.LayerNorm(9, 0.01), Flat(9, OUTPUTS),
    ]),
    "own-ops": ("tokens", lambda: [nn.Embedding(TOKENS, WIDTH), Gated(WIDTH), Head(WIDTH, OUTPUTS)]),
}
KINDS: dict[type, str] = {
    nn.Embedding: "embed", Positions: "pos", nn.Conv2d: "conv", Patches: "conv", Gated: "gated",
    nn.MultiheadAttention: "attn", nn.Linear: "stepfc", Head: "fc", Flat: "fc",
    nn.LayerNorm: "ln", nn.GroupNorm: "gn",
}
# fmt: on


def parameters(model: nn.Module) -> dict[str, Tensor]:
    """The parameters, with gengap's names for their layers."""
    counts: Counter[str] = Counter()
    named: dict[str, Tensor] = {}
    for layer in model.modules():
        if kind := KINDS.get(type(layer)):
            counts[kind] += 1
            for part, values in layer.named_parameters():
                named[f"{kind}{counts[kind]}.{part}"] = values
    return named


def train(model: nn.Module, x: Tensor, y: Tensor) -> dict[str, Tensor]:
    def loss(rows: Tensor | list[int] | slice) -> Tensor:
        return functional.cross_entropy(model(x[rows]), y[rows])

    named, losses = parameters(model), []
    theta, seen = list(named.values()), {}
    optimizer = torch.optim.SGD(theta, lr=0.05)
    for step, (rows, _) in zip(range(STEPS), draws.batches(TRAIN_ROWS, 6)):
        optimizer.zero_grad()
        losses.append(loss(rows))
        losses[-1].backward()
        for name, p in named.items():
            if step == 0 and p.grad is not None:
                seen[f"gradient/{name}"] = p.grad.clone()
        optimizer.step()

    direction = [torch.randn(p.shape).double() / 8 for p in theta]
    with sdpa_kernel(SDPBackend.MATH):  # the fused kernel has no second derivatives
        train_loss = loss(slice(TRAIN_ROWS))
        gradient = torch.autograd.grad(train_loss, theta, create_graph=True)
        product = torch.autograd.grad(gradient, theta, direction)
    for prefix, parts in (
        ("final", theta),
        ("direction", direction),
        ("product", product),
    ):
        seen |= {f"{prefix}/{name}": v for name, v in zip(named, parts, strict=True)}
    return seen | {
        "batch_loss": torch.stack(losses),
        "train_loss": train_loss.reshape(1),
        "test_loss": loss(slice(TRAIN_ROWS, None)).reshape(1),
    }


def main() -> None:
    torch.set_num_threads(1)
    images, y = draw_data("images")
    sets = {"images": images, "tokens": torch.randint(TOKENS, (len(y), LENGTH))}
    stored: dict[str, Tensor] = {}
    for name, (data, layers) in NETWORKS.items():
        x = sets[data]
        stored |= {f"data/{data}/x": x, f"data/{data}/y": y}
        torch.manual_seed(2)
        model = nn.Sequential(*layers())
        for p in model.parameters():
            if p.dim() == 1:  # so that no bias is 0, and no scale 1
                p.data += torch.rand_like(p) - 0.5
        save_file(parameters(model), HERE / "start" / f"{name}.safetensors")
        seen = train(model.double(), x.double() if data == "images" else x, y)
        stored |= {f"{name}/{key}": values for key, values in seen.items()}
    floats = {key: v.detach().float().contiguous() for key, v in stored.items()}
    save_file(floats, HERE / "attention.safetensors")


if __name__ == "__main__":
    main()
