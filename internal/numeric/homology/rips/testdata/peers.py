"""Write peers.json: diagrams computed by Ripser and by GUDHI.

Run it in this folder, with the ripser program on the PATH. Distances are whole
numbers below a million, which Ripser holds and prints exactly.
"""

import json
import re
import subprocess
from pathlib import Path

import gudhi
import numpy as np
from scipy.spatial.distance import pdist, squareform
from sklearn.datasets import load_digits
from sklearn.neural_network import MLPClassifier

Bars = list[list[int]]


def lower(distances: np.ndarray) -> list[int]:
    return distances[np.tril_indices(len(distances), -1)].astype(int).tolist()


def by_ripser(distances: np.ndarray) -> list[Bars]:
    output = subprocess.run(
        ["ripser", "--format", "lower-distance", "--dim", "1"],
        input=",".join(map(str, lower(distances))),
        capture_output=True,
        text=True,
        check=True,
    ).stdout
    return [
        sorted([int(b), int(d)] for b, d in re.findall(r"\[(\d+),(\d+)\)", part))
        for part in output.split("persistence intervals")[1:]
    ]


def by_gudhi(distances: np.ndarray) -> list[Bars]:
    tree = gudhi.RipsComplex(distance_matrix=distances).create_simplex_tree(2)
    tree.compute_persistence(homology_coeff_field=2)
    return [
        sorted([int(b), int(d)] for b, d in bars if b < d < np.inf)
        for bars in map(tree.persistence_intervals_in_dimension, (0, 1))
    ]


def case(distances: np.ndarray, **given: object) -> dict[str, object]:
    assert distances.max() <= 999_999
    peers = {"Ripser": by_ripser(distances), "GUDHI": by_gudhi(distances)}
    return {**given, "peers": peers}


def cloud(points: np.ndarray) -> dict[str, object]:
    """Whole coordinates, at squared Euclidean distance."""
    points = points.round().astype(int)
    return case(squareform(pdist(points, "sqeuclidean")), points=points.tolist())


def activations() -> dict[str, object]:
    """Hidden ReLU neurons trained on the digits, at distance 1 - |Pearson r|."""
    x, y = load_digits(return_X_y=True)
    x = x / 16
    network = MLPClassifier((60, 60), max_iter=500, random_state=0).fit(x, y)
    layers = []
    for weight, bias in zip(network.coefs_[:-1], network.intercepts_):
        x = np.maximum(x @ weight + bias, 0)
        layers.append(x)
    neurons = np.hstack(layers).T
    r = np.corrcoef(neurons[neurons.std(axis=1) > 0])
    distances = squareform(squareform(999_999 * (1 - abs(r)), checks=False)).round()
    return case(distances, lower=lower(distances))


def main() -> None:
    rng = np.random.default_rng(0)
    angles = rng.uniform(0, 2 * np.pi, 320)
    ring = 300 * np.c_[np.cos(angles), np.sin(angles)]
    cases = {
        "random cloud": cloud(rng.uniform(0, 300, (320, 8))),
        "noisy ring": cloud(ring + rng.normal(0, 15, ring.shape)),
        "ties and duplicates": cloud(rng.integers(0, 5, (320, 4))),
        "activations": activations(),
    }
    Path("peers.json").write_text(json.dumps(cases, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
