"""Pictures are read as a viewer shows them, and quietly."""

import struct
import zlib

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps

import sas_fidelity as sf
from sas_fidelity.chip_files.loading import list_chip_set
from tests.chip_files.chip_writer import amplitudes, levels, speckle

pytestmark = pytest.mark.filterwarnings("error")
CHIPS = speckle(0, (6, 16, 32))
GREY = levels(CHIPS).clip(1, 254)
CHIP = GREY[0]
HOLE = np.zeros(CHIP.shape, bool)
HOLE[2:4, 2:4] = True  # in the left of the two tiles
NO_DATA, GDAL_NOTES = 42113, 42112


@pytest.fixture(autouse=True)
def nothing_is_said(capfd, caplog):
    yield
    assert capfd.readouterr() == ("", "")
    assert not caplog.get_records("call")


def assert_reads(path, expected, **options):
    chips = sf.read_chip_set(path, **options)
    np.testing.assert_array_equal(chips.values, expected)
    return chips


def tiff(path, values, tags=(), **options):
    extra = [(code, "s", 0, text, True) for code, text in dict(tags).items()]
    tifffile.imwrite(path, values, extratags=extra, **{"photometric": "minisblack"} | options)
    return path


def masked_tiff(path):
    with tifffile.TiffWriter(path) as file:
        file.write(CHIP, metadata=None)
        file.write(~HOLE, photometric="mask", subfiletype=4, metadata=None)
        file.write(CHIP[::2, ::2], subfiletype=1, metadata=None)


def transparent_palette(path):
    Image.fromarray(CHIP * ~HOLE).convert("P").save(path, transparency=0)


ALPHA = np.uint8(255) * ~HOLE
WITH_A_HOLE = {
    "no-data.tif": lambda p: tiff(p, np.where(HOLE, 65535, CHIP.astype("u2")), {NO_DATA: "65535"}),
    "float.tif": lambda p: tiff(p, np.where(HOLE, -3.4e38, CHIP).astype("f4"), {NO_DATA: "-3.4e+38"}),
    "lerc.tif": lambda p: tiff(p, np.where(HOLE, np.nan, CHIP).astype("f4"), compression="lerc", tile=(16, 16)),
    "mask.tif": masked_tiff,
    "alpha.tif": lambda p: tiff(p, np.dstack([CHIP, ALPHA]), extrasamples=["unassalpha"]),
    "alpha.png": lambda p: Image.fromarray(np.dstack([CHIP, CHIP, CHIP * ~HOLE, ALPHA])).save(p),
    "key.png": lambda p: Image.fromarray(CHIP * ~HOLE).save(p, transparency=0),
    "palette.png": transparent_palette,
}


@pytest.mark.parametrize("name", WITH_A_HOLE)
def test_pixels_with_no_data_are_refused_or_their_tiles_dropped(tmp_path, name):
    WITH_A_HOLE[name](tmp_path / name)
    with pytest.raises(sf.InputError, match="no-data"):
        sf.read_chip_set(tmp_path)
    assert_reads(tmp_path, [CHIP[:, 16:]], tile=16)


def test_a_no_data_value_that_no_pixel_has_changes_nothing(tmp_path):
    assert assert_reads(tiff(tmp_path / "a.tif", GREY, {NO_DATA: "-9999"}), GREY).kind == "8-bit"


def test_gdal_and_imagej_calibrations_are_applied(tmp_path):
    roles = {"scale": 0.25, "offset": -60, "unittype": "dB"}
    notes = "".join(f'<Item name="{role}" sample="0" role="{role}">{text}</Item>' for role, text in roles.items())
    gdal = tiff(tmp_path / "a.tif", GREY, {GDAL_NOTES: f"<GDALMetadata>{notes}</GDALMetadata>"})
    imagej = tiff(tmp_path / "b.tif", GREY, imagej=True, metadata={"cf": 0, "c0": -60, "c1": 0.25, "vunit": "dB"})
    for path in (gdal, imagej):
        assert assert_reads(path, GREY / 4 - 60).scale == "db"


@pytest.mark.parametrize("options", [{"imagej": True}, {"imagej": True, "byteorder": ">"}, {}])
def test_a_stack_with_one_directory_gives_all_its_slices(tmp_path, options):
    path = tiff(tmp_path / "a.tif", amplitudes(CHIPS), truncate=True, **options)
    assert_reads(path, amplitudes(CHIPS))
    path.write_bytes(path.read_bytes()[:-300])
    with pytest.raises(sf.InputError, match="not a whole"):
        sf.read_chip_set(path)


@pytest.mark.parametrize("kind", ["imagej", "ome"])
def test_slices_are_chips_and_channels_are_not(tmp_path, kind):
    assert_reads(tiff(tmp_path / "a.tif", GREY.reshape(3, 2, 16, 32), metadata={"axes": "TZYX"}, **{kind: True}), GREY)
    path = tiff(tmp_path / "a.tif", GREY.reshape(3, 2, 16, 32), metadata={"axes": "TCYX"}, **{kind: True})
    with pytest.raises(sf.InputError, match="2 channels"):
        sf.read_chip_set(path)


def test_pages_that_go_round_are_refused(tmp_path):
    path = tiff(tmp_path / "a.tif", GREY[:2], byteorder="<")
    with tifffile.TiffFile(path) as file:
        last, first = file.pages.next_page_offset, file.pages.first.offset
    data = bytearray(path.read_bytes())
    data[last : last + 4] = struct.pack("<I", first)
    path.write_bytes(data)
    with pytest.raises(sf.InputError, match="lead back"):
        sf.read_chip_set(path)


@pytest.mark.parametrize("photometric", ["miniswhite", "minisblack"])
@pytest.mark.parametrize("bits", [1, 2, 4, 8])
def test_any_depth_looks_as_in_pillow(tmp_path, photometric, bits):
    path = tiff(tmp_path / "a.tif", CHIP, photometric=photometric)
    samples = np.unpackbits(CHIP[..., None], axis=-1)[..., :bits]
    with tifffile.TiffFile(path, mode="r+b") as file:
        file.pages.first.tags["BitsPerSample"].overwrite(bits)
        file.pages.first.tags["StripByteCounts"].overwrite(samples.size // 8)
        file.pages.first.tags["ImageDescription"].overwrite("")
        file.filehandle.seek(file.pages.first.dataoffsets[0])
        file.filehandle.write(np.packbits(samples).tobytes())
    with Image.open(path) as image:
        assert_reads(path, [np.array(image.convert("L"))])


@pytest.mark.parametrize("dtype", ["u2", "i2", "u4", "f4"])
def test_white_is_zero_at_any_depth(tmp_path, dtype):
    (shown,) = sf.read_chip_set(tiff(tmp_path / "a.tif", CHIP.astype(dtype), photometric="miniswhite")).values
    assert np.ptp(shown + CHIP) == 0


def test_black_is_zero_where_the_file_does_not_say(tmp_path):
    path = tiff(tmp_path / "a.tif", CHIP, byteorder="<")
    photometric, thresholding = (struct.pack("<HHI", code, 3, 1) for code in (262, 263))
    path.write_bytes(path.read_bytes().replace(photometric, thresholding, 1))
    with tifffile.TiffFile(path) as file:
        assert 262 not in file.pages.first.tags
    assert assert_reads(path, [CHIP]).scale is None


@pytest.mark.parametrize("step", [1, 257])
def test_a_palette_may_have_8_or_16_bits(tmp_path, step):
    palette = np.tile(step * np.arange(255, -1, -1, dtype="u2"), (3, 1))
    assert_reads(tiff(tmp_path / "a.tif", CHIP, photometric="palette", colormap=palette), [~CHIP])


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".tif"])
def test_every_orientation_is_obeyed(tmp_path, suffix):
    for orientation in range(1, 9):
        exif = Image.Exif()
        exif[274] = orientation
        Image.fromarray(CHIP).save(path := tmp_path / f"a{suffix}", exif=exif)
        Image.fromarray(CHIP).save(reference := path.with_suffix(".png" if suffix == ".tif" else suffix), exif=exif)
        with Image.open(reference) as image:
            assert_reads(path, [np.array(ImageOps.exif_transpose(image))])


def test_an_interlaced_png_is_read(tmp_path):
    passes = [(0, 0, 8, 8), (0, 4, 8, 8), (4, 0, 8, 4), (0, 2, 4, 4), (2, 0, 4, 2), (0, 1, 2, 2), (1, 0, 2, 1)]
    rows = b"".join(b"\0" + row.tobytes() for y, x, down, across in passes for row in CHIP[y::down, x::across])
    chunks = [b"IHDR" + struct.pack(">II5B", 32, 16, 8, 0, 0, 0, 1), b"IDAT" + zlib.compress(rows), b"IEND"]
    body = b"".join(struct.pack(">I", len(each) - 4) + each + struct.pack(">I", zlib.crc32(each)) for each in chunks)
    (tmp_path / "a.png").write_bytes(b"\x89PNG\r\n\x1a\n" + body)
    assert_reads(tmp_path, [CHIP])


def test_pictures_of_any_format_may_be_named_png(tmp_path):
    formats = [("JPEG", {}), ("JPEG", {"quality": 95}), ("PNG", {}), ("TIFF", {}), ("BMP", {})]
    for number, (name, options) in enumerate(formats):
        Image.fromarray(GREY[number]).save(tmp_path / f"{number}.png", name, dpi=(72, 72), **options)
    jpegs = []
    for name in ("0.png", "1.png"):
        with Image.open(tmp_path / name) as image:
            jpegs.append(np.array(image))
    chips = assert_reads(tmp_path, [*jpegs, *GREY[2:5]])
    assert (chips.compression, chips.pixel_m) == ("a mixture of lossless and lossy JPEG", None)
    assert "2 lossy JPEG and 3 lossless files" in chips.summary


@pytest.mark.parametrize(
    ("method", "values", "lossless", "lossy"),
    [
        ("lerc", CHIP, {}, {"level": 2}),
        ("lerc", amplitudes(CHIPS[0]), {"compression": "deflate"}, {"level": 0.01, "compression": "zstd"}),
        ("webp", np.dstack([CHIP] * 3), {"lossless": True}, {"lossless": False, "level": 50}),
        ("jpeg2000", CHIP, {"reversible": True}, {"reversible": False, "level": 30}),
    ],
)
def test_only_lossy_compression_is_called_so(tmp_path, method, values, lossless, lossy):
    options = {"compression": method, "photometric": "rgb" if values.ndim == 3 else "minisblack"}
    path = tiff(tmp_path / "a.tif", values, compressionargs=lossless, **options)
    assert assert_reads(path, [np.atleast_3d(values)[..., 0]]).compression == "lossless"
    assert list_chip_set(tiff(path, values, compressionargs=lossy, **options)).compression.startswith("lossy")


def geotiff(unit):
    keys = [1, 1, 0, 2, 1024, 0, 1, 1, 3076, 0, 1, unit]
    return {"extratags": [(33550, "d", 3, (0.05, 0.02, 0)), (34735, "H", len(keys), keys)]}


@pytest.mark.parametrize(
    ("options", "is_stated"),
    [
        (geotiff(9001), True),
        ({"imagej": True, "resolution": (0.2, 0.5), "metadata": {"unit": "cm"}}, True),
        ({"ome": True, "metadata": {"PhysicalSizeX": 5e4, "PhysicalSizeY": 20, "PhysicalSizeYUnit": "mm"}}, True),
        (geotiff(9002), False),
        ({"resolution": (300, 300), "resolutionunit": "centimeter"}, False),
    ],
)
def test_only_a_physical_spacing_is_recorded(tmp_path, options, is_stated):
    tifffile.imwrite(tmp_path / "a.tif", CHIP, **options)
    assert sf.read_chip_set(tmp_path).pixel_m == (pytest.approx(np.array([[0.02, 0.05]])) if is_stated else None)
