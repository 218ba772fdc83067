"""What GDAL, ImageJ and OME write into a TIFF file about its pixels, and whether its compression lost anything."""

import struct
import zlib
from collections.abc import Iterator
from xml.etree import ElementTree

import imagecodecs
import numpy as np
from tifffile import COMPRESSION, TiffFile, TiffPage

from sas_fidelity.chip_files.formats.packing import METRES_IN, Packing
from sas_fidelity.core.checks import Array
from sas_fidelity.core.errors import InputError

_METRE = 9001  # GeoTIFF's code
_LERC_ERROR_AT = {2: 34, 3: 38, 4: 42, 5: 42, 6: 50}  # by version, the place in a blob of its largest error


def check_one_channel(file: TiffFile) -> None:
    """Pages that are the channels of an image are not chips. tifffile calls a plain stack's one axis channels too."""
    imagej, ome = file.imagej_metadata or {}, _ome_pixels(file)
    if ome:
        n_channels = int(ome["SizeC"]) // file.pages.first.samplesperpixel
        n_images = int(ome["SizeZ"]) * int(ome["SizeT"])
        is_mixed = n_images > 1 and len(file.pages) >= n_channels * n_images  # else each channel has its own file
    else:
        n_channels = imagej.get("channels", 1)
        is_mixed = imagej.get("slices", 1) * imagej.get("frames", 1) > 1 or imagej.get("mode") == "composite"
    if n_channels > 1 and is_mixed:
        raise InputError(f"has {n_channels} channels; keep one, or join real and imaginary parts")


def _ome_pixels(file: TiffFile) -> dict[str, str]:
    pixels = ElementTree.fromstring(file.ome_metadata).find(".//{*}Pixels") if file.ome_metadata else None
    return {} if pixels is None else pixels.attrib


def packing_of(page: TiffPage) -> tuple[Packing, str]:
    """How a page's numbers become values, and their unit. A tag on the first page stands for all."""
    first, imagej = page.parent.pages.first, page.parent.imagej_metadata or {}
    no_data, notes = (page.tags.valueof(tag, first.tags.valueof(tag)) for tag in ("GDAL_NODATA", "GDAL_METADATA"))
    marks = (float(no_data.replace(",", ".")),) if no_data else ()
    if "cf" in imagej:
        if imagej["cf"] != 0:
            raise InputError("has an ImageJ calibration that is no straight line; convert it to 32 bits in ImageJ")
        return Packing(np.float64(imagej["c1"]), np.float64(imagej["c0"]), marks), str(imagej.get("vunit", ""))
    items = ElementTree.fromstring(notes).iter("Item") if notes else ()
    stated = {item.get("role"): item.text or "" for item in items if item.get("sample") == "0"}
    gain, offset = np.float64(stated.get("scale", 1)), np.float64(stated.get("offset", 0))
    return Packing(gain, offset, marks), stated.get("unittype", "")


def pixel_m_of(file: TiffFile) -> Array | None:
    """Along the stored rows and columns. The resolution tags alone give a size in print, so they are not used."""
    geo, imagej, ome = file.geotiff_metadata or {}, file.imagej_metadata or {}, _ome_pixels(file)
    if geo.get("ProjLinearUnitsGeoKey") == _METRE and "ModelPixelScale" in geo:
        return np.abs(geo["ModelPixelScale"][1::-1])
    if imagej.get("unit") in METRES_IN and all(file.pages.first.resolution):
        return METRES_IN[imagej["unit"]] / np.array(file.pages.first.resolution[::-1])
    sizes = [(ome.get(f"PhysicalSize{axis}"), ome.get(f"PhysicalSize{axis}Unit", "µm")) for axis in "YX"]
    sizes_m = [float(size) * METRES_IN[unit] for size, unit in sizes if size and unit in METRES_IN]
    return np.array(sizes_m) if len(sizes_m) == 2 else None


def compression_of(page: TiffPage) -> str:
    """Several methods may be lossy or not, and only the compressed data says which."""
    method = COMPRESSION(page.compression).name
    if not any(name in method for name in ("JPEG", "WEBP", "JP2000", "LERC", "JXR")):
        return "lossless"
    _, data = next(segments(page), (0, b""))
    if method == "LERC":
        blob = lerc_blob(data)
        (version,) = struct.unpack_from("<i", blob, 6)
        (largest_error,) = struct.unpack_from("<d", blob, _LERC_ERROR_AT[version])
        is_lossless = largest_error <= (0 if np.dtype(page.dtype).kind == "f" else 0.5)
    elif "WEBP" in method:
        is_lossless = data[12:16] == b"VP8L"
    elif "2000" in method:
        is_lossless = data.partition(b"\xff\x52")[2][11:12] == b"\x01"  # the reversible wavelet
    else:
        is_lossless = False
    return "lossless" if is_lossless else f"lossy TIFF ({method})"


def segments(page: TiffPage) -> Iterator[tuple[int, bytes]]:
    """The number and the compressed data of each strip or tile that was written."""
    file = page.parent.filehandle
    for number, (offset, n_bytes) in enumerate(zip(page.dataoffsets, page.databytecounts, strict=True)):
        if offset and n_bytes:
            file.seek(offset)
            yield number, file.read(n_bytes)


def lerc_blob(data: bytes) -> bytes:
    """LERC may be wrapped in Deflate or in Zstandard."""
    if data.startswith(b"Lerc2"):
        return data
    return bytes(imagecodecs.zstd_decode(data)) if imagecodecs.zstd_check(data) else zlib.decompress(data)
