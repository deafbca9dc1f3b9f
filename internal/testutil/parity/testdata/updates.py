"""Trains a PyTorch twin of each run in updates_test.go, into updates.safetensors.

    python updates.py

The networks and the data are those of twin.py.
"""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from functools import partial

import torch
from safetensors.torch import save_file
from torch import Tensor, nn, optim
from torch.nn import functional

# isort: split
import draws
import twin


def constant(done: int) -> float:
    return 1


def linear(steps: int) -> Callable[[int], float]:
    return lambda done: 1 - done / steps


@dataclass
class Group:
    names: Callable[[str, Tensor], bool]
    optimizer: Callable[..., optim.Optimizer]
    factor: Callable[[int], float] = constant
    steps: int = twin.STEPS
    rescale: bool = False


@dataclass
class Run:
    model: str
    data: str
    groups: list[Group]  # a parameter that is in none is frozen
    clip: float = 0
    sam: float = 0
    frozen_norms: tuple[str, ...] = ()


def named(*prefixes: str) -> Callable[[str, Tensor], bool]:
    return lambda name, _: name.startswith(prefixes)


def matrices(_: str, values: Tensor) -> bool:
    return values.dim() > 1


def muon(lr: float, **options: float) -> list[Group]:
    return [
        Group(matrices, partial(optim.Muon, lr=lr, **{"weight_decay": 0, **options})),
        Group(named(""), partial(optim.Adam, lr=lr / 20)),
    ]


nesterov = partial(optim.SGD, momentum=0.85, nesterov=True, weight_decay=0.05)
RUNS = {
    "muon": Run("wide", "table", muon(0.02)),
    "muon options": Run(
        "strided", "images", muon(0.05, momentum=0.6, weight_decay=0.2, ns_steps=2), 0.5
    ),
    "groups": Run(
        "cnn",
        "images",
        [
            Group(named("conv1.bias"), partial(nesterov, lr=0.1), linear(8), 8),
            Group(named("fc2"), partial(nesterov, lr=0.03), linear(20)),
            Group(named("conv2.bias", "fc1.bias"), twin.adam, linear(20)),
            Group(
                named("conv2", "fc1"),
                partial(optim.Muon, lr=0.1, momentum=0.6, weight_decay=0, ns_steps=3),
                linear(20),
                rescale=True,
            ),
        ],
        clip=0.4,
    ),
    "frozen norm": Run(
        "bn",
        "table",
        [Group(named("fc2", "fc3"), partial(nesterov, lr=0.05))],
        frozen_norms=("bn1",),
    ),
    "sam": Run(
        "cnn-options", "images", [Group(named(""), partial(nesterov, lr=0.02))], 0, 0.05
    ),
    "sam clip": Run(
        "dropout", "table", [Group(named("fc2", "fc3"), twin.adam)], 0.5, 2
    ),
}


class Rule:
    """A group's optimiser, on views of its parameters as matrices."""

    def __init__(self, group: Group, params: list[Tensor]) -> None:
        self.group, self.params = group, params
        self.views = [p.data.view(len(p), -1) for p in params]
        self.optimizer = group.optimizer(self.views)

    def step(self, done: int) -> None:
        if done >= self.group.steps:
            return
        for p, view in zip(self.params, self.views):
            assert p.grad is not None
            view.grad = p.grad.reshape(view.shape)
            if self.group.rescale:
                view *= len(view) ** 0.5 / view.norm()
            p.requires_grad_(done + 1 < self.group.steps)
        rate = self.optimizer.defaults["lr"] * self.group.factor(done)
        self.optimizer.param_groups[0]["lr"] = rate
        self.optimizer.step()


def rules_of(run: Run, model: nn.Module) -> list[Rule]:
    left = {k: v for k, v in twin.state(model).items() if v.requires_grad}
    rules = []
    for group in run.groups:
        names = [name for name, values in left.items() if group.names(name, values)]
        rules.append(Rule(group, [left.pop(name) for name in names]))
    for frozen in left.values():
        frozen.requires_grad_(False)
    return rules


def ascend(model: nn.Module, rho: float, x: Tensor, y: Tensor) -> None:
    """Replaces the gradient by that of a copy which has moved uphill."""
    copy = deepcopy(model)
    pairs = [
        (p.grad, q)
        for p, q in zip(model.parameters(), copy.parameters())
        if p.grad is not None
    ]
    norm = torch.cat([g.flatten() for g, _ in pairs]).norm()
    for g, q in pairs:
        q.data += rho * g / norm
    loss = functional.cross_entropy(copy(x), y)
    for (g, _), shifted in zip(pairs, torch.autograd.grad(loss, [q for _, q in pairs])):
        g.copy_(shifted)


def train(run: Run) -> dict[str, Tensor]:
    x, y = twin.draw_data(run.data)
    model, x = twin.build(run.model, x).double(), x.double()
    rules, losses, clipped = rules_of(run, model), [], 0
    for done, (rows, _) in zip(range(twin.STEPS), draws.batches(twin.TRAIN_ROWS, 6)):
        twin.set_mode(model, done + 1, len(rows))
        for name, layer in twin.named(model):
            if name in run.frozen_norms:
                layer.eval()
        model.zero_grad()
        losses.append(functional.cross_entropy(model(x[rows]), y[rows]))
        losses[-1].backward()
        if run.sam:
            ascend(model, run.sam, x[rows], y[rows])
        if run.clip:
            norm = nn.utils.clip_grad_norm_(model.parameters(), run.clip)
            clipped += int(norm > run.clip)
        for rule in rules:
            rule.step(done)
    assert not run.clip or clipped > 0, "clipping must act"
    final = {k: v for k, v in twin.state(model).items() if v.is_floating_point()}
    return {"batch_loss": torch.stack(losses)} | {
        f"final/{name}": values for name, values in final.items()
    }


def main() -> None:
    torch.set_num_threads(1)
    # PyTorch's Muon rounds to bfloat16 for speed. Here it stays in float64.
    Tensor.bfloat16 = Tensor.clone  # type: ignore[method-assign, assignment]
    stored = {
        f"{name}/{key}": values.detach().float().contiguous()
        for name, run in RUNS.items()
        for key, values in train(run).items()
    }
    save_file(stored, twin.HERE / "updates.safetensors")


if __name__ == "__main__":
    main()
