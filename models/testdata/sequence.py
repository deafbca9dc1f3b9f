"""Writes sequence.json: PyTorch twins of the sequence models, in float64.

The state-space layers are convolutions with their impulse responses, not scans.
Run it in this folder.
"""

import json
from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

ROWS, CHANNELS, HEIGHT, COLUMNS, CLASSES = 3, 2, 5, 2, 3
WIDTH, STATES = 3, 2
FLOOR = 1e-5


class Weights(dict[str, Tensor]):
    """Draws each parameter when it is first asked for."""

    def draw(self, name: str, *shape: int, low: float = -1, high: float = 1) -> Tensor:
        if name not in self:
            values = (low + (high - low) * torch.rand(shape)).double()
            self[name] = values.round(decimals=3).requires_grad_()
        return self[name]

    def complex(self, name: str, *shape: int) -> Tensor:
        return self.draw(name + "_re", *shape) + 1j * self.draw(name + "_im", *shape)

    def dense(self, name: str, x: Tensor, out: int, bias: bool) -> Tensor:
        weight = self.draw(name + ".weight", out, x.shape[-1])
        return x @ weight.T + (self.draw(name + ".bias", out) if bias else 0)


def convolve(w: Weights, name: str, response: Tensor, u: Tensor) -> Tensor:
    """The response is [steps, out, in]."""
    padded = functional.pad(u.mT, (len(response) - 1, 0))
    y = functional.conv1d(padded, response.real.flip(0).permute(1, 2, 0))
    return y.mT + w.draw(name + ".D", WIDTH) * u


def coupled(w: Weights, name: str, log_pole: Tensor, gain: Tensor, u: Tensor) -> Tensor:
    b, c = w.complex(name + ".B", STATES, WIDTH), w.complex(name + ".C", WIDTH, STATES)
    powers = (torch.arange(u.shape[1])[:, None] * log_pole).exp()
    return convolve(w, name, torch.einsum("on,kn,ni->koi", c, powers * gain, b), u)


def lru(w: Weights, block: int, u: Tensor) -> Tensor:
    name = f"lru{block}"
    nu = w.draw(name + ".nu_log", STATES, low=-8, high=0)
    log_pole = -FLOOR - nu.exp() + 1j * w.draw(name + ".theta_log", STATES).exp()
    return coupled(w, name, log_pole, (1 - log_pole.exp().abs() ** 2).sqrt(), u)


def hold(w: Weights, name: str, *shape: int) -> tuple[Tensor, Tensor]:
    step = w.draw(name + ".log_dt", shape[-1], low=-7, high=0).exp()
    a = -FLOOR / step - w.draw(name + ".log_A_real", *shape).exp()
    a = a + 1j * w.draw(name + ".A_imag", *shape, low=0, high=6)
    return step * a, ((step * a).exp() - 1) / a


def s5(w: Weights, block: int, u: Tensor) -> Tensor:
    return coupled(w, f"s5_{block}", *hold(w, f"s5_{block}", STATES), u)


def s4d(w: Weights, block: int, u: Tensor) -> Tensor:
    name = f"s4d{block}"
    log_pole, gain = hold(w, name, STATES, WIDTH)
    powers = (torch.arange(u.shape[1])[:, None, None] * log_pole).exp()
    c = w.complex(name + ".C", WIDTH, STATES)
    response = torch.einsum("hn,knh->kh", c, powers * gain)
    return convolve(w, name, response.diag_embed(), u)


def glu(w: Weights, block: int, y: Tensor) -> Tensor:
    v = functional.gelu(y)
    return v * w.dense(f"glu{block}", v, WIDTH, False).sigmoid()


def mlp(w: Weights, block: int, y: Tensor) -> Tensor:
    hidden = w.dense(f"stepfc{2 * block}", y, WIDTH, True).relu()
    return w.dense(f"stepfc{2 * block + 1}", hidden, WIDTH, True)


Part = Callable[[Weights, int, Tensor], Tensor]
Field = Callable[[Tensor], Tensor]


def ssm(w: Weights, steps: Tensor, system: Part, mixing: Part, skip: float) -> Tensor:
    u = w.dense("stepfc1", steps, WIDTH, False)
    for block in (1, 2):
        u = mixing(w, block, system(w, block, u)) + skip * u
    return w.dense("fc1", u.mean(1), CLASSES, False)


def advance(field: Field, x: Tensor, h: float, euler: bool) -> Tensor:
    slopes = [field(x)]
    if euler:
        return x + h * slopes[0]
    for share in (0.5, 0.5, 1):
        slopes.append(field(x + share * h * slopes[-1]))
    return x + h / 6 * (slopes[0] + 2 * slopes[1] + 2 * slopes[2] + slopes[3])


def ode(w: Weights, x: Tensor, sigma: Field, euler: bool) -> Tensor:
    h = w.dense("fc1", x.flatten(1), WIDTH, True)
    for _ in range(3):
        h = advance(lambda z: w.dense("ode1", sigma(z), WIDTH, True), h, 1 / 3, euler)
    return w.dense("fc2", h, CLASSES, True)


def lpv(w: Weights, steps: Tensor) -> Tensor:
    n, k = STATES, 2
    s, damping = w.draw("lpv1.rotation", n, n), w.draw("lpv1.damping", n, n)
    varying = w.draw("lpv1.A", k * n, n).view(k, n, n)
    a0 = s - s.T - damping.T @ damping - (varying.mT @ varying).sum(0) / 2
    a0 = a0 - (k / 2 + 0.01) * torch.eye(n, dtype=torch.float64)
    a = torch.cat([a0[None], varying])
    b = w.draw("lpv1.B", (k + 1) * n, steps.shape[2] - k).view(k + 1, n, -1)
    c = w.draw("lpv1.C", (k + 1) * CLASSES, n).view(k + 1, CLASSES, n)

    def at(step: Tensor, matrices: Tensor, z: Tensor) -> Tensor:
        p = functional.pad(step[:, -k:].clamp(-1, 1), (1, 0), value=1)
        return torch.einsum("rk,koi,ri->ro", p, matrices, z)

    def field(step: Tensor) -> Field:
        return lambda z: at(step, a, z) + at(step, b, step[:, :-k])

    x = torch.zeros(ROWS, n, dtype=torch.float64)
    for step in steps.unbind(1):
        x = advance(field(step), x, 0.1, False)
    return at(steps[:, -1], c, x)


def twin(model: Callable[[Weights], Tensor]) -> dict[str, object]:
    """Gives a model's outputs, and its parameters with the loss's gradient."""
    w = Weights()
    outputs = model(w)
    loss = functional.cross_entropy(outputs, torch.arange(ROWS))
    gradients = torch.autograd.grad(loss, list(w.values()))
    return {
        "Outputs": outputs.flatten().tolist(),
        "Params": {
            key: {
                "Shape": list(value.shape),
                "Values": value.flatten().tolist(),
                "Gradient": [float(f"{g:.9g}") for g in gradient.flatten()],
            }
            for (key, value), gradient in zip(w.items(), gradients, strict=True)
        },
    }


def main() -> None:
    torch.manual_seed(0)
    x = torch.randn(ROWS, CHANNELS, HEIGHT, COLUMNS).double().round(decimals=3)
    rows, pixels = x.permute(0, 2, 3, 1).flatten(2), x.flatten(2).mT
    models: dict[str, Callable[[Weights], Tensor]] = {
        "lru": lambda w: ssm(w, rows, lru, glu, 1),
        "s4d": lambda w: ssm(w, pixels, s4d, mlp, 0.5),
        "s5": lambda w: ssm(w, rows, s5, glu, 0),
        "euler": lambda w: ode(w, x, torch.relu, True),
        "rk4": lambda w: ode(w, x, torch.tanh, False),
        "lpv": lambda w: lpv(w, rows),
    }
    twins = {name: twin(model) for name, model in models.items()}
    fixture = {"Shape": list(x.shape[1:]), "X": x.flatten().tolist(), "Twins": twins}
    Path("sequence.json").write_text(json.dumps(fixture, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
