"""What `auto` chooses, solid areas, colour and cropping, judged by the ink on paper."""

import logging

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont
from skimage import data

import robodraw
from benchmarks import picture_samples as samples
from robodraw.core.drawing import stroke_lengths
from robodraw.core.errors import RobodrawError
from robodraw.core.options import PlanOptions
from robodraw.core.pens import parse_pens
from robodraw.core.render import render
from robodraw.sources.raster import open_raster
from robodraw.sources.raster.colours import separate_tones
from robodraw.vision import filters, flatness

PEN = 0.5 * 480 / 190  # the default pen, in the samples' pixels
ROOF, WALL, DOOR, CROWN = (
    np.s_[200:215, 190:310],
    np.s_[235:270, 160:340],
    np.s_[290:360, 230:270],
    np.s_[210:260, 455:505],
)


def trace(picture, **options):
    return robodraw.trace(picture, method="fast", **options)


def paper(drawing, pen=None):
    """The share of each pixel that ink covers."""
    strokes = [
        4 * (line + 0.5) - 0.5
        for line, used in zip(drawing.strokes, drawing.pens, strict=True)
        if pen in (None, used.name)
    ]
    return filters.resize(render(strokes, (4 * 640, 4 * 480), 4 * PEN).mask.astype(np.float32), (480, 640))


@pytest.mark.parametrize("photographed", [False, True])
def test_solid_areas_are_filled_and_lines_stay_lines(photographed, caplog):
    poster = samples.poster()
    with caplog.at_level(logging.INFO, "robodraw"):
        drawing = trace(samples.photographed(poster, shadow=0.3) if photographed else poster)
    covered, ink = paper(drawing), poster[..., 0] < 128
    black = poster[..., 0] < 64  # the e has a grey hairline across its opening
    assert covered[filters.erode(black, filters.square(5))].min() > 0.9
    assert covered[~filters.dilate(ink, filters.square(5))].max() == 0
    assert covered[390:].sum() == pytest.approx(550 * PEN, rel=0.1)  # the wave, drawn once
    joint = covered[368:373, 210:290].sum(axis=0).min()  # where the floor meets the door
    assert joint > 0.8 * PEN
    assert len(drawing.strokes) < 30
    assert "areas are filled" in caplog.text and "--style lines" in caplog.text


def test_lines_style_fills_nothing():
    assert paper(trace(samples.poster(), style="lines"))[DOOR].mean() < 0.2


@pytest.mark.parametrize(
    ("size", "width"), [((640, 480), 3.5), ((640, 480), 8), ((640, 480), 24), ((128, 128), 5)]
)
def test_a_line_of_even_width_is_one_pass_unless_filled_is_asked_for(size, width):
    picture = samples.drawn([samples.ring(size[0] / 2, size[1] / 2, size[1] / 3)], size, width)
    once = 2 * np.pi * size[1] / 3
    assert trace(picture).ink_length == pytest.approx(once, rel=0.05)
    assert trace(picture, style="filled").ink_length > 2 * once


@pytest.mark.parametrize(
    "picture", [samples.cartoon(), samples.cartoon(outline=None), samples.photographed(samples.cartoon())]
)
def test_one_pen_outlines_and_hatches_flat_colours(picture):
    covered = paper(trace(picture))
    assert all(0.1 < covered[area].mean() < 0.4 for area in (ROOF, DOOR, CROWN))
    assert covered[WALL].mean() < 0.1
    assert covered[240:360, 136:145].sum(axis=1).min() > 0.8 * PEN  # the wall's edge
    assert covered[300:360, 474:486].min() > 0.9  # the black trunk


@pytest.mark.parametrize("pens", ["5", "yellow,red,green,blue,black"])
def test_each_colour_gets_its_pen(pens):
    drawing = trace(samples.cartoon(), pens=pens)
    assert drawing.pens[-1].name == "black"
    for name, area in {"red": ROOF, "yellow": WALL, "blue": DOOR, "green": CROWN}.items():
        covered = paper(drawing, name)
        assert covered[area].mean() > 0.9
        assert sum(covered[other].any() for other in (ROOF, WALL, DOOR, CROWN)) == 1


@pytest.mark.parametrize("pens", ["6", "red,blue,black"])
def test_coloured_lines_that_cross_stay_whole_and_spare_pens_stay_unused(pens):
    red = samples.drawn([np.array([(50.0, 240), (590, 240)])], ink=(210, 30, 40))
    both = samples.drawn([np.array([(300.0, 40), (340, 440)])], ink=(40, 80, 225), page=red)
    used = [pen.name for pen in trace(samples.photographed(both), pens=pens).pens]
    assert sorted(used) in (["blue", "red"], ["navy", "red"])


def test_separate_shapes_of_any_colour_are_filled_by_one_pen():
    image = Image.new("RGB", samples.SIZE, "white")
    for left, colour in ((50, "red"), (250, "gold"), (450, "dodgerblue")):
        ImageDraw.Draw(image).ellipse((left, 200, left + 80, 280), colour)
    drawing = trace(image)
    assert len(drawing.strokes) == 3
    assert paper(drawing)[240, [90, 290, 490]].min() > 0.9


def test_a_photograph_shares_its_tones_among_the_pens():
    swatches = np.array([[(255, 0, 0), (128, 128, 128), (255, 255, 255)]], np.uint8)
    red, black = separate_tones(swatches, parse_pens("red,black")).values()
    np.testing.assert_allclose([red[0], black[0]], [(1, 0, 0), (0, 0.5, 0)], atol=0.07)


@pytest.mark.parametrize("name", ["astronaut", "camera", "coffee", "rocket", "moon"])
def test_photographs_are_told_from_drawings(name):
    assert open_raster(getattr(data, name)(), PlanOptions()).kind == "photograph"


def test_dithering_and_halftone_stand_for_a_photograph():
    dithered = Image.fromarray(data.camera()).convert("1")
    for picture in (dithered, samples.halftone(filters.scaled(data.camera(), 2))):
        assert open_raster(picture, PlanOptions()).kind == "photograph"


@pytest.mark.parametrize(("module", "width"), [(1, 25), (4, 80), (10, 25), (10, 50)])
def test_a_plotted_qr_code_decodes(module, width):
    text = "https://example.org/a-plotted-code"
    code = samples.qr_code(text, module)
    strokes = trace(code, paper="a6", width=f"{width}mm").strokes
    zoom = 600 / len(code)
    ink = render([(line + 0.5) * zoom for line in strokes], (600, 600), 0.5 * 600 / width).darkness
    assert (
        cv2.QRCodeDetectorAruco().detectAndDecode(samples.as_bytes(255 - 255 * filters.blur(ink, 1)))[0]
        == text
    )


@pytest.mark.parametrize("size", [45, 70])
def test_every_letter_of_a_bold_word_keeps_its_shape_beside_lines(size):
    image = Image.fromarray(samples.as_bytes(samples.drawn(samples.house()[:4])))
    ImageDraw.Draw(image).text((310, 15), "Hot zoo", "black", ImageFont.load_default(size), stroke_width=2)
    letters = np.asarray(image)[:105, :, 0] < 128
    assert paper(trace(image))[:105][filters.erode(letters, filters.square(3))].min() > 0.8


@pytest.mark.parametrize("sheet", ["a6", "a3"])
@pytest.mark.parametrize("seen", [samples.as_bytes, samples.photographed])
def test_a_markers_line_is_one_stroke_on_any_sheet(seen, sheet):
    lines = [line for line in samples.house() if len(line) > 1]
    drawing = trace(seen(samples.drawn(lines, width=14, ink=(60, 30, 120))), paper=sheet)
    assert drawing.ink_length == pytest.approx(stroke_lengths(lines).sum(), rel=0.15)


def test_crop_keeps_a_part_in_the_pictures_own_pixels():
    picture = samples.drawn(samples.house())
    assert open_raster(picture, PlanOptions.parse(crop="400,150,9999,380")).size == (240, 230)
    np.testing.assert_allclose(
        trace(picture, crop="400,150,9999,380").bounds, [(425, 180), (535, 370)], atol=2
    )
    np.testing.assert_allclose(open_raster(picture, PlanOptions.parse(crop="ink")).size, (527, 319), atol=2)
    np.testing.assert_allclose(trace(picture, crop="ink").bounds, trace(picture).bounds, atol=0.5)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"crop": "1,2,3"}, "not a crop"),
        ({"crop": "9,9,3,3"}, "not a crop"),
        ({"crop": "700,0,800,90"}, "outside the picture"),
        ({"crop": "0,0,50,50"}, "No ink"),
        ({"pens": "0"}, "1 to 16 pens"),
        ({"pens": "black,reed"}, "'reed' is not a pen colour"),
    ],
)
def test_bad_options_are_explained(options, cause):
    with pytest.raises(RobodrawError, match=cause):
        trace(samples.drawn(samples.house()), **options)


def test_an_eye_is_drawn_at_its_size_in_one_stroke():
    eye = samples.drawn([np.array([(560.0, 60)])], width=7, page=samples.drawn(samples.house()))
    drawing = trace(eye)
    assert paper(drawing)[50:70, 550:570].sum() == pytest.approx(np.pi * 3.5**2, rel=0.2)
    assert sum(np.abs(stroke - (560, 60)).max() < 5 for stroke in drawing.strokes) == 1


def test_a_photographed_woodcut_keeps_its_large_blacks():
    image = Image.new("RGB", samples.SIZE, "white")
    ImageDraw.Draw(image).ellipse((120, 60, 520, 420), outline="black", width=70)
    covered = paper(trace(samples.photographed(np.asarray(image, float))))
    assert covered[filters.erode(np.asarray(image)[..., 0] < 128, filters.square(7))].mean() > 0.98


def test_many_fine_slanting_lines_are_no_halftone():
    rng, image = np.random.default_rng(0), Image.new("L", (1200, 1200), 255)
    for start in rng.uniform(0, 1200, (600, 2)):
        ImageDraw.Draw(image).line([*start, *(start + rng.uniform(-100, 100, 2))], 0, 1)
    assert not flatness.is_screened(np.array(image))


def test_pale_writing_on_black_is_traced():
    lines = [line * 0.4 + (x, y) for line in samples.house() for x in (0, 320) for y in (20, 250)]
    picture = samples.photographed(samples.drawn(lines, ink=(250,) * 3, page=(0, 0, 0)))
    assert open_raster(picture, PlanOptions()).kind == "drawing"
    assert trace(picture).ink_length == pytest.approx(stroke_lengths(lines).sum(), rel=0.2)


def test_hatching_keeps_clear_of_the_lines_that_are_drawn_on_a_pale_colour():
    face, smile = samples.ring(320, 240, 180), samples.ring(320, 240, 100, turns=0.5)
    skin = samples.drawn([np.array([(320.0, 240)])], width=360, ink=(235, 170, 120))
    drawing = trace(samples.as_bytes(samples.drawn([face, smile], page=skin)))
    beside = filters.depth(~render([smile], samples.SIZE, 1).mask)
    covered = paper(drawing)
    assert covered[beside == 0].mean() > 0.5
    assert covered[120:220, 240:400].mean() > 0.05
    assert covered[(beside > 1.6) & (beside < 2.2)].mean() < 0.03


def coloured_in(patches, lines=(), outline=(40, 40, 40)):
    """A photo of crayon: each (x, y, radius, colour) has streaks, with paper between them."""
    y, x = np.indices(samples.SIZE[::-1])
    grain = filters.blur(np.random.default_rng(0).normal(size=x.shape), 1)
    pressure = (0.8 + 0.2 * np.sin((x + 2 * y) / 2.5 + 4 * grain) + 0.3 * grain).clip(0, 1)
    page = np.full((*x.shape, 3), 255.0)
    for across, down, radius, colour in patches:
        inside = np.hypot(x - across, y - down) < radius
        page[inside] = 255 - np.outer(pressure[inside], 255 - np.array(colour))
    return samples.photographed(samples.drawn(list(lines), ink=outline, page=page))


def test_a_colour_that_is_too_pale_to_hatch_is_outlined_all_round():
    covered = paper(trace(coloured_in([(320, 240, 190, (250, 225, 40))])))
    x, y = np.rint(samples.ring(320, 240, 190)).astype(int).T
    assert (filters.depth(covered < 0.5)[y, x] < 6).mean() > 0.97
    assert covered[150:330, 230:410].mean() < 0.1


def test_a_pale_patch_is_hatched_more_openly_than_a_deep_one_of_its_hue():
    discs = [(170, 240, 110, (30, 70, 190)), (470, 240, 110, (140, 165, 230))]
    covered = paper(trace(coloured_in(discs, [samples.ring(*disc[:3]) for disc in discs])))
    deep, pale = covered[180:300, 110:230].mean(), covered[180:300, 410:530].mean()
    assert 0.05 < pale < 0.7 * deep


def test_each_of_many_crayons_keeps_its_own_pen():
    hues = {"red": (220, 40, 40), "orange": (250, 150, 20), "green": (30, 150, 50), "blue": (40, 70, 220)}
    discs = [(95 + 150 * index, 240, 65, colour) for index, colour in enumerate(hues.values())]
    picture = coloured_in(discs, [samples.ring(*disc[:3]) for disc in discs])
    drawing = trace(picture, pens=",".join([*hues, "black"]))
    for (x, *_), name in zip(discs, hues, strict=True):
        covered = paper(drawing, name)
        assert covered[215:265, x - 25 : x + 25].mean() > 0.4
        assert covered[:, x - 70 : x + 70].sum() > 0.95 * covered.sum()


def test_a_fine_white_line_in_a_photographed_print_stays_open():
    image = Image.fromarray(samples.as_bytes(samples.drawn(samples.house()[:4], ink=(0, 0, 0))))
    ImageDraw.Draw(image).rectangle((400, 100, 580, 380), "black")
    ImageDraw.Draw(image).line((490, 130, 490, 350), "white", 4)
    covered = paper(trace(samples.photographed(np.asarray(image, float))))
    assert covered[140:340, 486:495].min(axis=1).max() < 0.1
    assert covered[140:340, 420:480].mean() > 0.98


def test_a_pale_patch_with_a_soft_edge_is_not_lost():
    y, x = np.indices(samples.SIZE[::-1])
    depth = ((150 - np.hypot(x - 420, y - 240)) / 40).clip(0, 1)
    grain = filters.blur(np.random.default_rng(0).normal(size=x.shape), 1)
    page = 255 - (depth * (0.7 + 0.4 * np.sin((x + 2 * y) / 2.5 + 4 * grain)))[..., None] * (85, 40, 5)
    covered = paper(trace(samples.photographed(samples.drawn([samples.ring(110, 240, 60)], page=page))))
    x, y = np.rint(samples.ring(420, 240, 125)).astype(int).T
    assert (filters.depth(covered < 0.5)[y, x] < 25).mean() > 0.9


def in_marker(strokes, page=(255, 255, 255)):
    return samples.photographed(samples.drawn(strokes, width=14, ink=(50, 40, 130), page=page))


def test_a_markers_fingers_are_lines_and_the_hair_that_it_inked_in_is_filled():
    hand = [np.array([(400.0, 330), (470, 330 + spread)]) for spread in (-40, -15, 12, 38)]
    hair = [np.array([(170.0, y), (290, y + 4)]) for y in range(70, 125, 9)]
    arm = np.array([(230.0, 250), (230, 330), (400, 330)])
    covered = paper(trace(in_marker([samples.ring(230, 180, 70), arm, *hand, *hair])))
    assert covered[80:115, 180:280].mean() > 0.95
    assert not filters.erode(covered[280:380, 380:480] > 0.5, filters.disc(7)).any()


def test_two_eyes_of_about_one_size_are_drawn_alike():
    photo = samples.drawn([samples.ring(320, 240, 170)], width=12, ink=(40,) * 3)
    for x, width in (260, 22), (380, 17):
        photo = samples.drawn([np.array([(x, 197.0), (x, 203)])], width=width, ink=(40,) * 3, page=photo)
    covered = paper(trace(samples.photographed(photo)))
    assert covered[195:205, 255:265].mean() > 0.95
    assert covered[195:205, 375:385].mean() > 0.95


def test_even_felt_pen_in_other_colours_than_the_lines_is_hatched_and_not_blacked_in():
    page = np.full((480, 640, 3), 255.0)
    page[70:200, 400:580], page[260:400, 420:560] = (30, 130, 50), (200, 40, 40)
    box = np.array([(0, 0), (1, 0), (1, 1), (0, 1), (0, 0.0)])
    lines = [*samples.house()[:3], box * (180, 130) + (400, 70), box * 140 + (420, 260)]
    covered = paper(trace(samples.photographed(samples.drawn(lines, width=6, page=page))))
    assert 0.1 < covered[90:180, 420:560].mean() < 0.7
    assert 0.1 < covered[280:380, 440:540].mean() < 0.7


def test_both_colours_of_a_photographed_logo_are_filled():
    page = np.full((480, 640, 3), 255.0)
    page[120:360, 80:290], page[120:360, 350:560] = (30, 60, 170), (200, 40, 40)
    covered = paper(trace(samples.photographed(page)))
    assert covered[125:355, 85:285].mean() > 0.97
    assert covered[125:355, 355:555].mean() > 0.97
