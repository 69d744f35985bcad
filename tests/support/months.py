"""Months of made-up applications."""

import numpy as np


def month(seed, size=2000, shift=0.0, channels=("web", "branch")):
    random = np.random.default_rng(seed)
    return {
        "score": random.normal(600 + 50 * shift, 50, size),
        "income": random.lognormal(10, 1, size),
        "channel": random.choice(channels, size),
    }


def run(workspace, period, *options):
    """The period's results, by segment and feature."""
    printed = workspace.psi("run", "m", "--period", period, "--format", "json", *options)
    return {(r["segment"], r["feature"]): r for r in printed.json}
