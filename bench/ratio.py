#!/usr/bin/env python3
"""Time whole fits beside the blas peer, in turns, and print the medians as table rows.

    ratio.py SOMRPM CUBE.npy SIZE [ROUNDS [STEPS...]]

ratio = epochs x seconds per blas epoch / seconds of the whole SOM fit, set-up and steps included
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

EPOCHS = 200


def ours(somrpm: str, cube: str, size: int, seed: int, steps: str) -> float:
    with tempfile.TemporaryDirectory() as out:
        flags = ["--size", str(size), "--epochs", str(EPOCHS), "--seed", str(seed), "--som-only"]
        if steps != "none":
            flags += ["--preprocess", steps]
        subprocess.run([somrpm, "fit", cube, "-o", out, *flags], check=True, stdout=subprocess.DEVNULL)
        return float(json.loads(Path(out, "report.json").read_text())["seconds"]["som"])


def blas(cube: str, size: int) -> float:
    # A process of its own, so that its threads are gone before the next fit starts.
    peers = Path(__file__).with_name("peers.py")
    return float(subprocess.check_output([sys.executable, peers, "blas", cube, str(size)]))


def main(somrpm: str, cube: str, size: int, rounds: int, pipelines: list[str]) -> None:
    runs = [[blas(cube, size), *(ours(somrpm, cube, size, seed, p) for p in pipelines)] for seed in range(rounds)]
    epoch, *fits = np.median(runs, axis=0)
    for steps, som in zip(pipelines, fits, strict=True):
        print(f"| {Path(cube).stem} | {steps} | {size}×{size} | {epoch:.3f} | {som:.2f} | {EPOCHS * epoch / som:.1f} |")


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]), int((sys.argv[4:] or ["5"])[0]), sys.argv[5:] or ["none"])
