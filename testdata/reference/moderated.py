#!/usr/bin/env python3
"""Write moderated.json: Smyth's moderated tests by NumPy and SciPy, with F from the residuals of nested models."""

import json
from pathlib import Path

import numpy as np
from scipy import optimize, special, stats


def case(groups: list[int], batches: list[int], seed: int) -> dict[str, object]:
    rng, channels = np.random.default_rng(seed), 12
    group, batch = np.eye(max(groups) + 1)[groups][:, 1:], np.eye(max(batches) + 1)[batches][:, 1:]
    null = np.c_[np.ones(len(groups)), batch]
    full, tested = np.c_[group, null], group.shape[1]
    logs = rng.normal(size=(len(groups), channels)) * 0.2 * np.exp(0.7 * rng.normal(size=channels))
    weakness = np.linspace(0, 4, channels)
    logs = logs * np.sqrt(1 + np.exp(weakness - 2)) + 3 - weakness
    logs[:, 0] += group[:, -1]
    means = np.exp(logs + 0.5 * null @ rng.normal(size=(null.shape[1], channels))).round(4)

    y = np.log(means)
    levels = np.exp(y.mean(axis=0))
    y -= np.median(y - y.mean(axis=0), axis=1, keepdims=True)
    effects, squares = np.linalg.lstsq(full, y, rcond=None)[:2]
    df = len(y) - full.shape[1]
    z = np.log(squares / df) - special.digamma(df / 2) + np.log(df / 2)
    knees = np.r_[0, levels.min() / 16 * 2.0 ** np.arange(60)]
    trends = 1 + knees[knees <= levels.max(), None] / levels
    trend = trends[(z - np.log(trends)).var(axis=1).argmin()]
    z -= np.log(trend)
    excess = z.var(ddof=2) - special.polygamma(1, df / 2)
    prior_df = 2 * optimize.brentq(lambda x: special.polygamma(1, x) - excess, 1e-3, 1e6)
    prior = trend * np.exp(z.mean() + special.digamma(prior_df / 2) - np.log(prior_df / 2))
    variance, df = (prior_df * prior + squares) / (prior_df + df), prior_df + df
    p = stats.f.sf((np.linalg.lstsq(null, y, rcond=None)[1] - squares) / tested / variance, tested, df)
    errors = np.sqrt(np.outer(np.diag(np.linalg.inv(full.T @ full))[:tested], variance))
    low, high = stats.t.interval(0.95, df, effects[:tested], errors)
    arrays = {"means": means, "evened": np.exp(y).T, "p": p, "q": stats.false_discovery_control(p)}
    arrays |= {"folds": np.exp(effects[:tested]).T, "low": np.exp(low).T, "high": np.exp(high).T}
    return {"groups": groups, "batches": batches} | {name: array.tolist() for name, array in arrays.items()}


cases = [
    case([0, 0, 0, 1, 1], [0] * 5, 1),
    case([0, 0, 0, 0, 1, 1, 1, 1], [0, 1, 2, 3, 0, 1, 2, 3], 2),
    case([0, 0, 0, 1, 1, 2, 2, 2, 2], [0, 0, 1, 0, 1, 0, 1, 1, 1], 3),
]
(Path(__file__).parent / "moderated.json").write_text(json.dumps(cases) + "\n")
