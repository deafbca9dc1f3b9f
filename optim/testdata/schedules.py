"""Writes schedules.json: the rates that PyTorch's schedulers give an optimiser of rate 1 over 30 steps."""

import json
from collections.abc import Callable
from pathlib import Path

import torch
from torch.optim import SGD
from torch.optim import lr_scheduler as lr

STEPS = 30
STEPS_PER_EPOCH = 4


def rates(make: Callable[[SGD], lr.LRScheduler], every: int = 1) -> list[float]:
    """Returns the rate of each step, with a scheduler that is advanced after every so many."""
    optimiser = SGD([torch.zeros(1, requires_grad=True)], lr=1.0)
    scheduler = make(optimiser)
    seen = []
    for step in range(1, STEPS + 1):
        seen.append(optimiser.param_groups[0]["lr"])
        optimiser.step()
        if step % every == 0:
            scheduler.step()
    return seen


cases = {
    "linear": rates(lambda o: lr.LinearLR(o, 1.0, 0.0, STEPS)),
    "linear to a floor": rates(lambda o: lr.LinearLR(o, 1.0, 0.2, 21)),
    "linear after a warm-up": rates(
        lambda o: lr.SequentialLR(
            o, [lr.LinearLR(o, 0.2, 1.0, 4), lr.LinearLR(o, 1.0, 0.0, STEPS - 5)], [5]
        )
    ),
    "one cycle": rates(lambda o: lr.OneCycleLR(o, 1.0, STEPS, cycle_momentum=False)),
    "one straight cycle": rates(
        lambda o: lr.OneCycleLR(
            o,
            1.0,
            STEPS,
            pct_start=0.23,
            anneal_strategy="linear",
            cycle_momentum=False,
            div_factor=5,
            final_div_factor=4,
        )
    ),
    "one cycle that hardly rises": rates(
        lambda o: lr.OneCycleLR(o, 1.0, STEPS, pct_start=0.01, cycle_momentum=False)
    ),
    "milestones in steps": rates(lambda o: lr.MultiStepLR(o, [1, 7, 7, 20], 0.5)),
    "milestones in epochs": rates(
        lambda o: lr.MultiStepLR(o, [2, 5]), every=STEPS_PER_EPOCH
    ),
}
lines = ",\n".join(
    f"{json.dumps(name)}: {json.dumps(values)}" for name, values in cases.items()
)
Path(__file__).with_suffix(".json").write_text("{\n" + lines + "\n}\n")
