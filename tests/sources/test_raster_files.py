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
from robodraw import pipeline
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
        ("AVIF", "RGB"),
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


@pytest.mark.parametrize(("zoom", "width"), [(1, 1), (1, 2), (1.6, 1)])
def test_reducing_neither_loses_nor_shatters_a_thin_line(zoom, width):
    image = Image.new("1", (round(3508 * zoom), round(2480 * zoom)), 1)
    draw = ImageDraw.Draw(image)
    for ends in ((100, 100, 3300, 160), (100, 400, 3000, 1200), (100, 900, 1000, 1800)):
        draw.line([zoom * end for end in ends], 0, width)
    draw.ellipse([zoom * end for end in (2100, 1500, 2900, 2300)], outline=0, width=width)
    draw.rectangle([zoom * end for end in (1300, 2000, 1400, 2100)], 0)
    assert len(robodraw.trace(image, method="fast").strokes) == 5


def test_a_fax_gets_its_true_proportions(tmp_path):
    ring = samples.as_bytes(samples.drawn([samples.ring(320, 240, 200)], width=5))[::2, :, 0]
    Image.fromarray(ring > 127).save(tmp_path / "fax.tif", compression="group3", dpi=(204, 102))
    plan = pipeline.plan_source(
        tmp_path / "fax.tif", pipeline.reference_profile(), PlanOptions(method="fast")
    )
    assert plan.summary.width_mm == pytest.approx(plan.summary.height_mm, rel=0.01)
    np.testing.assert_allclose(
        robodraw.trace(tmp_path / "fax.tif", method="fast").bounds[1], (520, 220), atol=2
    )


@pytest.mark.parametrize("kind", ["PDF", "TIFF"])
def test_a_page_of_a_scan_is_chosen_by_number(kind, tmp_path, caplog):
    path, ring = tmp_path / "scan", samples.as_bytes(samples.drawn([samples.ring(320, 240, 100)]))
    Image.fromarray(GREY).save(
        path, kind, save_all=True, append_images=[Image.fromarray(ring)], resolution=300
    )
    with caplog.at_level("INFO", "robodraw"):
        assert len(robodraw.trace(path, method="fast").strokes) > 3
    assert "has 2 pages" in caplog.text
    second = robodraw.trace(path, method="fast", page=2)
    np.testing.assert_allclose(second.bounds, [(220, 140), (420, 340)], atol=2)
    for page in (3, 0, "last"):
        with pytest.raises(RobodrawError, match="give --page 1 to 2"):
            robodraw.trace(path, page=page)


def test_a_hairline_in_a_drawing_programs_pdf_is_one_stroke(tmp_path):
    (tmp_path / "plan.pdf").write_bytes(
        b"%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n"
        b"2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n"
        b"3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 720 360]/Contents 4 0 R>>endobj\n"
        b"4 0 obj<</Length 25>>stream\n0.1 w 72 72 m 648 288 l S\nendstream endobj\ntrailer<</Root 1 0 R>>\n"
    )
    drawing = robodraw.trace(tmp_path / "plan.pdf", method="fast")
    assert len(drawing.strokes) == 1
    np.testing.assert_allclose(drawing.bounds, [(300, 300), (2700, 1200)], atol=3)


def test_a_picture_past_the_limit_is_refused_before_it_is_decoded(tmp_path):
    file = io.BytesIO()
    Image.new("1", (8, 8)).save(file, "PNG")
    for side in (13_100, 60_000):
        header = b"IHDR" + struct.pack(">II", side, side) + file.getvalue()[24:29]
        chunk = header + struct.pack(">I", zlib.crc32(header))
        (tmp_path / "huge.png").write_bytes(file.getvalue()[:12] + chunk + file.getvalue()[33:])
        with pytest.raises(RobodrawError, match="over 170 megapixels"):
            load(tmp_path / "huge.png")


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "WEBP", "BMP", "GIF", "PDF"])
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
        (".", "is a folder"),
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
        "print({'scipy', 'skimage', 'shapely', 'numba', 'pillow_heif', 'torch'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_real_files_load_as_they_look(shared):
    folder = shared / "pictures/formats"
    assert all(load(path).pixels.size for path in folder.rglob("*.*"))
    upright, *others = (load(path).pixels.astype(int) for path in sorted(folder.glob("Portrait_*")))
    assert all(np.abs(other - upright).mean() < 5 for other in others)
    assert all(np.ptp(load(path).pixels) > 200 for path in folder.glob("16bit*"))


@pytest.mark.parametrize("source", [b"pixels", 3, {}])
def test_something_that_is_no_array_is_named(source):
    with pytest.raises(RobodrawError, match=f"{type(source).__name__} is not a picture"):
        robodraw.trace(source)
