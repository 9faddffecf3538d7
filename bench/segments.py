#!/usr/bin/env python3
"""Score segments against known phases and scikit-learn, and check barley's markers against NumPy.

segments.py SOMRPM DATA_DIR
"""

import csv
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import workloads
from scipy.ndimage import gaussian_filter
from scipy.special import softmax
from sklearn.cluster import KMeans
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from workloads import Array

SEEDS = range(21, 29)
BLOCKS = 5


def fit(cube: Path, out: Path, steps: str) -> None:
    command = [sys.argv[1], "fit", str(cube), "-o", str(out), "--preprocess", steps]
    subprocess.run(command, check=True, capture_output=True)


def segment(cube: Path, out: Path, *flags: str) -> Array:
    command = [sys.argv[1], "segment", str(out / "model.npz"), "--cube", str(cube), "-o", str(out), *flags]
    subprocess.run(command, check=True, capture_output=True)
    return np.asarray(np.load(out / "segments.npy").ravel())


def sims(out: Path) -> None:
    workloads.COUNTS_PER_PIXEL = 30
    cube = out / "sims.npy"
    scores: dict[tuple[str, ...], list[tuple[float, bool]]] = {("--count", "8"): [], (): []}
    for seed in SEEDS:
        workloads.write("sims", 160, 160, 300, str(cube), seed)
        truth = np.load(out / "sims.truth.npy").ravel()
        fit(cube, out, "denoise,tic,sqrt")
        for flags, results in scores.items():
            found, rare = segment(cube, out, *flags), truth == workloads.PHASES - 1
            has_own = any(rare[found == number].mean() > 0.5 for number in np.unique(found))
            results.append((adjusted_rand_score(truth, found), has_own))
    for flags, results in scores.items():
        indices, own = zip(*results, strict=True)
        print(f"sims {flags}: ARI {np.mean(indices):.3f}, least {min(indices):.3f}; rare phase apart in {sum(own)}")


def maldi(out: Path) -> None:
    cube, indices = out / "maldi.npy", []
    for seed in SEEDS[:3]:
        workloads.write("maldi", 160, 160, 300, str(cube), seed)
        fit(cube, out, "channels=0-299")
        indices.append(adjusted_rand_score(np.load(out / "maldi.truth.npy").ravel(), segment(cube, out)))
    print(f"maldi: ARI {np.mean(indices):.3f}, least {min(indices):.3f}")


def write_scene(path: Path, seed: int) -> tuple[Array, Array]:
    """Write three to five similar reflectance spectra, one dark, mixed in 40% of the pixels, in uneven light."""
    rng, count, side, bands = np.random.default_rng(seed), 3 + seed % 3, 90, 120

    def smooth() -> Array:
        curve = gaussian_filter(rng.standard_normal(bands), 0.08 * bands, mode="nearest")
        return np.asarray((curve - curve.mean()) / curve.std())

    common = 0.35 + 0.08 * smooth()
    pure = np.array([common * np.exp(0.15 * smooth()) * rng.uniform(0.7, 1.3) for _ in range(count)])
    pure[0] *= 0.15
    fields = np.stack([workloads.smooth_field(rng, side, side, 0.05) for _ in range(count)], axis=-1)
    for sharpness in np.arange(1, 12, 0.2):
        shares = softmax(sharpness * fields, axis=-1)
        if (shares.max(axis=-1) < 0.8).mean() < 0.4:
            break
    light = np.exp(0.2 * workloads.smooth_field(rng, side, side, 0.05))[..., None]
    np.save(path, light * (shares @ pure) + rng.normal(0, 0.005, (side, side, bands)))
    return shares.reshape(-1, count), pure


def scenes(out: Path) -> None:
    cube, indices = out / "scene.npy", []
    for seed in SEEDS:
        shares, _ = write_scene(cube, seed)
        fit(cube, out, "channels=0-119")
        indices.append(adjusted_rand_score(shares.argmax(axis=1), segment(cube, out)))
    print(f"reflectance: ARI {np.mean(indices):.3f}, least {min(indices):.3f}")


def slabs(truth: Array) -> Array:
    """Cut each class into blocks across its longest extent, as somrpm does."""
    blocks = np.zeros(truth.shape, int)
    for number in np.unique(truth):
        places = np.argwhere(truth == number)
        places = places[np.argsort(places[:, np.ptp(places, axis=0).argmax()], kind="stable")]
        blocks[tuple(places.T)] = np.arange(len(places)) * BLOCKS // len(places)
    return blocks.ravel()


def pines(data: Path, out: Path) -> None:
    cube, labels = data / "pines.npy", data / "pines.truth.npy"
    truth = np.load(labels).ravel()
    known, spectra = truth > 0, np.load(cube).reshape(len(truth), -1).astype(float)
    spectra = (spectra - spectra.mean(axis=0)) / spectra.std(axis=0)
    fit(cube, out, "standardise")
    ours, theirs = segment(cube, out, "--count", "16"), KMeans(16, n_init=4, random_state=0).fit_predict(spectra)
    print(
        "pines ARI: ours {:.3f}, k-means {:.3f}".format(
            *(adjusted_rand_score(truth[known], f[known]) for f in (ours, theirs))
        )
    )
    segment(cube, out, "--classes", str(labels))
    folds = PredefinedSplit(slabs(np.load(labels))[known])
    guessed = cross_val_predict(LinearDiscriminantAnalysis(), spectra[known], truth[known], cv=folds)
    accuracy = json.loads((out / "segments.json").read_text())["accuracy"]
    print(f"pines accuracy: ours {accuracy:.3f}, LDA {np.mean(guessed == truth[known]):.3f}")


def barley(data: Path, out: Path) -> None:
    cube = data / "barley.npy"
    fit(cube, out, "tic")
    found = segment(cube, out)
    spectra = np.load(cube).reshape(len(found), -1).astype(float)[found >= 0]
    spectra, found = spectra / np.maximum(spectra.sum(axis=1, keepdims=True), 1e-300), found[found >= 0]
    errors: dict[int, float] = {}
    for row in csv.DictReader((out / "markers.csv").read_text().splitlines()):
        number, values = int(row["segment"]), spectra[:, int(row["channel"])]
        own, rest = values[found == number], values[found != number]
        size = (own.mean() - rest.mean()) / np.sqrt((own.var(ddof=1) + rest.var(ddof=1)) / 2)
        errors[number] = max(errors.get(number, 0), abs(size - float(row["effect_size"])))
    print(
        f"barley: {len(errors)} of {found.max() + 1} segments have markers, within {max(errors.values()):.1g} of NumPy"
    )


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        pines(Path(sys.argv[2]), Path(scratch))
        barley(Path(sys.argv[2]), Path(scratch))
        sims(Path(scratch))
        maldi(Path(scratch))
        scenes(Path(scratch))
