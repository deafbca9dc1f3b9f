"""The optimisers, groups and schedules of gengap's settings, in PyTorch."""

import math
import re
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

Settings = dict[str, Any]


def options(text: str) -> tuple[str, Settings]:
    """Split name:key=value,key, in which a key alone is true."""
    name, _, rest = text.partition(":")
    pairs = (item.partition("=") for item in rest.split(",") if item)
    return name, {key: value or True for key, _, value in pairs}


def refuse_rest(settings: Settings) -> None:
    """Each setting is removed as it is used, so that none is ignored."""
    if settings:
        raise ValueError(f"the peer does not know {', '.join(settings)}")


class Muon(torch.optim.Optimizer):
    """Nesterov momentum, orthogonalised by Newton–Schulz iteration, in float32."""

    def update(self, p: Tensor, group: Settings) -> None:
        assert p.grad is not None
        if "momentum" not in self.state[p]:
            self.state[p]["momentum"] = torch.zeros_like(p)
        m = self.state[p]["momentum"].mul_(group["momentum"]).add_(p.grad)
        x = p.grad.add(m, alpha=group["momentum"]).reshape(len(p), -1)
        rows, columns = x.shape
        x = (x.T if rows > columns else x) / (x.norm() + 1e-7)
        for _ in range(group["steps"]):
            a = x @ x.T
            b = torch.addmm(a, a, a, beta=-4.7750, alpha=2.0315)
            x = torch.addmm(x, b, x, beta=3.4445)
        x = (x.T if rows > columns else x).reshape(p.shape)
        keep = 1 - group["lr"] * group["weight_decay"]
        p.mul_(keep * math.sqrt(rows) / p.norm() if group["rescale"] else keep)
        p.sub_(x, alpha=group["lr"] * math.sqrt(max(1, rows / columns)))

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for p in group["params"]:
                self.update(p, group)


def optimiser_of(settings: Settings, params: list[Tensor]) -> torch.optim.Optimizer:
    name, own = options(settings.pop("optim", "sgd"))
    common = {
        "lr": float(settings.pop("lr")),
        "momentum": float(settings.pop("momentum", 0.95 if name == "muon" else 0)),
        "weight_decay": float(settings.pop("weight-decay", 0)),
    }
    if name == "sgd":
        nesterov = bool(settings.pop("nesterov", False))
        return torch.optim.SGD(params, **common, nesterov=nesterov, fused=True)  # type: ignore[arg-type]
    if name != "muon" or any(p.dim() < 2 for p in params):
        raise ValueError("the peer has only sgd, and muon for matrices")
    steps, rescale = int(own.pop("steps", 5)), own.pop("rescale", False)
    refuse_rest(own)
    return Muon(params, common | {"steps": steps, "rescale": rescale})


def schedule_of(settings: Settings, steps: int) -> Callable[[int], float]:
    """Return the factor of the rate after some steps."""
    name, own = options(settings.pop("schedule", "constant"))
    warm_up, floor = int(settings.pop("warm-up", 0)), float(own.pop("floor", 0))
    refuse_rest(own)
    shapes: dict[str, Callable[[float], float]] = {
        "constant": lambda _: 1,
        "linear": lambda progress: 1 - progress,
        "cosine": lambda progress: (1 + math.cos(math.pi * progress)) / 2,
    }
    shape = shapes[name]

    def factor(done: int) -> float:
        if done < warm_up:
            return (done + 1) / warm_up
        return floor + (1 - floor) * shape((done - warm_up) / (steps - warm_up))

    return factor


def named(network: nn.Module, names: list[str]) -> list[Tensor]:
    """Return the parameters that names such as fc1, bn, bn.bias or bias stand for."""
    found: list[Tensor] = []
    for full, p in network.named_parameters():
        layer, _, part = full.rpartition(".")
        kind = re.sub(r"\d+$", "", layer)
        if {full, layer, kind, part, f"{kind}.{part}"} & set(names):
            found.append(p)
    return found


class Group:
    """Some parameters with their optimiser, which are frozen after so many steps."""

    def __init__(self, settings: Settings, params: list[Tensor], steps: int) -> None:
        self.params, self.steps = params, steps
        self.optimiser = optimiser_of(settings, params)
        self.rate = self.optimiser.param_groups[0]["lr"]
        self.factor = schedule_of(settings, steps)

    def update(self, done: int) -> None:
        if done >= self.steps:
            return
        self.optimiser.param_groups[0]["lr"] = self.rate * self.factor(done)
        self.optimiser.step()
        self.optimiser.zero_grad()
        if done + 1 == self.steps:
            for p in self.params:
                p.requires_grad = False


def groups_of(
    settings: Settings, network: nn.Module, steps: int, per_epoch: int
) -> list[Group]:
    """A parameter is in the first group that names it, or else takes the run's optimiser."""
    for p in named(network, settings.pop("freeze", "").split(",")):
        p.requires_grad = False
    rest: set[Tensor] = {p for p in network.parameters() if p.requires_grad}
    groups = []
    for text in settings.pop("group", []):
        names, own = options(text)
        inherited = [] if "schedule" in own else ["schedule", "warm-up"]
        if "optim" not in own:
            inherited += ["optim", "lr", "momentum", "nesterov", "weight-decay"]
        length = int(own.pop("epochs", 0)) * per_epoch
        span = length if length and "schedule" in own else steps
        own = {key: settings[key] for key in inherited if key in settings} | own
        params = [p for p in named(network, names.split("+")) if p in rest]
        rest -= set(params)
        groups.append(Group(own, params, span))
        groups[-1].steps = length or steps
        refuse_rest(own)
    params = [p for p in network.parameters() if p in rest]
    return [*groups, Group(settings, params, steps)]
