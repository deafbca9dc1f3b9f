"""gengap's shuffles, dropout masks and augmentation, derived again from Philox."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, islice

import torch
from torch import Size, Tensor
from torch.nn import functional

SEED = 5 << 32 | 7  # both halves of the key are in use
WORD = 2**32


def philox(counter: list[int], key: list[int]) -> list[int]:
    """Philox4x32 with ten rounds (Salmon et al. 2011)."""
    for _ in range(10):
        high0, low0 = divmod(0xD2511F53 * counter[0], WORD)
        high2, low2 = divmod(0xCD9E8D57 * counter[2], WORD)
        counter = [high2 ^ counter[1] ^ key[0], low2, high0 ^ counter[3] ^ key[1], low0]
        key = [(key[0] + 0x9E3779B9) % WORD, (key[1] + 0xBB67AE85) % WORD]
    return counter


def words(purpose: str, step: int) -> Iterator[int]:
    fnv = 2166136261
    for byte in purpose.encode():
        fnv = (fnv ^ byte) * 16777619 % WORD
    for block in count():
        yield from philox([block, fnv, step, 0], [SEED % WORD, SEED // WORD])


def batches(rows: int, size: int) -> Iterator[tuple[list[int], bool]]:
    """Each batch's rows, and whether it ends an epoch."""
    for epoch in count():
        source, order = words("shuffle", epoch), list(range(rows))
        for i in range(rows):
            j = i + (next(source) + next(source) * WORD) * (rows - i) // WORD**2
            order[i], order[j] = order[j], order[i]
        for at in range(0, rows, size):
            yield order[at : at + size], at + size >= rows


def kept(shape: Size, p: float, place: int, step: int) -> Tensor:
    """What a model's place-th dropout keeps. Words are dealt with channels last."""
    source = islice(words(f"dropout/{place}", step), shape.numel())
    mask = torch.tensor([(word >> 8) / 2**24 >= p for word in source])
    return mask.reshape(shape[0], *shape[2:], shape[1]).movedim(-1, 1)


@dataclass(frozen=True)
class Augment:
    crop: int = 0
    padding: str = "constant"
    flip: bool = False
    alternate: bool = False
    cutout: int = 0
    mixup: float = 0


def augmented(
    images: Tensor, a: Augment, step: int, rows: list[int], epoch: int
) -> Tensor:
    """Pads, cuts out a random part of the former size, mirrors half, and blanks."""
    if a == Augment(mixup=a.mixup):
        return images
    source, (height, width), results = words("augment", step), images.shape[2:], []
    for row, padded in zip(rows, functional.pad(images, [a.crop] * 4, a.padding)):
        down, across, coin, centre = islice(source, 4)
        top, left = (word * (2 * a.crop + 1) // WORD for word in (down, across))
        image = padded[:, top : top + height, left : left + width].clone()
        if a.alternate:
            coin = next(islice(words("augment", 0), 4 * row + 2, None))
        if a.flip and coin >= WORD // 2:
            image = image.flip(2)
        if a.alternate and epoch % 2 == 1:
            image = image.flip(2)
        y, x = divmod(centre * height * width // WORD, width)
        half = a.cutout // 2
        image[:, max(0, y - half) : y + half, max(0, x - half) : x + half] = 0
        results.append(image)
    return torch.stack(results)


def share(alpha: float, step: int) -> float:
    """Mixup's λ, from a draw of Student's t by the polar method."""
    source, freedom = words("mixup", step), 2 * alpha
    u, v = (((next(source) + next(source) * WORD >> 12) + 0.5) / 2**52 for _ in "uv")
    t = math.sqrt(freedom * (u ** (-2 / freedom) - 1)) * math.cos(2 * math.pi * v)
    return 0.5 + t / (2 * math.sqrt(t * t + freedom))
