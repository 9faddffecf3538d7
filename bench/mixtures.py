#!/usr/bin/env python3
"""Score unmixing against known shares and spectra, beside scikit-learn's NMF.

mixtures.py SOMRPM
"""

import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import workloads
from scipy.optimize import linear_sum_assignment
from segments import SEEDS, fit, write_scene
from sklearn.decomposition import NMF
from workloads import Array


def write_sims(path: Path, seed: int) -> tuple[Array, Array]:
    workloads.COUNTS_PER_PIXEL = 30
    workloads.write("sims", 160, 160, 300, str(path), seed)
    rng = np.random.default_rng(seed)
    return workloads.abundances(rng, 160, 160).reshape(-1, workloads.PHASES), workloads.spectra(rng, 300)


def unit_rows(spectra: Array) -> Array:
    return np.asarray(spectra / np.linalg.norm(spectra, axis=1, keepdims=True))


def score(shares: Array, pure: Array, true_shares: Array, true_pure: Array) -> tuple[float, float, bool, float]:
    """Return the shares' error, the mean angle, whether a spectrum is nearest to the last material, and how near."""
    angles = np.degrees(np.arccos(np.clip(unit_rows(true_pure) @ unit_rows(pure).T, -1, 1)))
    true, found = linear_sum_assignment(angles)
    matched = np.zeros_like(true_shares)
    matched[:, true] = shares[:, found]
    squares = ((matched - true_shares) ** 2).sum() + (np.delete(shares, found, axis=1) ** 2).sum()
    has_last = len(true_pure) - 1 in angles.argmin(axis=0)
    return np.sqrt(squares / true_shares.size), angles[true, found].mean(), has_last, angles[-1].min()


def ours(cube: Path, out: Path) -> tuple[Array, Array]:
    command = [sys.argv[1], "unmix", str(out / "model.npz"), "--cube", str(cube), "-o", str(out)]
    subprocess.run(command, check=True, capture_output=True)
    pure = np.load(out / "endmembers.npy")
    return np.load(out / "abundances.npy").reshape(-1, len(pure)), pure


def theirs(cube: Path, count: int) -> tuple[Array, Array]:
    """NMF is told the count, and its factors are scaled so that the amounts come nearest to a sum of 1."""
    values = np.load(cube)
    model = NMF(count, init="nndsvda", random_state=0)
    amounts = model.fit_transform(np.maximum(values.reshape(-1, values.shape[-1]), 0))
    amounts *= np.abs(np.linalg.lstsq(amounts, np.ones(len(amounts)), rcond=None)[0])
    return amounts / np.maximum(amounts.sum(axis=1, keepdims=True), 1e-30), model.components_


def measure(kind: str, steps: str, out: Path) -> None:
    cube = out / "cube.npy"
    results: dict[str, list[tuple[float, ...]]] = {"somrpm": [], "NMF": []}
    for seed in SEEDS:
        shares, pure = (write_sims if kind == "sims" else write_scene)(cube, seed)
        fit(cube, out, steps)
        for name, rows in results.items():
            start = time.perf_counter()
            found = ours(cube, out) if name == "somrpm" else theirs(cube, len(pure))
            rows.append((time.perf_counter() - start, len(found[1]) == len(pure), *score(*found, shares, pure)))
    for name, rows in results.items():
        seconds, counted, errors, angles, has_last, last_angles = np.transpose(rows)
        print(
            f"{kind}, {steps}, {name}: error {errors.mean():.3f} (most {errors.max():.3f}), "
            f"angle {angles.mean():.1f} (most {angles.max():.1f}), count right in {counted.sum():.0f}, "
            f"last material in {has_last.sum():.0f} of {len(rows)} (angle {np.median(last_angles):.1f}), "
            f"median {np.median(seconds):.2f} s"
        )


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    warnings.simplefilter("ignore")  # NMF stops at its default number of iterations
    with tempfile.TemporaryDirectory() as scratch:
        measure("reflectance", "channels=0-119", Path(scratch))
        measure("sims", "denoise,tic,sqrt", Path(scratch))
