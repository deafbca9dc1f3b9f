"""Writes networks.json: norms and margins of small networks trained by PyTorch.

A layer's matrix is its Jacobian, with its batch normalisation, on inputs of the real
size. All-layer margins are found by SciPy's SLSQP. Everything is in float64.
"""

import copy
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy import stats
from scipy.optimize import minimize
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils import fusion

ROWS, CLASSES, SHAPE = 12, 3, (2, 6, 5)
STEPS, RATE = 40, 0.25

Block = Callable[[Tensor], Tensor]


class Network(nn.Module):
    """A chain of blocks, which are given the activation and the max-pooling to use."""

    normalised: tuple[tuple[str, str], ...] = ()
    activation: Block = staticmethod(torch.relu)

    def blocks(self, act: Block, pool: Block) -> list[Block]:
        raise NotImplementedError

    def gain(self, norms: dict[str, float]) -> float:
        """Returns the sum over paths of the product of the layers' norms."""
        return float(np.prod(list(norms.values())))

    def own_blocks(self) -> list[Block]:
        return self.blocks(self.activation, lambda x: functional.max_pool2d(x, 2))

    def forward(self, x: Tensor) -> Tensor:
        for block in self.own_blocks():
            x = block(x)
        return x


class Dense(Network):
    def __init__(self) -> None:
        super().__init__()
        self.fc1, self.fc2 = nn.Linear(60, 14), nn.Linear(14, 12, bias=False)
        self.fc3 = nn.Linear(12, CLASSES)

    def blocks(self, act: Block, pool: Block) -> list[Block]:
        return [
            lambda x: act(self.fc1(x.flatten(1))),
            lambda x: act(self.fc2(x)),
            self.fc3,
        ]


class Smooth(Dense):
    activation = staticmethod(torch.tanh)


class Convolutional(Network):
    normalised = (("conv1", "bn1"), ("fc1", "bn2"))

    def __init__(self) -> None:
        super().__init__()
        self.conv1, self.bn1 = nn.Conv2d(2, 3, 3, padding=2), nn.BatchNorm2d(3)
        self.conv2 = nn.Conv2d(3, 4, 3, stride=2, padding=2)
        self.fc1, self.bn2 = nn.Linear(4, 5, bias=False), nn.BatchNorm1d(5)
        self.fc2 = nn.Linear(5, CLASSES)

    def blocks(self, act: Block, pool: Block) -> list[Block]:
        return [
            lambda x: pool(act(self.bn1(self.conv1(x)))),
            lambda x: functional.avg_pool2d(act(self.conv2(x)), 2),
            lambda x: act(self.bn2(self.fc1(x.flatten(1)))),
            self.fc2,
        ]


class Residual(Network):
    activation = staticmethod(torch.tanh)

    def __init__(self) -> None:
        super().__init__()
        self.conv1, self.conv2 = nn.Conv2d(2, 2, 3, padding=1), nn.Conv2d(2, 3, 3, 2, 1)
        self.conv3, self.fc1 = nn.Conv2d(2, 3, 1, 2), nn.Linear(3, CLASSES)

    def blocks(self, act: Block, pool: Block) -> list[Block]:
        return [
            lambda x: act(x + self.conv1(x)),
            lambda x: (act(self.conv2(x)) + self.conv3(x)).mean((2, 3)),
            self.fc1,
        ]

    def gain(self, norms: dict[str, float]) -> float:
        return (1 + norms["conv1"]) * (norms["conv2"] + norms["conv3"]) * norms["fc1"]


def fold(model: Network) -> Network:
    model = copy.deepcopy(model).eval()
    for name, norm in model.normalised:
        layer, bn = getattr(model, name), getattr(model, norm)
        dense = isinstance(layer, nn.Linear)
        fuse: Any = fusion.fuse_linear_bn_eval if dense else fusion.fuse_conv_bn_eval
        setattr(model, name, fuse(layer, bn))
        setattr(model, norm, nn.Identity())
    return model.requires_grad_()


def weight_layers(model: nn.Module) -> dict[str, Any]:
    children = model.named_children()
    return {n: m for n, m in children if isinstance(m, nn.Linear | nn.Conv2d)}


def matrices(model: Network, x: Tensor) -> dict[str, np.ndarray]:
    seen: dict[nn.Module, Tensor] = {}
    layers = weight_layers(model)
    for layer in layers.values():
        layer.register_forward_pre_hook(lambda m, args: seen.update({m: args[0]}))
    model(x[:1])
    inputs = dict(seen)
    return {
        name: torch.autograd.functional.jacobian(layer, inputs[layer])
        .reshape(-1, inputs[layer].numel())
        .numpy()
        for name, layer in layers.items()
    }


def path_norm(model: Network) -> float:
    model = copy.deepcopy(model)
    for parameter in model.parameters():
        parameter.data.square_()
    x = torch.ones(1, *SHAPE)
    for block in model.blocks(lambda x: x, lambda x: 4 * functional.avg_pool2d(x, 2)):
        x = block(x)
    return x.sum().sqrt().item()


def fisher_rao(model: Network, x: Tensor, y: Tensor) -> float:
    theta, squares = list(model.parameters()), []
    for loss in functional.cross_entropy(model(x), y, reduction="none"):
        gradient = torch.autograd.grad(loss, theta, retain_graph=True)
        products = [(p * g).sum().item() for p, g in zip(theta, gradient, strict=True)]
        squares.append(sum(products) ** 2)
    return float(np.sqrt(np.mean(squares)))


def all_layer_margin(model: Network, x: Tensor, label: int) -> float:
    if model(x).argmax() != label:
        return 0
    blocks, sizes, h = model.own_blocks(), [], x
    for block in blocks:
        h = block(h)
        sizes.append(h.numel())

    def gap(delta: Tensor, rival: int) -> Tensor:
        h = x
        for block, part in zip(blocks, delta.split(sizes), strict=True):
            out = block(h)
            h = out + part.view_as(out) * h.norm()
        return h[0, rival] - h[0, label]

    def towards(rival: int) -> float:
        boundary = {
            "type": "ineq",
            "fun": lambda d: gap(torch.tensor(d), rival).item(),
            "jac": lambda d: torch.func.grad(gap)(torch.tensor(d), rival).detach(),
        }
        found = minimize(
            lambda d: (d @ d / 2, d),
            np.zeros(sum(sizes)),
            jac=True,
            method="SLSQP",
            constraints=boundary,
            options={"ftol": 1e-12, "maxiter": 200},
        ).x
        assert gap(torch.tensor(found), rival) > -1e-4
        return float(np.linalg.norm(found))

    return min(towards(k) for k in range(CLASSES) if k != label)


def power_law(layer: Any) -> tuple[float, float] | None:
    """Returns α and the largest eigenvalue. SciPy's Pareto index is α − 1."""
    w = layer.weight.detach().numpy()
    if w.ndim == 4:
        w = w.reshape(*w.shape[:2], -1).transpose(2, 0, 1) / np.sqrt(2)
    spectrum = np.sort(np.linalg.svd(w, compute_uv=False).flatten() ** 2)
    spectrum = spectrum[spectrum > 1e-5]
    if len(spectrum) < 10:
        return None
    fits = []
    for first in range(len(spectrum) - 1):
        tail = spectrum[first:]
        index = stats.pareto.fit(tail, floc=0, fscale=tail[0])[0]
        cdf = stats.pareto.cdf(tail, index, scale=tail[0])
        fits.append((np.abs(cdf - np.arange(len(tail)) / len(tail)).max(), index + 1))
    return min(fits)[1], spectrum[-1]


def layer_values(model: Network, start: Network, x: Tensor) -> dict[str, float]:
    now, then = matrices(model, x), matrices(start, x)
    weights = {n: m.weight.detach().numpy() for n, m in weight_layers(model).items()}
    norms: dict[str, dict[str, Any]] = {
        "frobenius_norm": {n: np.linalg.norm(w) for n, w in weights.items()},
        "spectral_norm": {n: np.linalg.norm(a, 2) for n, a in now.items()},
        "inf_norm": {n: np.linalg.norm(a, np.inf) for n, a in now.items()},
    }
    values: dict[str, Any] = {}
    for key, each in norms.items():
        values |= {f"{key}/{name}": norm for name, norm in each.items()}
        values[key] = model.gain(each)
        values[key + "/log"] = np.log(values[key])
    fro, spec = norms["frobenius_norm"], norms["spectral_norm"]
    ranks = {f"stable_rank/{n}": np.sum(a**2) / spec[n] ** 2 for n, a in now.items()}
    moved = {
        n: np.sum((weights[n] - m.weight.detach().numpy()) ** 2)
        for n, m in weight_layers(start).items()
    }
    return values | {
        **ranks,
        "stable_rank": sum(ranks.values()),
        "jiang/params": sum(w.size for w in weights.values()),
        "jiang/param_norm": sum(norm**2 for norm in fro.values()),
        "jiang/fro_over_spec": sum((fro[n] / spec[n]) ** 2 for n in now),
        "jiang/fro_dist": sum(moved.values()),
        "jiang/spec_dist": sum(np.linalg.norm(now[n] - then[n], 2) ** 2 for n in now),
        "moved": sum(moved[n] / spec[n] ** 2 for n in now),
    }


def output_values(model: Network, x: Tensor, y: Tensor) -> dict[str, float]:
    outputs = model(x).detach()
    others = outputs.scatter(1, y[:, None], -np.inf).amax(1)
    margins = (outputs[range(ROWS), y] - others).numpy()
    parts = {"": 10, "/min": 0, "/p25": 25, "/median": 50, "/p75": 75, "/max": 100}
    deep = [all_layer_margin(model, x[i : i + 1], int(y[i])) for i in range(ROWS)]
    return {f"margin{k}": np.percentile(margins, p) for k, p in parts.items()} | {
        "margin/mean": margins.mean(),
        "entropy": stats.entropy(outputs.softmax(1).numpy(), axis=1).mean(),
        "jiang/cross_entropy": functional.cross_entropy(outputs, y).item(),
        "fisher_rao": fisher_rao(model, x, y),
        "all_layer_margin": np.mean(deep),
        "all_layer_margin/p10": np.percentile(deep, 10),
        "all_layer_margin/median": np.median(deep),
    }


def jiang_values(v: dict[str, float], depth: int) -> dict[str, float]:
    gamma2, path2 = v["margin"] ** 2, v["path_norm"] ** 2
    spec, fro = v["spectral_norm"] ** 2, v["frobenius_norm"] ** 2
    values = {
        "neg_entropy": -v["entropy"],
        "fisher_rao": (depth + 1) ** 2 * v["fisher_rao"] ** 2,
        "path_norm": path2,
        "inverse_margin": 1 / gamma2,
        "path_norm_over_margin": path2 / gamma2,
        "log_spec_init_main": np.log(spec * v.pop("moved") / gamma2),
        "log_spec_orig_main": np.log(spec * v["jiang/fro_over_spec"] / gamma2),
    }
    assert v["margin"] > 0
    for name, product in {"spec": spec, "fro": fro}.items():
        for suffix, p in {"": product, "_over_margin": product / gamma2}.items():
            values[f"log_prod_of_{name}{suffix}"] = np.log(p)
            values[f"sum_of_{name}{suffix}"] = depth * p ** (1 / depth)
    return {"jiang/" + key: value for key, value in values.items()}


def case(model: Network, x: Tensor, y: Tensor) -> dict[str, Any]:
    for parameter in model.parameters():
        parameter.data = (parameter.data * 128).round() / 64  # exact in float32
    start = copy.deepcopy(model)
    optimiser = torch.optim.SGD(model.parameters(), lr=RATE)
    for _ in range(STEPS):
        optimiser.zero_grad()
        functional.cross_entropy(model(x), y).backward()
        optimiser.step()

    folded, flat = fold(model), nn.utils.parameters_to_vector
    theta = flat(model.parameters())
    v = layer_values(fold(model), fold(start), x) | output_values(folded, x, y)
    v |= {
        "params": len(theta),
        "param_norm": theta.norm().item(),
        "init_distance": (theta - flat(start.parameters())).norm().item(),
        "path_norm": path_norm(folded),
        "margin/normalised": v["margin"] / v["spectral_norm"],
        "margin/normalised_median": v["margin/median"] / v["spectral_norm"],
    }
    v |= jiang_values(v, len(weight_layers(model)))
    fits = {n: fit for n, m in weight_layers(model).items() if (fit := power_law(m))}
    v |= {f"power_law/{name}": alpha for name, (alpha, _) in fits.items()}
    v["power_law"] = np.mean([alpha for alpha, _ in fits.values()])
    v["power_law/weighted"] = np.mean([a * np.log10(top) for a, top in fits.values()])
    return {
        "start": [
            {"name": name, "shape": list(p.shape), "data": p.flatten().tolist()}
            for name, p in start.named_parameters()
        ],
        "values": v,
    }


def main() -> None:
    torch.manual_seed(0)
    torch.set_default_dtype(torch.float64)
    y = torch.arange(ROWS) % CLASSES
    x = (torch.randn(ROWS, *SHAPE) * 64).round() / 64 + (y - 1).view(-1, 1, 1, 1)
    kinds = [Dense, Smooth, Convolutional, Residual]
    fixture = {
        "inputs": x.flatten().tolist(),
        "labels": y.tolist(),
        "cases": {kind.__name__.lower(): case(kind(), x, y) for kind in kinds},
    }
    Path(__file__).with_suffix(".json").write_text(json.dumps(fixture) + "\n")


if __name__ == "__main__":
    main()
