"""Time a work in PyTorch, once for each order on standard input.

An order is a line of JSON, with Threads, Repeats and a Setting, or none for all of them.

The batches are ready in memory, so unlike gengap's step this one gathers nothing. On a GPU
it does not wait for the loss either, and cuDNN tunes itself and may use TF32.
"""

import argparse
import gzip
import json
import math
import sys
import time
from collections.abc import Callable
from pathlib import Path

import networks
import torch
from torch import Tensor, nn

RATE, SIGMA, ALPHA = 0.01, 1e-4, 1.8
Work = Callable[[int], None]


def build(args: argparse.Namespace) -> nn.Sequential:
    if args.model.startswith(("resnet", "airbench", "vit")):
        return networks.build(args.model)
    normed, features = args.variant == "batch norm", math.prod(args.shape)
    layers: list[nn.Module] = []
    if args.model != "fcn5":
        channels, height, width = args.shape
        for out in (32, 64):
            layers.append(nn.Conv2d(channels, out, 3, padding=1))
            layers += [nn.BatchNorm2d(out)] * normed
            layers += [nn.ReLU(inplace=True), nn.MaxPool2d(2)]
            channels, height, width = out, height // 2, width // 2
        features = channels * height * width
    layers.append(nn.Flatten())
    for out in [200] * 4 if args.model == "fcn5" else [128]:
        layers += [nn.Linear(features, out)] + [nn.BatchNorm1d(out)] * normed
        layers.append(nn.ReLU(inplace=True))
        features = out
    return nn.Sequential(*layers, nn.Linear(features, max(args.classes, 1)))


def add_stable_noise(theta: Tensor) -> None:
    """Draw by the method of Chambers, Mallows and Stuck."""
    u = torch.empty_like(theta).uniform_(-1.5707, 1.5707)
    w = -torch.empty_like(theta).uniform_(1e-9, 1 - 1e-7).log()
    power = (1 - ALPHA) * (((1 - ALPHA) * u).cos() / w).log() - u.cos().log()
    theta += SIGMA * RATE ** (1 / ALPHA) * (ALPHA * u).sin() * (power / ALPHA).exp()


def prepare(args: argparse.Namespace, setting: str) -> Work:
    layout = torch.channels_last if "last" in setting else torch.contiguous_format
    network = build(args).to(args.device, memory_format=layout)  # type: ignore[call-overload]
    theta = nn.utils.parameters_to_vector(p.contiguous() for p in network.parameters())
    theta = theta.detach()
    if args.variant == "stable noise":  # one draw then serves every layer
        nn.utils.vector_to_parameters(theta, network.parameters())

    def draw() -> tuple[Tensor, Tensor]:
        x = torch.randn(args.batch, *args.shape).to(args.device, memory_format=layout)
        if args.classes == 0:
            return x, torch.randn(args.batch, 1, device=args.device)
        return x, torch.randint(args.classes, (args.batch,), device=args.device)

    def loss(x: Tensor, y: Tensor) -> Tensor:
        rule = nn.functional.cross_entropy if args.classes else nn.functional.mse_loss
        return rule(network(x), y)

    def tuned[F: Callable[..., object]](function: F) -> F:
        if "compiled" not in setting:
            return function
        mode = "reduce-overhead" if args.device == "cuda" else None
        return torch.compile(function, mode=mode, dynamic=False)  # type: ignore[return-value]

    forward, shake = tuned(loss), tuned(add_stable_noise)
    batches = [draw() for _ in range(1 if args.variant == "evaluation" else 8)]
    kind = torch.optim.Adam if args.variant == "Adam" else torch.optim.SGD
    rate, fused = 0.001 if args.variant == "Adam" else RATE, "fused" in setting or None
    optimiser = kind(network.parameters(), lr=rate, fused=fused)

    def step(number: int) -> None:
        optimiser.zero_grad()
        forward(*batches[number % len(batches)]).backward()
        optimiser.step()
        if args.variant == "stable noise":
            shake(theta)

    @torch.no_grad()
    def evaluate(_: int) -> None:
        rows = int(setting.split()[-1])
        for x, y in zip(*(whole.split(rows) for whole in batches[0]), strict=True):
            forward(x, y)

    return evaluate if args.variant == "evaluation" else step


def settings(args: argparse.Namespace) -> list[str]:
    layouts = ["default"] if args.model == "fcn5" else ["default", "channels last"]
    ways = ["unfused", "fused"]
    if args.variant == "evaluation":
        ways = [
            f"rows {rows}" for rows in (args.batch // 20, args.batch, args.batch // 4)
        ]
    names = [f"{layout}, {way}" for layout in layouts for way in ways]
    return names + [f"compiled, {names[-1]}"] * args.compile


def milliseconds(work: Work, repeats: int, device: str) -> float:
    start = time.perf_counter()
    for number in range(repeats):
        work(number)
    if device == "cuda":
        torch.cuda.synchronize()
    return 1000 * (time.perf_counter() - start) / repeats


def serve(args: argparse.Namespace) -> None:
    from torch.utils.flop_counter import FlopCounterMode  # not part of start-up

    with FlopCounterMode(display=False) as counter:
        prepare(args, settings(args)[0])(0)
    for line in sys.stdin:
        order = json.loads(line)
        torch.set_num_threads(order["Threads"])
        times, repeats = {}, order["Repeats"]
        for setting in [order["Setting"]] if order["Setting"] else settings(args):
            torch.compiler.reset()  # after 8 recompilations it would fall back to eager
            work = prepare(args, setting)  # afresh, as fitted noise makes denormals
            milliseconds(
                work, max(3 if "compiled" in setting else 2, repeats // 4), args.device
            )
            times[setting] = milliseconds(work, repeats, args.device)
        answer = {"Milliseconds": times, "Flop": counter.get_total_flops()}
        print(json.dumps(answer), flush=True)


def take_one_step(args: argparse.Namespace) -> None:
    def read(name: str, header: int) -> Tensor:
        content = gzip.decompress((args.one_step / f"{name}-ubyte.gz").read_bytes())
        return torch.frombuffer(bytearray(content), dtype=torch.uint8)[header:]

    x, _ = (read(f"{part}-images-idx3", 16).view(-1, 784) for part in ("train", "t10k"))
    y, _ = (read(f"{part}-labels-idx1", 8) for part in ("train", "t10k"))
    network = build(args)
    optimiser = torch.optim.SGD(network.parameters(), lr=RATE)
    nn.functional.cross_entropy(network(x[:32] / 255), y[:32].long()).backward()
    optimiser.step()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="fcn5")
    parser.add_argument("--variant", default="")
    parser.add_argument("--shape", type=int, nargs="+", default=[784])
    parser.add_argument("--classes", type=int, default=10)
    parser.add_argument("--batch", type=int)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--compile", action="store_true")
    parser.add_argument("--one-step", type=Path, help="the folder of MNIST")
    args = parser.parse_args()
    torch.backends.cudnn.benchmark = True
    torch.manual_seed(0)
    (take_one_step if args.one_step else serve)(args)


if __name__ == "__main__":
    main()
