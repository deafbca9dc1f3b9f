"""Trains a PyTorch twin of each run in runs_test.go, and stores what it saw.

    python twin.py

It writes start/MODEL.safetensors, the weights that PyTorch drew, and
runs.safetensors, the data and the results. The twins train in float64.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import Tensor, nn, optim
from torch.nn import functional
from torch.optim import lr_scheduler

# isort: split
import draws
from draws import Augment

HERE = Path(__file__).parent
STEPS, TRAIN_ROWS, TEST_ROWS, OUTPUTS = 20, 23, 6, 4
SHAPES = {
    "table": (7,),
    "images": (3, 7, 6),
    "large images": (2, 12, 13),
    "numbers": (7,),  # regression, like the next
    "pictures": (3, 7, 6),
}


class Dropout(nn.Module):
    """Dropout with gengap's masks."""

    def __init__(self, p: float) -> None:
        super().__init__()
        self.p, self.place, self.step = p, 0, 0

    def forward(self, x: Tensor) -> Tensor:
        if not self.training:
            return x
        return x * draws.kept(x.shape, self.p, self.place, self.step) / (1 - self.p)


class Residual(nn.Module):
    def __init__(self, body: list[nn.Module], shortcut: list[nn.Module]) -> None:
        super().__init__()
        self.body, self.shortcut = nn.Sequential(*body), nn.Sequential(*shortcut)

    def forward(self, x: Tensor) -> Tensor:
        return self.body(x) + self.shortcut(x)


class Tied(nn.Module):
    """A layer of a user's own, which uses one matrix twice."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.weight = nn.Linear(width, width).weight
        self.gain = nn.Parameter(torch.rand(width) + 0.5)

    def forward(self, x: Tensor) -> Tensor:
        return torch.tanh(x @ self.weight.T) @ self.weight.T * self.gain


ACTIVATIONS = {
    nn.ReLU: "relu",
    nn.LeakyReLU: "leakyrelu",
    nn.Tanh: "tanh",
    nn.Sigmoid: "sigmoid",
    nn.GELU: "gelu",
}
KINDS: dict[type, str] = {
    nn.Linear: "fc",
    nn.Conv2d: "conv",
    nn.BatchNorm1d: "bn",
    nn.BatchNorm2d: "bn",
    Tied: "tied",
    **ACTIVATIONS,
}

Layers = list[nn.Module]
fc, conv, relu = nn.LazyLinear, nn.LazyConv2d, nn.ReLU


def head() -> Layers:
    return [nn.Flatten(), fc(OUTPUTS)]


def hidden(out: int, size: int, stride: int = 1) -> Layers:
    return [conv(out, size, stride, size // 2), relu()]


def normed(out: int, size: int, stride: int = 1) -> Layers:
    return [conv(out, size, stride, size // 2, bias=False), nn.LazyBatchNorm2d()]


def activated(activation: nn.Module) -> Layers:
    return [fc(9), activation, *head()]


# fmt: off
MODELS: dict[str, Callable[[], Layers]] = {
    "mlp": lambda: [fc(9), relu(), *head()],
    "wide": lambda: [fc(37), relu(), fc(18), relu(), *head()],
    "no-bias": lambda: [fc(9, bias=False), relu(), fc(OUTPUTS, bias=False)],
    "linear": head,
    "leaky": lambda: [fc(9), nn.LeakyReLU(), *activated(nn.LeakyReLU(0.3))],
    "tanh": lambda: activated(nn.Tanh()),
    "sigmoid": lambda: activated(nn.Sigmoid()),
    "gelu": lambda: activated(nn.GELU()),
    "conv": lambda: [conv(17, 3, 2, 1), relu(), conv(3, 2, bias=False), *head()],
    "strided": lambda: [conv(2, 1, 1, 1), nn.Tanh(), conv(3, 4, 3, 2), *head()],
    "maxpool": lambda: [conv(3, 1), nn.MaxPool2d(3, 1), nn.MaxPool2d(2), *head()],
    "avgpool": lambda: [conv(3, 1), nn.AvgPool2d(3, 1), nn.AvgPool2d(2), *head()],
    "global": lambda: [conv(OUTPUTS, 3), nn.GELU(), nn.AdaptiveAvgPool2d(1)],
    "picture": lambda: [conv(3, 3), nn.Tanh(), conv(2, 4)],
    "dropout": lambda: [
        fc(9), relu(), Dropout(0.2), fc(9), relu(), Dropout(0.6), *head(),
    ],
    "dropout-images": lambda: [Dropout(0.1), conv(2, 3), Dropout(0.3), *head()],
    "bn": lambda: [
        fc(9), nn.LazyBatchNorm1d(), relu(),
        fc(6), nn.LazyBatchNorm1d(eps=0.01, momentum=0.3), *head(),
    ],
    "bn-images": lambda: [*normed(3, 3, 2), relu(), *head()],
    "residual": lambda: [
        Residual([fc(5), nn.Tanh(), fc(7)], []),
        Residual([fc(6), relu()], [fc(6, bias=False)]), *head(),
    ],
    "own": lambda: [Tied(7), *head()],
    "cnn": lambda: [
        *hidden(3, 3), nn.MaxPool2d(2), *hidden(4, 3), nn.MaxPool2d(2),
        nn.Flatten(), fc(6), relu(), *head(),
    ],
    "cnn-options": lambda: [
        *normed(3, 3), nn.GELU(), Dropout(0.2), nn.MaxPool2d(2), nn.Flatten(),
        fc(6, bias=False), nn.LazyBatchNorm1d(), nn.GELU(), Dropout(0.2),
        fc(OUTPUTS, bias=False),
    ],
    "lenet": lambda: [
        *hidden(2, 5), nn.MaxPool2d(2), conv(4, 5), relu(), nn.MaxPool2d(2),
        nn.Flatten(), fc(6), relu(), *head(),
    ],
    "vgg": lambda: [
        *hidden(3, 3), *hidden(3, 3), nn.MaxPool2d(2),
        nn.Flatten(), fc(6), relu(), *head(),
    ],
    "nin": lambda: [
        *hidden(6, 3, 2), *hidden(6, 1), *hidden(6, 1),
        nn.AdaptiveAvgPool2d(1), *head(),
    ],
    "resnet": lambda: [
        *normed(3, 3), relu(),
        Residual([*normed(3, 3), relu(), *normed(3, 3)], []), relu(),
        Residual([*normed(5, 3, 2), relu(), *normed(5, 3)], normed(5, 1, 2)), relu(),
        nn.AdaptiveAvgPool2d(1), *head(),
    ],
}
# fmt: on


def squared_error(output: Tensor, target: Tensor) -> Tensor:
    if target.dim() == 1:
        target = functional.one_hot(target, OUTPUTS)
    return functional.mse_loss(output, target.double())


WEIGHTS = torch.tensor([1, 5, 0.5, 1], dtype=torch.float64)
BALANCED = 1 / torch.tensor([6, 6, 6, 5], dtype=torch.float64)


def weighted(weights: Tensor, smoothing: float = 0) -> Callable:
    return partial(functional.cross_entropy, weight=weights, label_smoothing=smoothing)


def weighted_hinge(output: Tensor, target: Tensor) -> Tensor:
    """PyTorch divides this loss by the rows, and gengap by their weights."""
    loss = functional.multi_margin_loss(output, target, weight=WEIGHTS)
    return loss / WEIGHTS[target].mean()


def averaged(model: nn.Module, x: Tensor, views: int) -> Tensor:
    """The mean output over 1, 2 or 6 views."""
    if views == 1:
        return model(x)
    if views == 2:
        return (model(x) + model(x.flip(3))) / 2
    padded = functional.pad(x, [1] * 4, "reflect")
    parts = [x, x, padded[:, :, :-2, :-2], padded[:, :, 2:, 2:]]
    return torch.stack([averaged(model, part, 2) for part in parts]).mean(0)


def warm_up(then: Callable[..., lr_scheduler.LRScheduler]) -> Callable:
    """Four steps of warming up, and then another schedule."""
    return lambda o: lr_scheduler.SequentialLR(
        o, [lr_scheduler.LinearLR(o, 1 / 4, total_iters=3), then(o)], [4]
    )


def cosine(steps: int, floor: float = 0) -> Callable[..., lr_scheduler.LRScheduler]:
    return lambda o: lr_scheduler.CosineAnnealingLR(o, steps, floor * o.defaults["lr"])


constant = partial(lr_scheduler.ConstantLR, factor=1)
sgd = partial(optim.SGD, lr=0.05)
adam = partial(optim.Adam, lr=0.01)
adamw = partial(optim.AdamW, lr=0.01, weight_decay=0.3)
rmsprop = partial(optim.RMSprop, lr=0.003)


@dataclass
class Run:
    model: str = "mlp"
    data: str = "table"
    loss: Callable[[Tensor, Tensor], Tensor] = functional.cross_entropy
    optimizer: Callable[..., optim.Optimizer] = sgd
    schedule: Callable[..., lr_scheduler.LRScheduler] = constant
    by_epoch: bool = False  # when the schedule moves
    batch: int = 6
    clip: float = 0
    augment: Augment = field(default_factory=Augment)
    weights: Tensor | None = None  # of the classes, which the loss has too
    views: int = 1


FLAT = "mlp wide no-bias leaky tanh sigmoid gelu dropout bn residual own"
IMAGES = "linear conv strided maxpool avgpool global dropout-images bn-images"
READY = "cnn cnn-options vgg nin resnet"
RUNS = {
    **{model: Run(model) for model in FLAT.split()},
    **{model: Run(model, "images") for model in IMAGES.split() + READY.split()},
    "lenet": Run("lenet", "large images"),
    "picture": Run("picture", "pictures", squared_error),
    "lone row": Run("bn", batch=11),
    "lone image": Run("bn-images", "images", batch=11),
    "own lone row": Run("own", batch=11),
    "hinge": Run(loss=functional.multi_margin_loss),
    "squared error": Run(loss=squared_error),
    "regression": Run(data="numbers", loss=squared_error),
    "weight decay": Run(optimizer=partial(sgd, weight_decay=0.1)),
    "momentum": Run(optimizer=partial(sgd, momentum=0.9)),
    "nesterov": Run(
        optimizer=partial(sgd, momentum=0.8, nesterov=True, weight_decay=0.1)
    ),
    "adam": Run(optimizer=adam),
    "adam options": Run(
        optimizer=partial(adam, betas=(0.7, 0.9), eps=0.01, weight_decay=0.1)
    ),
    "adamw": Run(optimizer=adamw),
    "rmsprop": Run(optimizer=rmsprop),
    "rmsprop options": Run(
        optimizer=partial(rmsprop, alpha=0.9, eps=0.01, momentum=0.8, weight_decay=0.1)
    ),
    "step": Run(
        optimizer=partial(sgd, momentum=0.9),
        schedule=partial(lr_scheduler.StepLR, step_size=7, gamma=0.5),
    ),
    "step by epoch": Run(
        schedule=partial(lr_scheduler.StepLR, step_size=2), by_epoch=True
    ),
    "cosine": Run(optimizer=adamw, schedule=cosine(STEPS)),
    "cosine floor": Run(
        optimizer=partial(rmsprop, momentum=0.5), schedule=cosine(25, 0.2)
    ),
    "warm-up": Run(optimizer=adam, schedule=warm_up(constant)),
    "warm-up cosine": Run(schedule=warm_up(cosine(STEPS - 4))),
    "clip": Run(optimizer=partial(sgd, momentum=0.9, weight_decay=0.1), clip=0.6),
    "clip adam": Run(optimizer=adam, clip=0.6),
    "crop": Run("strided", "images", augment=Augment(crop=2)),
    "flip": Run("strided", "images", augment=Augment(flip=True)),
    "reflect": Run("strided", "images", augment=Augment(3, "reflect")),
    "alternate": Run("strided", "images", augment=Augment(flip=True, alternate=True)),
    "cutout": Run("strided", "images", augment=Augment(cutout=4)),
    "mixup": Run(augment=Augment(mixup=0.4)),
    "mixup hinge": Run(loss=functional.multi_margin_loss, augment=Augment(mixup=2)),
    "mixup numbers": Run(
        data="numbers", loss=squared_error, batch=11, augment=Augment(mixup=1)
    ),
    "smoothing": Run(loss=partial(functional.cross_entropy, label_smoothing=0.2)),
    "weights": Run(loss=weighted(WEIGHTS), weights=WEIGHTS),
    "weights smoothing": Run(loss=weighted(WEIGHTS, 0.3), weights=WEIGHTS),
    "weights hinge": Run(loss=weighted_hinge, weights=WEIGHTS),
    "balanced": Run(loss=weighted(BALANCED), weights=BALANCED),
    "mirror views": Run("strided", "images", views=2),
    "six views": Run("resnet", "images", views=6),
    "recipe": Run(
        "cnn-options",
        "images",
        weighted(WEIGHTS, 0.2),
        augment=Augment(2, "reflect", True, True, 2, 0.7),
        weights=WEIGHTS,
        views=6,
    ),
    "everything": Run(
        "cnn-options",
        "images",
        optimizer=adamw,
        schedule=warm_up(cosine(STEPS - 4)),
        clip=2,
        augment=Augment(crop=1, flip=True),
    ),
}


def draw_data(name: str) -> tuple[Tensor, Tensor]:
    torch.manual_seed(1)
    rows = TRAIN_ROWS + TEST_ROWS
    x = torch.randn(rows, *SHAPES[name])
    if name in ("numbers", "pictures"):
        return x, torch.randn(rows, OUTPUTS)
    return x, torch.arange(rows) % OUTPUTS


def build(name: str, x: Tensor) -> nn.Module:
    torch.manual_seed(2)
    model = nn.Sequential(*MODELS[name](), nn.Flatten())
    model.eval()(x)  # gives the lazy layers their sizes
    for norm in norms(model):
        for values in (norm.weight, norm.bias, norm.running_mean, norm.running_var):
            assert values is not None
            values.data += torch.rand_like(values) - 0.5
    return model


def norms(model: nn.Module) -> list[nn.BatchNorm1d | nn.BatchNorm2d]:
    return [
        m for m in model.modules() if isinstance(m, nn.BatchNorm1d | nn.BatchNorm2d)
    ]


def named(model: nn.Module) -> Iterator[tuple[str, nn.Module]]:
    """The layers under gengap's names: fc1, relu1, fc2, …."""
    counts: Counter[str] = Counter()
    for layer in model.modules():
        if kind := KINDS.get(type(layer)):
            counts[kind] += 1
            yield f"{kind}{counts[kind]}", layer


def state(model: nn.Module) -> dict[str, Tensor]:
    return {
        f"{name}.{part}": values
        for name, layer in named(model)
        for part, values in layer.state_dict(keep_vars=True).items()
    }


def set_mode(model: nn.Module, step: int, rows: int) -> None:
    model.train()
    for place, m in enumerate(m for m in model.modules() if isinstance(m, Dropout)):
        m.place, m.step = place, step
    for norm in norms(model):
        if rows == 1 and isinstance(norm, nn.BatchNorm1d):
            norm.eval()  # PyTorch refuses a lone row


def watch(model: nn.Module, seen: dict[str, Tensor]) -> None:
    """Notes each activation and gradient of the first pass."""

    def note(key: str, *values: Tensor) -> None:
        seen.setdefault(key, values[-1].detach().clone())

    for name, layer in named(model):
        if type(layer) in ACTIVATIONS:
            layer.register_forward_hook(partial(note, f"activation/{name}"))
        for part, values in layer.named_parameters():
            values.register_hook(partial(note, f"gradient/{name}.{part}"))


def train(run: Run, model: nn.Module, x: Tensor, y: Tensor) -> dict[str, Tensor]:
    seen: dict[str, Tensor] = {}
    watch(model, seen)
    optimizer = run.optimizer(model.parameters())
    schedule = run.schedule(optimizer)
    losses, clipped = [], 0
    for step, (rows, ends_epoch) in zip(
        range(1, STEPS + 1), draws.batches(TRAIN_ROWS, run.batch)
    ):
        set_mode(model, step, len(rows))
        epoch = (step - 1) // -(-TRAIN_ROWS // run.batch)
        inputs = draws.augmented(x[rows], run.augment, step, rows, epoch)
        share = draws.share(run.augment.mixup, step) if run.augment.mixup else 1
        inputs = share * inputs + (1 - share) * inputs.roll(1, 0)
        if step == 1 and run.augment != Augment():
            seen["inputs"] = inputs
        optimizer.zero_grad()
        output = model(inputs)
        own, other = run.loss(output, y[rows]), run.loss(output, y[rows].roll(1, 0))
        losses.append(share * own + (1 - share) * other)
        losses[-1].backward()
        if run.clip:
            norm = nn.utils.clip_grad_norm_(model.parameters(), run.clip)
            clipped += int(norm > run.clip)
        optimizer.step()
        if ends_epoch or not run.by_epoch:
            schedule.step()
    assert not run.clip or 0 < clipped < STEPS, "clipping must both act and rest"

    model.eval()
    seen["batch_loss"] = torch.stack(losses)
    for key, part in ("train", slice(TRAIN_ROWS)), ("test", slice(TRAIN_ROWS, None)):
        loss = run.loss(averaged(model, x[part], run.views), y[part])
        if run.weights is not None:  # every split is divided by the training rows' mean
            loss *= run.weights[y[part]].mean() / run.weights[y[:TRAIN_ROWS]].mean()
        seen[f"{key}_loss"] = loss.reshape(1)
    final = {f"final/{k}": v for k, v in state(model).items() if v.is_floating_point()}
    return seen | final


def main() -> None:
    torch.set_num_threads(1)
    (HERE / "start").mkdir(exist_ok=True)
    stored: dict[str, Tensor] = {}
    for name, run in RUNS.items():
        x, y = draw_data(run.data)
        stored |= {f"data/{run.data}/x": x, f"data/{run.data}/y": y}
        model = build(run.model, x)
        save_file(state(model), HERE / "start" / f"{run.model}.safetensors")
        for key, values in train(run, model.double(), x.double(), y).items():
            stored[f"{name}/{key}"] = values
    floats = {key: v.detach().float().contiguous() for key, v in stored.items()}
    save_file(floats, HERE / "runs.safetensors")


if __name__ == "__main__":
    main()
