"""Writes limits.json: upper limits by SciPy, and kl's inverse to 60 digits."""

import json
from decimal import Decimal, getcontext
from itertools import product
from pathlib import Path

from scipy.special import rel_entr
from scipy.stats import beta

COUNTS = [(0, 1), (0, 50), (1, 2), (3, 20), (19, 20), (155, 10**4), (30000, 60000)]


def kl_inverse(rate: float, budget: float) -> float:
    q, low, high = Decimal(rate), Decimal(rate), Decimal(1)
    for _ in range(150):
        p = (low + high) / 2
        heads = q * (q / p).ln() if q else 0
        if heads + (1 - q) * ((1 - q) / (1 - p)).ln() > Decimal(budget):
            high = p
        else:
            low = p
    return float(high)


def main() -> None:
    getcontext().prec = 60
    rates = [0, 1e-6, 0.0155, 0.5, 0.9]
    fixture = {
        "kl": [
            [q, p, rel_entr(q, p) + rel_entr(1 - q, 1 - p)]
            for q, p in product([*rates, 1], [0.01, 0.3, 0.999])
        ],
        "inverse": [
            [q, c, kl_inverse(q, c)] for q, c in product(rates, [1e-12, 1e-4, 0.1, 3])
        ],
        "binomial": [
            [k, n, bits, delta, beta.isf(delta * 2.0**-bits, k + 1, n - k)]
            for (k, n), bits, delta in product(COUNTS, [0, 20], [0.001, 0.035, 0.9])
        ],
    }
    Path(__file__).with_suffix(".json").write_text(json.dumps(fixture) + "\n")


if __name__ == "__main__":
    main()
