"""Writes averaging.json and averaging.safetensors: what PyTorch's weight averages and ReduceLROnPlateau make of a small network."""

import copy
import json
from collections import OrderedDict
from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import nn
from torch.optim import SGD, swa_utils
from torch.optim.lr_scheduler import ReduceLROnPlateau

STEPS = 30

torch.manual_seed(0)
x, y = torch.randn(26, 4), torch.arange(26) % 3
layers = OrderedDict[str, nn.Module](
    fc1=nn.Linear(4, 5),
    bn1=nn.BatchNorm1d(5),
    tanh1=nn.Tanh(),
    fc2=nn.Linear(5, 3),
    bn2=nn.BatchNorm1d(3),
    tanh2=nn.Tanh(),
    fc3=nn.Linear(3, 3),
)
start = nn.Sequential(layers)


def numbers(model: nn.Module) -> list[float]:
    """Returns the weights, and then the statistics."""
    tensors = [
        *model.parameters(),
        *(b for b in model.buffers() if b.is_floating_point()),
    ]
    return [round(value, 8) for t in tensors for value in t.flatten().tolist()]


def update(model: nn.Module, optimiser: SGD) -> float:
    """Takes a step on all rows, and returns the loss before it."""
    optimiser.zero_grad()
    loss = nn.functional.cross_entropy(model.train()(x), y)
    loss.backward()
    optimiser.step()
    return loss.item()


def averaged(steps: range, decay: float | None = None) -> list[float]:
    """Returns the average of the iterates after some steps, with its statistics estimated anew."""
    model = copy.deepcopy(start)
    optimiser = SGD(model.parameters(), lr=0.2, momentum=0.5)
    average = swa_utils.AveragedModel(
        model, multi_avg_fn=swa_utils.get_ema_multi_avg_fn(decay) if decay else None
    )
    for step in range(1, STEPS + 1):
        update(model, optimiser)
        if step in steps:
            average.update_parameters(model)
    swa_utils.update_bn([x], average)
    return numbers(average.module)


def estimated(batch: int) -> list[float]:
    """Returns the start, with statistics from batches of a size."""
    model = copy.deepcopy(start)
    swa_utils.update_bn(x.split(batch), model)
    return numbers(model)


def plateau(key: str, cooldown: int, floor: float) -> list[float]:
    """Returns the rate of each step, and then the last network."""
    model = copy.deepcopy(start)
    optimiser = SGD(model.parameters(), lr=0.2, momentum=0.5)
    scheduler = ReduceLROnPlateau(
        optimiser,
        factor=0.7,
        patience=2,
        threshold=0.04,
        cooldown=cooldown,
        min_lr=0.2 * floor,
    )
    rates = []
    for _ in range(STEPS):
        rates.append(optimiser.param_groups[0]["lr"])
        loss = update(model, optimiser)
        scheduler.step(
            loss
            if key == "batch_loss"
            else nn.functional.cross_entropy(model.eval()(x), y).item()
        )
    return rates + numbers(model)


cases = {
    "x": x.flatten().tolist(),
    "swa": averaged(range(23, STEPS + 1)),
    "swa of every third": averaged(range(5, STEPS + 1, 3)),
    "ema": averaged(range(1, STEPS + 1), 0.9),
    "ema from step 8": averaged(range(8, STEPS + 1), 0.99),
    "statistics": estimated(10),
    "batch_loss": plateau("batch_loss", 0, 0.3),
    "train_loss": plateau("train_loss", 2, 0),
}
here = Path(__file__)
save_file(start.state_dict(), here.with_suffix(".safetensors"))
lines = ",\n".join(
    f"{json.dumps(name)}: {json.dumps(values)}" for name, values in cases.items()
)
here.with_suffix(".json").write_text("{\n" + lines + "\n}\n")
