"""Files and arrays of every ordinary kind load as they look; bad ones get one sentence."""

import io
import struct
import subprocess
import sys
import zlib

import numpy as np
import pillow_heif
import pytest
from PIL import Image, ImageDraw

import robodraw
from benchmarks import picture_samples as samples
from robodraw.core.errors import RobodrawError
from robodraw.core.options import PlanOptions
from robodraw.sources.raster import open_raster, read_ink
from robodraw.vision.files import load

GREY = samples.as_bytes(samples.drawn(samples.house()))[..., 0]


def differing(ink):
    """The share of the house's ink that is wrong, leaving aside the pixels on its edges."""
    return ((ink.mask & (GREY > 215)).sum() + (~ink.mask & (GREY < 40)).sum()) / (GREY < 128).sum()


def test_a_clean_picture_passes_through_unchanged():
    np.testing.assert_allclose(read_ink(GREY).darkness, 1 - GREY / 255, atol=1e-6)
    np.testing.assert_array_equal(open_raster(GREY, PlanOptions()).to_picture, np.eye(3))


@pytest.mark.parametrize(
    ("name", "data"), samples.saved_again(GREY).items(), ids=lambda value: str(value)[:11]
)
def test_a_drawing_saved_again_has_the_same_ink_whatever_its_extension(name, data, tmp_path):
    (tmp_path / "picture.gif").write_bytes(data)
    assert differing(read_ink(tmp_path / "picture.gif")) < 0.01


@pytest.mark.parametrize(
    ("kind", "mode"),
    [
        ("GIF", "P"),
        ("BMP", "1"),
        ("WEBP", "RGB"),
        ("TIFF", "F"),
        ("TIFF", "I"),
        ("PNG", "I;16"),
        ("HEIF", "RGB"),
    ],
)
def test_formats_and_modes(kind, mode, tmp_path):
    image = Image.fromarray(GREY).convert(mode, dither=Image.Dither.NONE)
    if kind == "HEIF":
        pillow_heif.from_pillow(image).save(tmp_path / "picture", enc_params={"preset": "ultrafast"})
    else:
        image.save(tmp_path / "picture", kind)
    assert differing(read_ink(tmp_path / "picture")) < 0.01


@pytest.mark.parametrize(
    "array",
    [
        GREY / 255,
        GREY.astype(np.float32),
        GREY.astype(np.int64),
        GREY.astype(np.uint16) * 16,
        GREY < 128,
        (GREY >= 128).astype(np.uint8),
        GREY / 127.5 - 1,
        GREY[..., None],
        np.stack([GREY] * 3),
        np.asfortranarray(GREY),
    ],
)
def test_arrays_of_any_ordinary_type_and_shape(array):
    assert differing(read_ink(array)) == 0


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P"])
@pytest.mark.parametrize("colour", ["black", "white"])
def test_a_line_on_a_transparent_background_is_one_stroke(mode, colour, tmp_path):
    image = Image.new("RGBA", (120, 90), (0, 0, 0, 0))
    ImageDraw.Draw(image).line((10, 20, 110, 70), colour, 3)
    image.convert(mode).save(tmp_path / "clear.png")
    (stroke,) = robodraw.trace(tmp_path / "clear.png", method="fast").strokes
    np.testing.assert_allclose(sorted(stroke[[0, -1]].tolist()), [(10, 20), (110, 70)], atol=2.5)


@pytest.mark.parametrize(
    ("orientation", "stored"),
    [(2, "FLIP_LEFT_RIGHT"), (3, "ROTATE_180"), (5, "TRANSPOSE"), (6, "ROTATE_90"), (8, "ROTATE_270")],
)
@pytest.mark.parametrize("kind", ["JPEG", "TIFF", "PNG", "WEBP"])
def test_a_photo_stored_sideways_loads_upright(orientation, stored, kind, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(GREY).transpose(Image.Transpose[stored]).save(tmp_path / "photo", kind, exif=exif)
    loaded = load(tmp_path / "photo")
    assert loaded.size == samples.SIZE
    assert np.abs(loaded.pixels.reshape(*GREY.shape, -1)[..., 0] - GREY.astype(int)).mean() < 1


@pytest.mark.parametrize("kind", ["JPEG", "PNG"])
def test_a_large_picture_is_reduced_yet_traced_in_its_own_pixels(kind, tmp_path):
    image = Image.new("L", (4001, 3001), "white")
    ImageDraw.Draw(image).line((500, 2500, 3500, 2500), "black", 1)
    image.save(tmp_path / "large", kind)
    assert open_raster(tmp_path / "large", PlanOptions()).size == (2001, 1501)
    drawing = robodraw.trace(tmp_path / "large", method="fast")
    np.testing.assert_allclose(drawing.bounds, [(500, 2500), (3500, 2500)], atol=3)


def test_a_picture_past_the_limit_is_refused_before_it_is_decoded(tmp_path):
    file = io.BytesIO()
    Image.new("1", (8, 8)).save(file, "PNG")
    for side in (13_100, 60_000):
        header = b"IHDR" + struct.pack(">II", side, side) + file.getvalue()[24:29]
        chunk = header + struct.pack(">I", zlib.crc32(header))
        (tmp_path / "huge.png").write_bytes(file.getvalue()[:12] + chunk + file.getvalue()[33:])
        with pytest.raises(RobodrawError, match="over 170 megapixels"):
            load(tmp_path / "huge.png")


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "WEBP", "BMP", "GIF"])
def test_a_truncated_file_is_named(kind, tmp_path):
    path = tmp_path / "cut"
    Image.fromarray(GREY).save(path, kind)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(RobodrawError, match="cut is damaged or cut short"):
        load(path)


@pytest.mark.parametrize(
    ("picture", "cause"),
    [
        ("missing.png", "no file missing.png"),
        (".", "Cannot read"),
        (np.zeros(9), "not a picture"),
        (np.zeros((9, 9, 7)), "not a picture"),
        (np.full((9, 9), np.nan), "NaN"),
    ],
)
def test_what_is_no_picture_is_refused(picture, cause):
    with pytest.raises(RobodrawError, match=cause):
        load(picture)


def test_a_line_drawing_loads_no_heavy_library():
    script = (
        "import sys, numpy; from robodraw.sources.raster import read_ink; read_ink(1 - numpy.eye(50));"
        "print({'scipy', 'skimage', 'shapely', 'numba', 'pillow_heif'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_real_files_load_as_they_look(shared):
    folder = shared / "pictures/formats"
    assert all(load(path).pixels.size for path in folder.rglob("*.*"))
    upright, *others = (load(path).pixels.astype(int) for path in sorted(folder.glob("Portrait_*")))
    assert all(np.abs(other - upright).mean() < 5 for other in others)
    assert all(np.ptp(load(path).pixels) > 200 for path in folder.glob("16bit*"))
