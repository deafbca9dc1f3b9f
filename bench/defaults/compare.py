"""Sets gengap's defaults beside scikit-learn's MLP, on the same split of some tables.

Usage: compare.py GENGAP FILE[:TARGET]...

Both get the rows as 'gengap export data' writes them, so the inputs and the targets
are standardised. Each figure is the mean over three seeds.
"""

import json
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier, MLPRegressor

SEEDS = range(3)


def call(*words: object) -> str:
    return subprocess.run(
        [str(word) for word in words], check=True, capture_output=True, text=True
    ).stdout


def peer(rows: dict[str, Any], values: dict[str, float], seed: int) -> float:
    """Returns scikit-learn's test error, or its RMSE in the source's units."""
    x, test_x = (rows[k].reshape(len(rows[k]), -1) for k in ("train_x", "test_x"))
    y, test_y = rows["train_y"].ravel(), rows["test_y"].ravel()
    if "test_error" in values:
        return float(
            1 - MLPClassifier(random_state=seed).fit(x, y).score(test_x, test_y)
        )
    misses = MLPRegressor(random_state=seed).fit(x, y).predict(test_x) - test_y
    unit = values["baseline_rmse"] / np.sqrt(np.mean((test_y - y.mean()) ** 2))
    return float(unit * np.sqrt(np.mean(misses**2)))


def compare(gengap: str, table: str, scratch: Path) -> bool:
    """Prints a table's line, and returns whether gengap is close enough."""
    file, _, target = table.partition(":")
    flags = ["--data", file, "--json", "--measure", "none"] + (
        ["--target", target] if target else []
    )
    ours, theirs = [], []
    for seed in SEEDS:
        run, exported = scratch / str(seed), scratch / f"{seed}.safetensors"
        answer = call(gengap, "train", *flags, "--seed", seed, "--out", run)
        call(gengap, "export", run, "data", exported)
        values, rows = json.loads(answer)["values"], load_file(exported)
        key = "test_error" if "test_error" in values else "test_rmse"
        ours.append(values[key])
        theirs.append(peer(rows, values, seed))
    allowed = 0.15 * float(np.mean(theirs))
    if key == "test_error":
        allowed = max(0.02, 2 / len(rows["test_y"]))
    close = bool(np.mean(ours) <= np.mean(theirs) + allowed)
    print(
        f"{Path(file).name}:{target} {key}: gengap {np.mean(ours):.4g} (worst {max(ours):.4g}),"
        f" scikit-learn {np.mean(theirs):.4g} (worst {max(theirs):.4g})",
        "" if close else "MISSED",
        flush=True,
    )
    return close


def main() -> int:
    warnings.simplefilter("ignore", ConvergenceWarning)
    missed = 0
    for table in sys.argv[2:]:
        with tempfile.TemporaryDirectory() as scratch:
            missed += not compare(sys.argv[1], table, Path(scratch))
    return min(missed, 1)


if __name__ == "__main__":
    sys.exit(main())
