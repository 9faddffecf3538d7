#!/usr/bin/env python3
"""Check the command against the field's own tools: it must read what they write, and they what it exports.

interop.py SOMRPM SCRATCH_DIR
"""

import csv
import itertools
import subprocess
import sys
from pathlib import Path
from typing import Any, Literal

import h5py
import numpy as np
import scipy.io
import tifffile
from numpy.typing import ArrayLike, NDArray
from osgeo import gdal, osr
from PIL import Image, ImageOps

Array = NDArray[Any]
rng = np.random.default_rng(1)
failures: list[str] = []


def run(*arguments: object) -> str:
    done = subprocess.run([sys.argv[1], *map(str, arguments)], capture_output=True, text=True, check=False)
    if done.returncode != 0:
        failures.append(done.stderr)
    return done.stdout


def expect(what: object, got: ArrayLike, want: ArrayLike, tolerance: float = 0) -> None:
    same = np.shape(got) == np.shape(want)
    if not same or not (np.allclose(got, want, 0, tolerance) if tolerance else np.array_equal(got, want)):
        failures.append(f"{what}: got {got!r:.200}, want {want!r:.200}")


def reads(path: Path, want: Array, *flags: str) -> None:
    out = path.with_suffix(f".out{len(flags)}.npy")
    if run("convert", path, out, *flags):
        expect(path.name, np.load(out), want)


def says(path: Path, *phrases: str) -> None:
    said = run("info", path)
    failures.extend(f"{phrase!r} is not in {said!r}" for phrase in phrases if phrase not in said)


def values(dtype: str, *shape: int) -> Array:
    return (rng.integers(0, 4, shape) * rng.uniform(-30 if dtype[-2] != "u" else 0, 30, shape)).astype(dtype)


def by_tifffile(out: Path) -> None:
    orders: list[Literal["<", ">"]] = ["<", ">"]
    codings = [(None, False), ("packbits", False), *itertools.product(["lzw", "zlib", "zstd"], [False, True])]
    options = itertools.product(orders, [None, (16, 32)], codings, ["pages", "contig", "separate"])
    for n, (order, tile, (compression, predictor), planar) in enumerate(options):
        cube = values(["u1", "i2", "f4", "u2", "f8", "i4", "u4"][n % 7], 37, 41, 5)
        path = out / f"tifffile{n}-{compression}-{planar}.tif"
        tifffile.imwrite(
            path,
            cube if planar == "contig" else np.moveaxis(cube, -1, 0),
            byteorder=order,
            bigtiff=n % 5 == 0,
            tile=tile,
            compression=compression,
            predictor=predictor,
            photometric="minisblack",
            planarconfig=None if planar == "pages" else planar,
            rowsperstrip=[8, 100][n % 2],
        )
        reads(path, cube)

    volume, names = values("u2", 9, 11, 4, 3), ["DNA", "αSMA", "CD3"]
    stack = volume.transpose(2, 3, 0, 1)
    about = {"axes": "ZCYX", "unit": "um", "spacing": 2, "Labels": names * 4}
    variants: list[dict[str, Any]] = [{}, {"truncate": True}, {"byteorder": ">"}]
    for n, more in enumerate(variants):
        tifffile.imwrite(out / f"imagej{n}.tif", stack, imagej=True, resolution=(2, 2), metadata=about, **more)
        reads(out / f"imagej{n}.tif", volume)
        says(out / f"imagej{n}.tif", "DNA to CD3", "500 nm × 500 nm × 2 µm")
    about = {"axes": "CZYX", "PhysicalSizeX": 0.5, "PhysicalSizeY": 0.5, "PhysicalSizeZ": 2, "Channel": {"Name": names}}
    tifffile.imwrite(out / "a.ome.tif", stack.swapaxes(0, 1), metadata=about, photometric="minisblack")
    reads(out / "a.ome.tif", volume)
    says(out / "a.ome.tif", "DNA to CD3", "500 nm × 500 nm × 2 µm")
    tifffile.imwrite(out / "shaped.tif", volume, photometric="minisblack")
    reads(out / "shaped.tif", volume, "--axes", "row,col,depth,channel")
    with tifffile.TiffWriter(out / "apart.tif") as file:
        for plane in stack[0]:
            file.write(plane, metadata=None)
            file.write(plane[::2, ::2], subfiletype=1, metadata=None)
    reads(out / "apart.tif", volume[:, :, 0])
    (out / "folder").mkdir()
    for name, plane in zip(["m9.5.tif", "m10.png", "m100.tif"], stack[0], strict=True):
        Image.fromarray(plane).save(out / "folder" / name)
    reads(out / "folder", volume[:, :, 0])


def create(path: Path, cube: Array, driver: str, system: int, transform: list[float], *options: str) -> None:
    dataset = gdal.GetDriverByName("MEM").Create("", cube.shape[1], cube.shape[0], cube.shape[2], gdal.GDT_Float32)
    reference = osr.SpatialReference()
    reference.ImportFromEPSG(system)
    dataset.SetSpatialRef(reference)
    dataset.SetGeoTransform(transform)
    dataset.WriteArray(np.moveaxis(cube, -1, 0))
    gdal.GetDriverByName(driver).CreateCopy(str(path), dataset, options=list(options)).FlushCache()


def by_gdal(out: Path) -> None:
    cube = values("f4", 40, 50, 4)
    codings = ["NONE", "PACKBITS", "LZW", "DEFLATE PREDICTOR=2", "LZW PREDICTOR=3", "ZSTD PREDICTOR=3"]
    layouts = ["BLOCKYSIZE=7", "TILED=YES BLOCKXSIZE=16 BLOCKYSIZE=32", "BIGTIFF=YES ENDIANNESS=BIG"]
    for n, (coding, layout, interleave) in enumerate(itertools.product(codings, layouts, ["PIXEL", "BAND"])):
        path = out / f"gdal{n}.tif"
        create(
            path,
            cube,
            "GTiff",
            4326,
            [5, 0.1, 0, 50, 0, -0.1],
            *f"COMPRESS={coding} {layout} INTERLEAVE={interleave}".split(),
        )
        reads(path, np.moveaxis(gdal.Open(str(path)).ReadAsArray(), 0, -1))
    large = values("f4", 600, 300, 2)
    create(out / "cog.tif", large, "COG", 4326, [5, 0.1, 0, 50, 0, -0.1])
    reads(out / "cog.tif", large)


def gives(path: Path, cube: Array, kept: Array, *phrases: str) -> None:
    """The file must give the cube at the kept pixels, mask the others, and say the phrases."""
    out = path.with_suffix(".out.npy")
    if run("convert", path, out):
        got, mask = np.load(out), out.with_suffix(".mask.npy")
        expect(f"the mask of {path.name}", np.load(mask) if mask.exists() else np.ones(got.shape[:2], bool), kept)
        expect(path.name, got[kept] if got.shape == cube.shape else got, cube[kept])
    says(path, *phrases)


def round_trips_by_tifffile(out: Path) -> None:
    cube, everywhere = rng.integers(1, 999, (6, 8, 5)).astype("u2"), np.ones((6, 8), bool)
    plain: dict[str, Any] = {"photometric": "minisblack", "resolution": (5000, 5000), "resolutionunit": "centimeter"}
    for order in itertools.permutations(range(3)):
        axes = "".join("YXC"[axis] for axis in order)
        for truncate in [False, True]:
            path = out / f"trip-{axes}-{truncate}.tif"
            tifffile.imwrite(path, cube.transpose(order), metadata={"axes": axes}, truncate=truncate, **plain)
            gives(path, cube, everywhere, "2 µm")
    for name, bare in {"short": cube, "long": values("u2", 6, 8, 50)}.items():
        path = out / f"trip-bare-{name}.tif"
        tifffile.imwrite(path, bare)
        refusal = subprocess.run([sys.argv[1], "info", path], capture_output=True, text=True, check=False).stderr
        expect(path.name, "axes row,col,channel" in refusal and "--axes" in refusal, True)
        reads(path, bare, "--axes", "row,col,channel")
    for orientation in range(1, 9):  # Pillow says what upright is
        path, tags = out / f"trip-turned{orientation}.tif", [(274, "H", 1, orientation, False)]
        tifffile.imwrite(path, np.moveaxis(cube, -1, 0), metadata=None, extratags=tags, **plain)
        planes = [Image.fromarray(plane) for plane in np.moveaxis(cube, -1, 0)]
        for plane in planes:
            plane.getexif()[274] = orientation
        upright = np.dstack([np.asarray(ImageOps.exif_transpose(plane)) for plane in planes])
        gives(path, upright, upright[..., 0] > 0, "2 µm")


def label(dataset: gdal.Dataset, by_name: bool) -> None:
    for c in range(5):
        band, wavelength = dataset.GetRasterBand(c + 1), f"0.{c + 4}5"
        if by_name:
            band.SetDescription(wavelength)
        else:
            band.SetMetadataItem("CENTRAL_WAVELENGTH_UM", wavelength, "IMAGERY")


def round_trips_by_gdal(out: Path) -> None:
    cube, kept = rng.integers(1, 999, (6, 8, 5)).astype("u2"), rng.random((6, 8)) < 0.7
    # A pixel of 30 units, at 60° north in Web Mercator.
    systems = [(32633, 4e6, "30 m"), (3857, 8399828, "15 m"), (2263, 2e5, "9.144 m")]
    writers = ["GTiff INTERLEAVE=PIXEL", "GTiff INTERLEAVE=BAND", "GTiff PROFILE=BASELINE TFW=YES"]
    writers += [f"ENVI INTERLEAVE={interleave}" for interleave in ["BSQ", "BIL", "BIP"]]
    for n, (writer, gaps) in enumerate(itertools.product(writers, ["value", "alpha", "page", "file"])):
        driver, *options = writer.split()
        if driver == "ENVI" and gaps != "value":
            continue
        system, northing, size = systems[n % 3]
        source = gdal.GetDriverByName("MEM").Create("", 8, 6, 5, gdal.GDT_UInt16)
        source.SetProjection(f"EPSG:{system}")
        source.SetGeoTransform([5e5, 30, 0, northing, 0, -30])
        source.WriteArray(np.moveaxis(np.where(kept[..., None], cube, 9999), -1, 0))
        label(source, by_name=driver == "ENVI" or n % 2 == 1)
        if gaps == "value":
            for c in range(5):
                source.GetRasterBand(c + 1).SetNoDataValue(9999)
        if gaps == "alpha":
            source.AddBand(gdal.GDT_UInt16)
            source.GetRasterBand(6).SetColorInterpretation(gdal.GCI_AlphaBand)
            source.GetRasterBand(6).WriteArray(kept * 65535)
        elif gaps != "value":
            source.CreateMaskBand(gdal.GMF_PER_DATASET)
            source.GetRasterBand(1).GetMaskBand().WriteArray(kept * 255)
        path = out / f"trip{n}-{gaps}.{'envi' if driver == 'ENVI' else 'gtif'}"
        with gdal.config_option("GDAL_TIFF_INTERNAL_MASK", "YES" if gaps == "page" else "NO"):
            gdal.GetDriverByName(driver).CreateCopy(str(path), source, options=options).Close()
        if "PROFILE=BASELINE" in options:  # which has no place for labels, so GDAL adds them to the sidecar
            with gdal.Open(str(path)) as written:
                label(written, by_name=n % 2 == 1)
        gives(path.with_suffix(".hdr") if driver == "ENVI" else path, cube, kept, "0.45 to 0.85", size)


def by_h5py(out: Path) -> None:
    storages: list[dict[str, Any]] = [{}, {"chunks": (23, 50, 12)}, {"chunks": (1, 1, 3)}]
    for largest in [None, (30, 60, 12), (None, 50, 12), (23, None, 14), (None, None, 12)]:
        storages += [{"chunks": chunks, "maxshape": largest} for chunks in [(5, 7, 4), (1, 1, 1)]]
    filters: list[dict[str, Any]] = [
        {},
        {"compression": "gzip", "shuffle": True},
        {"compression": "lzf", "fletcher32": True},
    ]
    for n, (version, storage, coding) in enumerate(
        itertools.product(["earliest", None, "v110", "latest"], storages, filters)
    ):
        cube = values(["<f4", ">i2", "u1", ">f8", "<f2"][n % 5], 23, 50, 12)
        path = out / f"h5py{n}-{version}.h5"
        with h5py.File(path, "w", libver=version, track_order=n % 2 == 0, userblock_size=1024 * (n % 7 == 0)) as file:
            dataset = file.create_dataset("a/b", cube.shape, cube.dtype, fillvalue=7, **storage, **coding)
            dataset[:15], cube[15:] = cube[:15], 7
        reads(path, cube)

    cube = values("f4", 6, 7, 5)
    for version in ["earliest", "latest"]:
        path = out / f"crowded-{version}.nxs"
        with h5py.File(path, "w", libver=version) as file:
            group = file.create_group("entry/data")
            for n in range(3000):
                group[f"{'filler' * 20}{n}"], group.attrs[f"note{n % 300}"] = n, "text"
            file["raw/counts"], file["raw/decoy"] = np.moveaxis(cube, -1, 0), values("f4", 6, 7, 9)
            group["counts"], group["energy"] = h5py.SoftLink("/raw/counts"), np.arange(280.0, 285)
            group["y"], group["x"] = np.arange(6) * 2.0, np.arange(7) * 2.0
            group["energy"].attrs["units"], group["x"].attrs["units"], group["y"].attrs["units"] = "eV", "um", "um"
            group.attrs["signal"], group.attrs["axes"] = "counts", ["energy", "y", "x"]
        reads(path, cube)
        says(path, "energy (eV): 280 to 284", "2 µm")
        reads(path, cube, "--variable", "/raw/counts", "--axes", "channel,row,col")


def masks(out: Path) -> None:
    cube, mask = values("f4", 9, 11, 3), rng.random((9, 11)) < 0.5
    np.save(out / "masked.npy", cube)
    Image.fromarray(mask).save(out / "bits.png")
    Image.fromarray(mask * np.uint8(255)).convert("RGB").save(out / "colour.png")
    tifffile.imwrite(out / "bits.tif", mask)
    scipy.io.savemat(out / "logical.mat", {"mask": mask, "note": "text"})
    for name in ["bits.png", "colour.png", "bits.tif", "logical.mat"]:
        if run("convert", out / "masked.npy", out / f"{name}.npy", "--mask", out / name):
            expect(name, np.load(out / f"{name}.mask.npy"), mask)


def exports(out: Path) -> None:
    for name, cube in {"image": values("f4", 13, 17, 4), "volume": values("f4", 13, 17, 3, 4)}.items():
        source, folder = out / f"{name}.npy", out / name
        np.save(source, cube)
        model_path = folder / "model.npz"
        run("fit", source, "-o", folder, "--size", "4x6", "--epochs", 5, "--pixel-size", "2um")
        run("segment", model_path, "--cube", source, "-o", folder, "--count", 3)
        run("roi", model_path, "=α", "--rect", "0,0,3,3", "--mask-out", folder / "mask.npy")
        for extension in ["tif", "mat", "csv"]:
            run("export", model_path, folder / f"out.{extension}")
        model, segments, mask = np.load(model_path), np.load(folder / "segments.npy"), np.load(folder / "mask.npy")
        colours, matlab = model["colours"][0][model["bmu"]], scipy.io.loadmat(folder / "out.mat")
        for path, want in {"out.tif": model["bmu"], "out-segments.tif": segments, "out-roi-*.tif": mask}.items():
            found = next(folder.glob(path))
            pages = tifffile.imread(found)
            expect(found, pages if want.ndim == 2 else np.moveaxis(pages, 0, -1), want)
            expect(found, gdal.Open(str(found)).ReadAsArray(), want if want.ndim == 2 else want[..., 0])
        pages = tifffile.imread(folder / "out-similarity.tif")[..., :3]
        expect("similarity", pages if name == "image" else np.moveaxis(pages, 0, 2), colours)
        wanted = {
            "bmu": model["bmu"],
            "weights": model["weights"],
            "colours": model["colours"][0],
            "segments": segments,
        }
        for variable, want in {**wanted, "similarity": colours, "regions": mask[..., None]}.items():
            expect(variable, matlab[variable], want)
        expect("names", matlab["region_names"][0, 0][0], "=α")
        rows = list(csv.DictReader((folder / "out.csv").read_text().splitlines()))
        for heading, want in {"bmu": model["bmu"], "segment": segments, "region =α": mask}.items():
            expect(heading, [int(row[heading]) for row in rows], want.ravel())


def places(out: Path) -> None:
    """A map of a cropped and binned cube must lie where GDAL puts those pixels of the cube."""
    cube, upright = values("f4", 20, 24, 3), [384342.0, 30, 0, 5818392, 0, -30]
    turned = [384342, 30 * np.cos(0.3), 30 * np.sin(0.3), 5818392, 30 * np.sin(0.3), -30 * np.cos(0.3)]
    sources = []
    for n, (driver, system, transform) in enumerate(
        itertools.product(["GTiff", "ENVI"], [32633, 3035], [upright, turned])
    ):
        sources.append(out / f"place{n}.{'tif' if driver == 'GTiff' else 'img'}")
        create(sources[-1], cube, driver, system, transform)
    for name, lines in {
        "utm": "map info = {UTM, 2, 3, 440720, 3751320, 60, 60, 11, South, WGS-84}",
        "degrees": "map info = {Geographic Lat/Lon, 1, 1, -44.8, -22.9, 0.003, 0.003, WGS-84}",
        "albers": "map info = {Albers, 1, 1, -936408, 2423902, 28.5, 28.5}\n"
        "projection info = {9, 6378206.4, 6356583.8, 23, -96, 0., 0., 29.5, 45.5, Albers}",
    }.items():
        sources.append(out / f"{name}.img")
        cube.tofile(sources[-1])
        (out / f"{name}.hdr").write_text(
            f"ENVI\nsamples = 24\nlines = 20\nbands = 3\ndata type = 4\ninterleave = bip\n{lines}\n"
        )

    def longitude_and_latitude(path: Path, col: float, row: float) -> list[float]:
        dataset = gdal.Open(str(path))
        system = dataset.GetSpatialRef()
        geographic = system.CloneGeogCS()
        geographic.SetAxisMappingStrategy(osr.OAMS_TRADITIONAL_GIS_ORDER)
        place = gdal.ApplyGeoTransform(dataset.GetGeoTransform(), col, row)
        return list(osr.CoordinateTransformation(system, geographic).TransformPoint(*place))

    for source in sources:
        small, folder = source.with_suffix(".small.npy"), source.with_suffix(".fit")
        run("convert", source, small, "--crop", "3,4,23,19", "--bin", "3,2")
        run("fit", small, "-o", folder, "--size", 2, "--epochs", 1, "--som-only")
        run("export", folder / "model.npz", folder / "map.tif")
        got, want = (
            longitude_and_latitude(folder / "map.tif", 5, 4),
            longitude_and_latitude(source, 3 + 5 * 2, 4 + 4 * 3),
        )
        expect(source.name, got, want, 1e-7)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    gdal.UseExceptions()
    Path(sys.argv[2]).mkdir()
    for check in (round_trips_by_tifffile, round_trips_by_gdal):
        check(Path(sys.argv[2]))
    for check in (by_tifffile, by_gdal, by_h5py, masks, exports, places):
        check(Path(sys.argv[2]))
    sys.exit("\n".join(failure.strip() for failure in failures) or None)
