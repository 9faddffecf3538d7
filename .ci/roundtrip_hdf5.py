#!/usr/bin/env python3
"""Write one known cube in each of HDF5's conventions. The command must give it back, or refuse with advice that does.

roundtrip_hdf5.py SOMRPM SCRATCH_DIR

The netCDF-4 files are written with h5py's dimension scales, which is how the netCDF library stores its dimensions.
"""

import itertools
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
rng = np.random.default_rng(1)
failures: list[str] = []

LENGTHS = {"y": 6, "x": 8, "z": 3, "c": 5}
ROLES = {"y": "row", "x": "col", "z": "depth", "c": "channel"}
NAMES = {"y": "y", "x": "x", "z": "z", "c": "wavelength"}
UNITS = {"y": "um", "x": "um", "z": "um", "c": "nm"}
PLACES = {"y": 5.0 * np.arange(6), "x": 2.0 * np.arange(8), "z": 7.0 * np.arange(3), "c": 450 + 100.0 * np.arange(5)}
SIZE = "Pixel size: 2 µm × 5 µm"
ORDERS = ["".join(order) for order in itertools.permutations("yxc")]
VOLUME = rng.integers(1000, 2000, list(LENGTHS.values())).astype("f4")
CUBE = VOLUME[:, :, 0]


def stored(cube: Array, order: str) -> Array:
    return cube.transpose([("yxc" if cube.ndim == 3 else "yxzc").index(axis) for axis in order])


def netcdf(file: h5py.File, values: Array, order: str) -> None:
    file.attrs["_NCProperties"] = np.bytes_("version=2")
    data = file.create_dataset("data", data=values, chunks=True, compression="gzip")
    for i, axis in enumerate(order):
        scale = file.create_dataset(NAMES[axis], data=PLACES[axis])
        scale.attrs["units"] = np.bytes_(UNITS[axis])
        scale.make_scale(NAMES[axis])
        data.dims[i].attach_scale(scale)


def vectors(file: h5py.File, values: Array, order: str) -> list[h5py.Dataset]:
    file["data"] = values
    for axis in order:
        file[NAMES[axis]] = PLACES[axis]
        file[NAMES[axis]].attrs["units"] = UNITS[axis]
    return [file[NAMES[axis]] for axis in order]


def nexus(file: h5py.File, values: Array, order: str) -> None:
    vectors(file, values, order)
    file.attrs.update({"signal": "data", "axes": [NAMES[axis] for axis in order]})


def nexus_edges(file: h5py.File, values: Array, order: str) -> None:
    nexus(file, values, order)
    del file["wavelength"]
    file["wavelength"] = 400 + 100.0 * np.arange(6)


def nexus_from_first(file: h5py.File, values: Array, order: str) -> None:
    for i, vector in enumerate(vectors(file, values, order)):
        vector.attrs["axis"] = i + 1


def nexus_from_last(file: h5py.File, values: Array, order: str) -> None:
    for i, vector in enumerate(vectors(file, values, order)):
        vector.attrs["axis"] = str(len(order) - i)


def emd(file: h5py.File, values: Array, order: str, first: int = 1, kept: int | None = None) -> None:
    file["data"], file.attrs["emd_group_type"] = values, 1
    for i, axis in enumerate(order, first):
        file[f"dim{i}"] = PLACES[axis][:kept]
        file[f"dim{i}"].attrs.update({"name": NAMES[axis], "units": UNITS[axis]})


def emd_from_zero(file: h5py.File, values: Array, order: str) -> None:
    emd(file, values, order, first=0, kept=2)


def run(*arguments: object) -> subprocess.CompletedProcess[str]:
    return subprocess.run([sys.argv[1], *map(str, arguments)], capture_output=True, text=True, check=False)


def check(path: Path, want: Array, *phrases: str, flags: tuple[str, ...] = ()) -> None:
    """In what is wanted, NaN is a missing value, and a pixel that has nothing else is masked."""
    out = path.with_suffix(".npy")
    if (done := run("convert", path, out, *flags)).returncode != 0:
        failures.append(done.stderr)
        return
    got, want_mask = np.load(out), ~np.isnan(want).all(axis=-1)
    mask_path, labels_path = out.with_suffix(".mask.npy"), out.with_suffix(".labels.txt")
    mask = np.load(mask_path) if mask_path.exists() else np.ones(got.shape[:-1], bool)
    if not np.array_equal(mask, want_mask) or not np.array_equal(got[mask], want[mask], equal_nan=True):
        failures.append(f"{path.name}: the values or the mask differ")
    if not labels_path.exists() or labels_path.read_text().split()[-5:] != [f"{n:g}" for n in PLACES["c"]]:
        failures.append(f"{path.name}: the labels differ")
    said = run("info", path, *flags).stdout
    failures.extend(f"{phrase!r} is not in {said!r}" for phrase in phrases if phrase not in said)
    if "Pixel size" in said and SIZE not in phrases:
        failures.append(f"a size is made up in {said!r}")


def refused(path: Path, *phrases: str) -> None:
    done = run("info", path)
    if done.returncode == 0 or not all(phrase in done.stderr for phrase in phrases):
        failures.append(f"{path.name} should be refused with {phrases}: {done.stdout}{done.stderr}")


def axis_orders(out: Path) -> None:
    writers: list[Callable[[h5py.File, Array, str], None]]
    writers = [netcdf, nexus, nexus_edges, nexus_from_first, nexus_from_last, emd, emd_from_zero]
    for write, order in itertools.product(writers, [*ORDERS, "zyxc", "cxzy"]):
        path, cube = out / f"{write.__name__}-{order}.h5", VOLUME if "z" in order else CUBE
        with h5py.File(path, "w") as file:
            write(file, stored(cube, order), order)
        check(path, cube, SIZE)


def undescribed(out: Path) -> None:
    for order in ["yxc", "ycx", "cyx"]:
        with h5py.File(path := out / f"loose-{order}.h5", "w") as file:
            file["data"], file["about/Wavelength"] = stored(CUBE, order), PLACES["c"]
            file["bandwidth"], file["mean_spectrum"] = rng.random(5), CUBE.mean(axis=(0, 1))
        check(path, CUBE)
    for order, cube in {"yxzc": VOLUME, "zyxc": VOLUME, "czyx": VOLUME, "ycx": CUBE[:, :6], "cyx": CUBE[:, :6]}.items():
        axes = ",".join(ROLES[axis] for axis in order)
        with h5py.File(path := out / f"bare-{order}.h5", "w") as file:
            file["data"] = stored(cube, order)
        refused(path, axes)
        with h5py.File(path, "a") as file:
            file["wavelength"] = PLACES["c"]
        check(path, cube, flags=("--axes", axes))
    with h5py.File(path := out / "velox.emd", "w") as file:
        file["Data/Image/a/Data"], file["Data/SpectrumStream/b/Data"] = CUBE[..., :2], np.zeros((99, 1), "u2")
    refused(path, "Velox")


def orientations(out: Path) -> None:
    for order, south, east in itertools.product(ORDERS, [1, -1], [1, -1]):
        cube = CUBE.copy()
        cube[0, 1] = np.nan
        with h5py.File(path := out / f"map-{order}{south}{east}.nc", "w") as file:
            netcdf(file, stored(np.nan_to_num(cube, nan=-1)[::south, ::east], order), order)
            file["data"].attrs["_FillValue"] = np.float32(-1)
            file["y"][:], file["x"][:] = PLACES["y"][::-south], PLACES["x"][::east]
            if is_projected := rng.random() < 0.5:
                file["y"].attrs["standard_name"] = "projection_y_coordinate"
                file["x"].attrs["standard_name"] = "projection_x_coordinate"
            else:
                file["y"].attrs["units"], file["x"].attrs["units"] = "degrees_north", "degrees_east"
        check(path, cube, *([SIZE] if is_projected else []))


def no_data(out: Path) -> None:
    conventions: list[tuple[str, float, dict[str, Any]]] = [
        ("f4", -9999, {"_FillValue": np.float32(-9999)}),
        ("f4", np.nan, {"_FillValue": np.float32("nan")}),
        ("f4", -0.1, {"missing_value": -0.1}),
        ("i2", -2, {"_FillValue": np.int16(-9), "missing_value": np.array([-1, -2], "i2")}),
        ("i2", -9999, {"Data_Ignore_Value": -9999.0}),
        ("i2", -9999, {"data ignore value": "-9999"}),
        ("f4", 9.969209968386869e36, {}),
        ("i2", -32767, {}),
        ("i2", 5000, {"valid_range": np.array([1, 4095], "i2")}),
        ("f8", -3, {"valid_min": 0.0}),
        ("i2", -1, {"_Unsigned": "true", "_FillValue": np.int16(-1)}),
    ]
    for n, (kind, mark, attributes) in enumerate(conventions):
        cube, order = CUBE + 31500 * ("_Unsigned" in attributes), ORDERS[rng.integers(len(ORDERS))]
        values = cube.astype("i4").astype(kind)
        for gap in [(2, 3), (4, 1, 2)]:
            cube[gap], values[gap] = np.nan, mark
        with h5py.File(path := out / f"gaps{n}.nc", "w") as file:
            netcdf(file, stored(values, order), order)
            file["data"].attrs.update(attributes)
        check(path, cube, SIZE)


def main() -> None:
    out = Path(sys.argv[2])
    out.mkdir(parents=True, exist_ok=True)
    for part in [axis_orders, undescribed, orientations, no_data]:
        part(out)
    if failures:
        sys.exit("\n".join(failures))


if __name__ == "__main__":
    main()
