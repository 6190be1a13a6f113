"""Stipple, one unbroken line and the spiral; brightness, contrast and the paper's colour."""

import numpy as np
import pytest
import shapely
from PIL import Image
from scipy.ndimage import gaussian_filter

import robodraw
from robodraw.core.render import render

LOOKS = ["stipple", "unbroken", "spiral"]
SIZE, PEN = (200, 160), 1.25  # px, at 80 mm wide


@pytest.fixture(scope="module")
def picture():
    """A dark disc on a wall that darkens to the right."""
    y, x = np.indices(SIZE[::-1])
    return np.where(np.hypot(x - 60, y - 80) < 35, 20, 255 - x).astype(np.uint8)


def traced(picture, style, **options):
    return robodraw.trace(picture, style=style, width="80mm", **options)


def ink(drawing, pen=None):
    strokes = [
        line for line, own in zip(drawing.strokes, drawing.pens, strict=True) if pen in (None, own.name)
    ]
    return render(strokes, SIZE, PEN).darkness


def resemblance(one, other):
    return np.corrcoef([gaussian_filter(plane.astype(float), 5 * PEN).ravel() for plane in (one, other)])[
        0, 1
    ]


@pytest.mark.parametrize("style", LOOKS)
def test_a_look_is_true_in_tone_and_stays_in_its_frame(picture, style):
    drawing = traced(picture, style)
    assert resemblance(ink(drawing), 255 - picture) > 0.95
    assert (drawing.bounds[0] >= -0.5).all() and (drawing.bounds[1] <= np.subtract(SIZE, 0.5)).all()


def test_stipple_is_small_dots(picture):
    assert max(np.ptp(dot, axis=0).max() for dot in traced(picture, "stipple").strokes) < 4 * PEN


def test_the_unbroken_line_is_one_stroke_that_hardly_crosses_itself(picture):
    (line,) = traced(picture, "unbroken").strokes
    assert len(shapely.get_parts(shapely.node(shapely.LineString(line)))) < len(line) / 100


def test_the_spiral_winds_around_the_middle_with_few_lifts(picture):
    strokes = traced(picture, "spiral").strokes
    turns = [
        np.ptp(np.unwrap(np.angle((line - np.divide(SIZE, 2)) @ (1, 1j)))) / (2 * np.pi) for line in strokes
    ]
    assert max(turns) > 10 and len(strokes) < 15


@pytest.mark.parametrize("style", LOOKS)
def test_a_look_keeps_to_its_minutes(picture, style, tmp_path):
    result = robodraw.save(picture, tmp_path / "out.gcode", style=style, width="120mm", minutes=2)
    assert 75 < result.seconds <= 120


@pytest.mark.parametrize("style", LOOKS)
@pytest.mark.parametrize("shape", [(2, 300), (300, 3), (9, 9)])
@pytest.mark.parametrize("minutes", [None, 1e-4])
def test_degenerate_pictures_give_finite_strokes_or_a_plain_refusal(style, shape, minutes):
    picture = np.random.default_rng(0).integers(0, 255, shape, np.uint8)
    try:
        strokes = robodraw.trace(picture, style=style, width="3mm", minutes=minutes).strokes
    except robodraw.RobodrawError as error:
        assert "No ink" in str(error) or "mm" in str(error)
    else:
        assert all(np.isfinite(stroke).all() and len(stroke) for stroke in strokes)


@pytest.mark.parametrize("style", ["sketch", "stipple"])
def test_brightness_lightens_and_contrast_parts_the_tones(picture, style):
    dark, usual, bright = (ink(traced(picture, style, brightness=level)) for level in (0.5, 1, 2))
    assert dark.mean() > 1.15 * usual.mean() > 1.5 * bright.mean()
    flat = ink(traced(picture, style, contrast=0.4))
    assert gaussian_filter(flat, 10).std() < 0.75 * gaussian_filter(usual, 10).std()


@pytest.mark.parametrize("paper", [None, "navy"])
def test_a_white_pen_draws_the_lights(picture, paper):
    assert resemblance(ink(traced(picture, "sketch", pens="white", paper_colour=paper)), picture) > 0.85


def test_on_grey_paper_white_draws_the_lights_and_black_the_darks(picture):
    drawing = traced(picture, "stipple", pens="white,black", paper_colour="grey")
    white, black = ink(drawing, "white"), ink(drawing, "black")
    assert white[picture < 100].mean() < 0.01 < 0.1 < white[picture > 220].mean()
    assert black[picture > 160].mean() < 0.01 < 0.1 < black[picture < 40].mean()


def test_the_previews_show_the_paper(picture, tmp_path):
    still, page = tmp_path / "p.png", tmp_path / "p.html"
    options = {"style": "spiral", "width": "80mm", "pens": "white", "paper_colour": "#203050"}
    robodraw.simulate(picture, output=[still, page], **options)
    pixels = np.asarray(Image.open(still))
    sheet = pixels[60:700, 60:1100]
    assert (sheet == (0x20, 0x30, 0x50)).all(axis=2).mean() > 0.8
    assert (sheet.min(axis=2) > 200).mean() > 0.005
    assert '"paper": "#203050"' in page.read_text()


def test_an_unknown_paper_colour_is_refused(picture):
    with pytest.raises(robodraw.RobodrawError, match="--paper-colour cannot be blck; use a name"):
        traced(picture, "sketch", paper_colour="blck")
