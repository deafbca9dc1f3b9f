"""Writes made-up files for the README's commands: MNIST under $GENGAP_DATA, the rest here."""

import os
import struct
from pathlib import Path

import numpy as np

random = np.random.default_rng(0)


def write_idx(path: Path, array: np.ndarray) -> None:
    header = struct.pack(f">HBB{array.ndim}I", 0, 8, array.ndim, *array.shape)
    path.write_bytes(header + array.astype(np.uint8).tobytes())


def write_mnist(folder: Path) -> None:
    folder.mkdir(parents=True)
    patterns = random.random((10, 28, 28)) < 0.2
    # Five epochs of these rows fill a window of 1000 steps.
    for split, rows in {"train": 6500, "t10k": 500}.items():
        labels = random.integers(10, size=rows)
        noise = random.random((rows, 28, 28)) < 0.3
        images = 255 * (patterns[labels] ^ noise)
        write_idx(folder / f"{split}-images-idx3-ubyte", images)
        write_idx(folder / f"{split}-labels-idx1-ubyte", labels)


def write_table(name: str, rows: int, labelled: bool) -> None:
    lines = ["length,width" + ",species" * labelled]
    for row in range(rows):
        length, width = random.normal(3 + row % 3, 0.4, size=2)
        species = ["setosa", "versicolor", "virginica"][row % 3]
        lines.append(f"{length:.1f},{width:.1f}" + f",{species}" * labelled)
    Path(name).write_text("\n".join(lines) + "\n")


write_mnist(Path(os.environ["GENGAP_DATA"], "MNIST", "raw"))
write_table("iris.csv", 150, labelled=True)
write_table("new.csv", 5, labelled=False)
np.save("points.npy", random.random((200, 3)))
