"""Train on CIFAR-10 in PyTorch, in float32, by a file of gengap's settings.

Arguments of the form --key=value override the file. A setting that is not implemented
here is an error. The last line printed is JSON: the accuracy, or with --trial the
fastest layout and thread count.
"""

import argparse
import itertools
import json
import math
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import networks
import tomllib
import torch
import torch._dynamo  # every optimiser imports it; here its time counts as importing
from optimisers import Settings, groups_of, refuse_rest
from torch import Tensor, nn

SIDE, RECORD = 32, 1 + 3 * 32 * 32
LAYOUTS = {"default": torch.contiguous_format, "channels_last": torch.channels_last}
# Each view is a weight, a shift down and across, and whether it is mirrored.
VIEWS = {
    "none": [(1.0, 0, False)],
    "mirror": [(0.5, 0, False), (0.5, 0, True)],
    "six": [
        (0.125 if shift else 0.25, shift, mirror)
        for shift in (0, -1, 1)
        for mirror in (False, True)
    ],
}


def read(files: list[Path]) -> Tensor:
    """Return the records, a label and an image each, as bytes."""
    content = bytearray(sum(file.stat().st_size for file in files))
    rest = memoryview(content)
    for file in files:
        with file.open("rb") as opened:
            rest = rest[opened.readinto(rest) :]
    return torch.frombuffer(content, dtype=torch.uint8).view(-1, RECORD)


class Images:
    """CIFAR-10 as bytes, standardised and augmented a batch at a time."""

    def __init__(self, settings: Settings, folder: Path, device: str) -> None:
        train = read([folder / f"data_batch_{n}.bin" for n in range(1, 6)])
        test = read([folder / "test_batch.bin"])
        self.train = train[: int(settings.pop("train-rows", len(train)))].to(device)
        self.test = test[: int(settings.pop("test-rows", len(test)))].to(device)
        moments = torch.zeros(2, 3, dtype=torch.float64, device=device)
        for records in self.train.split(250):
            x = records[:, 1:].float().view(-1, 3, SIDE * SIDE)
            moments += torch.stack([x.sum((0, 2)), x.square_().sum((0, 2))])
        mean, square = moments.view(2, 3, 1, 1) / (len(self.train) * SIDE * SIDE)
        self.mean, self.std = mean.float(), (square - mean**2).sqrt().float()

        self.crop = int(settings.pop("crop", 0))
        self.padding = settings.pop("crop-padding", "zero")
        self.cutout = int(settings.pop("cutout", 0))
        self.flip = settings.pop("flip", False)
        self.alternate = settings.pop("alternate-flips", False)
        self.first_flips = torch.rand(len(self.train), device=device) < 0.5

    def standardised(self, records: Tensor, border: int = 0) -> Tensor:
        x = records[:, 1:].float().view(-1, 3, SIDE, SIDE)
        if border and self.padding == "black":
            return nn.functional.pad(x, [border] * 4).sub_(self.mean).div_(self.std)
        x = x.sub_(self.mean).div_(self.std)
        mode = "reflect" if self.padding == "reflect" else "constant"
        return nn.functional.pad(x, [border] * 4, mode) if border else x

    def augmented(self, rows: Tensor, epoch: int) -> tuple[Tensor, Tensor]:
        records, count, device = self.train[rows], len(rows), rows.device
        x = self.standardised(records, self.crop)
        if self.crop:
            down, across = torch.randint(2 * self.crop + 1, (2, count), device=device)
            crops = x.unfold(2, SIDE, 1).unfold(3, SIDE, 1)
            x = crops[torch.arange(count, device=device), :, down, across]
        if self.flip:
            flips = torch.rand(count, device=device) < 0.5
            if self.alternate:
                flips = self.first_flips[rows] ^ (epoch % 2 == 1)
            x = torch.where(flips.view(-1, 1, 1, 1), x.flip(3), x)
        if self.cutout:
            corner = torch.randint(SIDE, (2, count, 1), device=device)
            at = torch.arange(SIDE, device=device) - corner + self.cutout // 2
            down, across = (at >= 0) & (at < self.cutout)
            x.masked_fill_(down[:, None, :, None] & across[:, None, None, :], 0)
        return x, records[:, 0].long()

    def batches(self, size: int) -> Iterator[tuple[Tensor, Tensor]]:
        """If an epoch's last batch is under half full, the last two share their rows."""
        for epoch in itertools.count():
            order = torch.randperm(len(self.train), device=self.train.device)
            parts = list(order.split(size))
            if len(parts) > 1 and 2 * len(parts[-1]) < size:
                parts[-2:] = torch.cat(parts[-2:]).tensor_split(2)
            for rows in parts:
                yield self.augmented(rows, epoch)


class Run:
    def __init__(
        self, settings: Settings, images: Images, layout: str, device: str
    ) -> None:
        self.images, self.layout = images, LAYOUTS[layout]
        self.network = networks.build(
            settings.pop("model"),
            settings.pop("activation", "relu"),
            not settings.pop("no-bias", False),
        ).to(device)
        if settings.pop("init-identity", False):
            networks.start_as_identity(self.network)
        if settings.pop("init-whiten", False):
            weight = self.network.get_parameter("conv1.weight")
            networks.whiten(weight, images.standardised(images.train[:5000]))
        self.network.to(memory_format=self.layout)  # type: ignore[call-overload]

        batch = int(settings.pop("batch"))
        self.batches = images.batches(batch)
        self.per_epoch = math.ceil(len(images.train) / batch)
        limits = [int(settings.pop("epochs", 0)) * self.per_epoch]
        self.steps = min(n for n in [*limits, int(settings.pop("steps", 0))] if n)
        self.groups = groups_of(settings, self.network, self.steps, self.per_epoch)
        self.smoothing = float(settings.pop("label-smoothing", 0))
        self.views = VIEWS[settings.pop("test-views", "none")]
        every = {"end": self.steps, "epoch": self.per_epoch}
        self.evaluate_every = every[settings.pop("eval-every", "epoch")]
        refuse_rest(settings)

    def forward(self, x: Tensor) -> Tensor:
        return self.network(x.contiguous(memory_format=self.layout))

    def step(self, done: int) -> None:
        x, labels = next(self.batches)
        nn.functional.cross_entropy(
            self.forward(x), labels, label_smoothing=self.smoothing
        ).backward()
        for group in self.groups:
            group.update(done)

    def view(self, x: Tensor, shift: int, mirror: bool) -> Tensor:
        if shift:
            window = slice(1 + shift, 1 + shift + SIDE)
            x = nn.functional.pad(x, [1] * 4, "reflect")[:, :, window, window]
        return self.forward(x.flip(3) if mirror else x)

    @torch.inference_mode()
    def score(self, records: Tensor, at_once: int) -> dict[str, float]:
        self.network.eval()
        outputs = torch.cat(
            [
                torch.stack([w * self.view(x, *how) for w, *how in self.views]).sum(0)  # type: ignore[arg-type]
                for x in map(self.images.standardised, records.split(at_once))
            ]
        )
        self.network.train()
        labels = records[:, 0].long()
        loss = nn.functional.cross_entropy(
            outputs, labels, label_smoothing=self.smoothing
        )
        wrong = outputs.argmax(1) != labels
        return {"loss": loss.item(), "error": wrong.float().mean().item()}

    def train(self, at_once: int) -> dict[str, float]:
        """Return the last scores. Like gengap, it evaluates all training and test rows."""
        values: dict[str, float] = {}
        for done in range(self.steps):
            self.step(done)
            if (done + 1) % self.evaluate_every == 0 or done + 1 == self.steps:
                for split in ("train", "test"):
                    scores = self.score(getattr(self.images, split), at_once)
                    values |= {f"{split}_{key}": x for key, x in scores.items()}
        return values


def trial(settings: Settings, images: Images, args: argparse.Namespace) -> list[str]:
    """Return the arguments under which a few steps, and then an evaluation, are fastest."""

    def least_seconds(work: Callable[[int], object], repeats: int) -> float:
        times = []
        for number in range(repeats):
            start = time.perf_counter()
            work(number)
            if args.device == "cuda":
                torch.cuda.synchronize()
            times.append(time.perf_counter() - start)
        return min(times)

    def step_seconds(choice: tuple[str, int]) -> float:
        torch.set_num_threads(choice[1])
        return least_seconds(runs[choice[0]].step, 4)

    runs = {
        name: Run(settings | {"steps": 1000, "epochs": 0}, images, name, args.device)
        for name in LAYOUTS
    }
    layout, threads = min(itertools.product(LAYOUTS, args.trial), key=step_seconds)
    torch.set_num_threads(threads)
    sizes = (500, 2000) if args.device == "cuda" else (25, 50, 125, 250)
    rows = images.train[: max(sizes)]
    at_once = min(
        sizes, key=lambda n: least_seconds(lambda _: runs[layout].score(rows, n), 3)
    )
    return [f"--layout={layout}", f"--threads={threads}", f"--at-once={at_once}"]


def main() -> None:
    imported = time.time()
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--config", type=Path, required=True)
    parser.add_argument("--folder", type=Path, required=True, help="CIFAR-10's files")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--trial", type=int, nargs="+", help="thread counts to try")
    parser.add_argument("--layout", choices=LAYOUTS, default="channels_last")
    parser.add_argument("--threads", type=int, default=torch.get_num_threads())
    parser.add_argument("--at-once", type=int, default=125, help="rows to evaluate")
    args, overrides = parser.parse_known_args()
    settings = tomllib.loads(args.config.read_text(encoding="utf-8"))
    for override in overrides:
        key, _, value = override.removeprefix("--").partition("=")
        settings[key] = {"": True, "true": True, "false": False}.get(value, value)
    if settings.pop("data") != "cifar10":
        raise ValueError("the peer reads only cifar10")

    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.allow_tf32 = False
    torch.set_num_threads(args.threads)
    torch.manual_seed(int(settings.pop("seed", 0)))
    images = Images(settings, args.folder, args.device)
    if args.trial:
        print(json.dumps({"best": trial(settings, images, args)}))
        return
    values = Run(settings, images, args.layout, args.device).train(args.at_once)
    print(json.dumps({"values": values, "imported": imported}))


if __name__ == "__main__":
    main()
