"""The worst error of each maths function against float64: python -m benchmarks.maths_error [--count N]."""

import argparse

import numpy as np

from tests.harness import evaluate
from tests.library.maths_cases import cases, ulps
from vopgen.library import transcendental


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=4_000_000, help="arguments for each row")
    parser.add_argument("--target", default="cpu")
    options = parser.parse_args()
    print("| function | arguments | worst error, ULP |\n|---|---|---|")
    for name, domain, arguments, expected in cases(options.count):
        found = evaluate(getattr(transcendental, name), *arguments, target=options.target)
        print(f"| `{name}` | {domain} | {np.ceil(ulps(found, expected).max() * 10) / 10} |")
    angles = np.float32(2 ** np.random.default_rng(0).uniform(19, 127.99, options.count))
    found = evaluate(transcendental.sincos, angles, target=options.target)
    worst = np.abs(found - np.array([np.sin(angles, dtype=float), np.cos(angles, dtype=float)])).max()
    print(f"\nAbsolute error of sin and cos beyond 2^19: {worst:.1e}")


if __name__ == "__main__":
    main()
