"""Writes reference.json: what SciPy and scikit-learn give for small tables of runs."""

import itertools
import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, stats
from sklearn import (
    linear_model,
    metrics,
    pipeline,
    preprocessing,
)

Array = NDArray[Any]
Case = dict[str, Any]
rng = np.random.default_rng(0)


def groups(columns: Array) -> list[Array]:
    """The rows that share their values of some columns."""
    found: dict[tuple[int, ...], list[int]] = {}
    for i, row in enumerate(columns):
        found.setdefault(tuple(row), []).append(i)
    return [np.array(rows) for rows in found.values()]


def correlations(n: int, digits: int) -> Case:
    y = rng.normal(size=n)
    x, y = np.round(rng.normal(size=n) - 0.6 * y, digits), np.round(y, digits)
    results = [f(x, y) for f in (stats.pearsonr, stats.spearmanr, stats.kendalltau)]
    return {
        "x": x,
        "y": y,
        "values": [r.statistic for r in results],
        "p": [r.pvalue for r in results],
    }


def bootstrap() -> Case:
    case = correlations(60, 1)
    case["intervals"] = [
        stats.bootstrap(
            (case["x"], case["y"]),
            lambda x, y, f=f: f(x, y).statistic,
            paired=True,
            vectorized=False,
            method="percentile",
            n_resamples=20000,
            rng=rng,
        ).confidence_interval
        for f in (stats.pearsonr, stats.spearmanr, stats.kendalltau)
    ]
    return case


def psi(x: Array, y: Array, hyper: Array, seeds: Array) -> Array:
    means = []
    for h in range(hyper.shape[1]):
        slices = groups(np.column_stack([np.delete(hyper, h, 1), seeds]))
        taus = [stats.kendalltau(x[s], y[s]).statistic for s in slices if len(s) > 1]
        means.append(np.nanmean(taus))
    return np.array(means)


def information(x: Array, y: Array, hyper: Array) -> float:
    scores = []
    for size in range(3):
        for given in itertools.combinations(range(hyper.shape[1]), size):
            shared = entropy = 0.0
            for rows in groups(hyper[:, list(given)]):
                if len(rows) > 1:
                    i, j = np.array(list(itertools.permutations(rows, 2))).T
                    dx, dy = (np.sign(v[i] - v[j]).astype(int) for v in (x, y))
                    shared += len(i) * metrics.mutual_info_score(dx, dy)
                    entropy += len(i) * metrics.mutual_info_score(dy, dy)
            scores.append(shared / entropy)
    return min(scores)


def sign_errors(x: Array, y: Array, hyper: Array, test_rows: int) -> list[float]:
    errors = []
    for a, b in itertools.combinations(groups(hyper), 2):
        if np.sum(hyper[a[0]] != hyper[b[0]]) != 1:
            continue
        dx, dy = np.subtract.outer(x[a], x[b]), np.subtract.outer(y[a], y[b])
        weights = np.ones_like(dy)
        if test_rows:
            sure = np.maximum(0, 1 - 2 * np.exp(-2 * test_rows * (dy / 2) ** 2)) ** 2
            weights = np.maximum(0, sure - 0.5)
            if not weights.any() or weights.sum() ** 2 / (weights**2).sum() < 12 - 1e-9:
                continue
        errors.append(np.average((1 - np.sign(dx * dy)) / 2, weights=weights))
    return [np.mean(errors), np.percentile(errors, 90), max(errors), len(errors)]


def ranked(x: Array, y: Array) -> list[float]:
    return [stats.spearmanr(x, y).statistic, stats.kendalltau(x, y).statistic]


def conditional_information(x: Array, y: Array, given: Array) -> float:
    """Levels have under 45 runs, so two bins. A run on the cut is half in each."""
    total = 0.0
    for rows in groups(given):
        sides = [np.sign(2 * stats.rankdata(v[rows]) - len(rows) - 1) for v in (x, y)]
        a, b = (np.array([1 - side, 1 + side], dtype=int) for side in sides)
        total += len(rows) * metrics.mutual_info_score(None, None, contingency=a @ b.T)
    return total / len(x)


def grid(digits: int) -> Case:
    """A 4×3×2 grid with five seeds, from which some runs are missing."""
    cells = np.array(list(itertools.product(range(4), range(3), range(2), range(5))))
    cells = cells[rng.random(len(cells)) > 0.1]
    hyper, seeds, rate = cells[:, :3], cells[:, 3], cells[:, 0]
    y = hyper @ [1, -0.7, 0.3] + rng.normal(size=len(cells))
    x = np.round(0.5 * y + hyper @ [0, 0.5, -1] + rng.normal(size=len(cells)), digits)
    y = np.round(y, digits) / 32
    kept = [seeds != s for s in range(5)]
    without = [psi(x[k], y[k], hyper[k], seeds[k]).mean() for k in kept]
    return {
        "x": x,
        "y": y,
        "hyper": hyper.T,
        "seeds": seeds,
        "psi": psi(x, y, hyper, seeds),
        "psiStdErr": 2 * np.std(without),
        "information": information(x, y, hyper),
        "signErrors": [sign_errors(x, y, hyper, rows) for rows in (0, 10000)],
        "byMeans": ranked(
            *(v - (np.bincount(rate, v) / np.bincount(rate))[rate] for v in (x, y))
        ),
        "byLine": ranked(
            *(v - np.polyval(np.polyfit(rate, v, 1), rate) for v in (x, y))
        ),
        "cmi": conditional_information(x, y, hyper[:, :1]),
    }


def regression(n: int, width: int) -> Case:
    """One column is constant, and one is a multiple of another."""
    x = rng.normal(size=(n, width)) * 10.0 ** rng.integers(-3, 4, width)
    x[:, 1], x[:, 2] = 0.1, 3 * x[:, 0]
    y = x[:, 0] / x[:, 0].std() + x[:, 3] / x[:, 3].std() + rng.normal(size=n)
    halvings = [rng.permutation(n) for _ in range(5)]
    model = pipeline.make_pipeline(
        preprocessing.StandardScaler(), linear_model.LinearRegression()
    )
    scores = np.array(
        [
            [
                [
                    model.fit(columns[a], y[a]).score(columns[b], y[b])
                    for a, b in itertools.permutations(np.split(order, [n // 2]))
                ]
                for order in halvings
            ]
            for columns in (x, x[:, :2])
        ]
    )
    apart = scores[0] - scores[1]
    t = apart[0, 0] / np.sqrt(np.mean(2 * apart.var(axis=1)))
    return {
        "columns": x.T,
        "y": y,
        "halvings": halvings,
        "r2": scores,
        "t": t,
        "p": 2 * stats.t.sf(abs(t), 5),
    }


def scaling() -> Case:
    n = np.repeat(100.0 * 2 ** np.arange(7), 3)
    y = (3 * n**-0.45 + 0.05) * (1 + 0.03 * rng.normal(size=len(n)))
    fit = optimize.least_squares(
        lambda v: np.exp(v[0]) * n ** -v[1] + v[2] - y,
        [0, 0.5, 0],
        jac="3-point",
        xtol=1e-15,
        ftol=1e-15,
        gtol=1e-15,
    )
    inverse = np.linalg.pinv(fit.jac)
    inflated = fit.fun / (1 - np.diag(fit.jac @ inverse))
    half = stats.t.ppf(0.975, len(n) - 3) * np.sqrt(inverse**2 @ inflated**2)
    table = np.column_stack([fit.x, fit.x - half, fit.x + half])
    table[0] = np.exp(table[0])
    return {"sizes": n, "y": y, "values": table[:, 0], "intervals": table[:, 1:]}


def main() -> None:
    p = np.round(rng.random(15) ** 3, 2)
    sizes = [(3, 9), (12, 9), (33, 9), (34, 9), (9, 0), (40, 0), (200, 1)]
    reference = {
        "correlations": [correlations(n, digits) for n, digits in sizes],
        "bootstrap": bootstrap(),
        "grids": [grid(6), grid(0)],
        "regressions": [regression(41, 5), regression(14, 12)],
        "scaling": scaling(),
        "p": p,
        "falseShare": stats.false_discovery_control(p),
    }
    text = json.dumps(reference, default=lambda array: array.tolist())
    Path(__file__).with_suffix(".json").write_text(text + "\n")


if __name__ == "__main__":
    main()
