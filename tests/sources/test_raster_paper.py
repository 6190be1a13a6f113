"""Photographed and scanned paper gives the lines that were drawn on it, and nothing else."""

import numpy as np
import pytest
from PIL import Image, ImageDraw
from scipy.spatial import KDTree

import robodraw
from benchmarks import picture_samples as samples
from benchmarks.picture_samples import as_bytes, desk, drawn, house, on_desk, photographed, ruled
from robodraw.core.drawing import resample, transform
from robodraw.core.errors import RobodrawError
from robodraw.core.options import PlanOptions
from robodraw.sources.raster import open_raster, read_ink
from robodraw.vision import filters
from robodraw.vision.camera.photo import read_photo
from robodraw.vision.segmentation import load_network, overview
from robodraw.vision.sheet_finding import sheet_corners

CLEAN = drawn(house())
WHOLE = [(130, 90), (760, 50), (830, 600), (70, 560)]
CUT_BY_THE_FRAME = [(120, 60), (960, 20), (980, 760), (60, 720)]


def find_sheet(photo):
    return sheet_corners(photo, overview(load_network(), photo).page)


def traced(picture, **options):
    return robodraw.trace(picture, method="fast", **options).strokes


def assert_same_lines(strokes, truth, share=0.97):
    ours, theirs = (np.concatenate([resample(line, 1) for line in lines]) for lines in (strokes, truth))
    assert np.mean(KDTree(theirs).query(ours)[0] < 2.5) > share, "stray ink"
    assert np.mean(KDTree(ours).query(theirs)[0] < 2.5) > share, "missing ink"


PAGES = {
    "shadow": lambda: photographed(CLEAN, shadow=0.5),
    "noise": lambda: photographed(CLEAN, noise=15),
    "ruled": lambda: photographed(drawn(house(), page=ruled(), ink=(30, 30, 110))),
    "squared": lambda: photographed(drawn(house(), page=ruled(squared=True, degrees=-12)), shadow=0.3),
    "squared on a tablet": lambda: as_bytes(drawn(house(), page=ruled(squared=True, degrees=0))),
    "broken pencil": lambda: photographed(samples.pencilled(house()), shadow=0.3),
    "pencil in deep shadow": lambda: photographed(samples.pencilled(house()), shadow=0.55),
    "pencil on squares in shadow": lambda: photographed(
        drawn(house(), width=2, ink=(140,) * 3) * ruled(squared=True, colour=(185, 195, 220)) / 255,
        shadow=0.3,
    ),
    "enlarged in blocks": lambda: as_bytes(
        drawn([(line - 1.5) / 4 for line in house()], (160, 120), 1).repeat(4, axis=0).repeat(4, axis=1)
    ),
    "blackboard": lambda: photographed(drawn(house(), ink=(235, 235, 235), page=(40, 70, 55))),
    "white on black": lambda: as_bytes(255 - CLEAN),
    "low contrast": lambda: as_bytes(drawn(house(), ink=(225, 225, 225), page=(240, 240, 240))),
    "grey beside black": lambda: as_bytes(drawn(house()[:3], ink=(190,) * 3, page=drawn(house()[3:]))),
    "hairlines": lambda: as_bytes(drawn(house()[:3], width=0.1, ink=(90,) * 3, page=drawn(house()[3:]))),
    "yellow": lambda: as_bytes(drawn(house()[:3], ink=(255, 235, 0), page=drawn(house()[3:]))),
}


def test_chalk_is_drawn_as_cleanly_as_its_negative():
    chalk = PAGES["blackboard"]()
    assert "dark ground" in open_raster(chalk, PlanOptions()).content.description
    assert_same_lines(traced(chalk), traced(255 - chalk), share=0.995)


def test_a_large_block_of_chalk_is_filled_and_is_no_sheet():
    board = drawn(house(), ink=(235, 235, 235), page=(40, 70, 55))
    board[60:300, 330:600] = 230
    ink = read_ink(photographed(board)).mask
    assert ink[70:290, 340:590].mean() > 0.97
    assert ink[240:360, 136:145].any(axis=1).all()  # the wall


@pytest.mark.parametrize("name", PAGES)
def test_only_the_drawing_is_traced(name):
    strokes = traced(PAGES[name]())
    assert_same_lines(strokes, house())
    assert len(strokes) <= len(house())


@pytest.mark.parametrize("colour", [(150, 100, 55), (170, 170, 170)])
def test_a_sheet_on_a_desk_is_straightened_and_maps_back(colour):
    scene, matrix = on_desk(CLEAN, WHOLE, desk((900, 680), colour))
    photo = photographed(scene)
    np.testing.assert_allclose(find_sheet(photo), WHOLE, atol=5)
    truth = [transform(line, matrix) for line in house()]
    assert_same_lines(traced(photo), truth)
    wall = np.rint(truth[0][0]).astype(int)
    assert read_ink(photo).mask[wall[1], wall[0]]


@pytest.mark.parametrize("colour", [(150, 100, 55), (232, 228, 220)], ids=["wood", "pale"])
@pytest.mark.parametrize("arm", [False, True])
def test_a_photo_to_continue_from_may_have_a_pale_desk_and_an_arm_over_a_corner(colour, arm):
    scene, _ = on_desk(CLEAN, WHOLE, desk((900, 680), colour, grain=0.13 if colour[0] < 200 else 0.01))
    if arm:
        scene = drawn([np.array([(960.0, 720), (770, 545)])], (900, 680), 120, (190, 135, 105), scene)
    views, placement = read_photo(photographed(scene), (280, 210))
    seen = filters.resize(views[0].mask.astype(np.float32), CLEAN.shape) > 0.3
    known, true = filters.resize(views[0].known, CLEAN.shape), CLEAN[..., 0] < 128
    assert placement.frame[0] > placement.frame[1]
    assert (filters.depth(~seen)[true & known] < 2.5).mean() > 0.97
    assert (filters.depth(~true)[seen] < 2.5).mean() > 0.97
    assert known[100:400, 100:540].all()
    assert known[450, 610] != arm


def test_writing_that_shows_through_and_a_crease_are_left_out():
    back = filters.blur(
        drawn([(640, 0) + line * (-1, 1) + (0, 25) for line in house()], width=4, ink=(210,) * 3), 2.5
    )
    across = np.arange(640)[None, :, None] - 400
    crease = 1 - 0.25 * np.exp(-np.abs(across) / 12) * (across > 0)
    assert_same_lines(traced(photographed(drawn(house(), page=back) * crease)), house())


@pytest.mark.parametrize("seen", [as_bytes, photographed])
def test_faint_keeps_more_or_less_of_the_faint_marks(seen):
    firm, pale = house()[:4], house()[6:]
    picture = seen(drawn(firm, page=drawn(pale, ink=(170,) * 3)))
    assert_same_lines(traced(picture), firm + pale)
    assert_same_lines(traced(picture, faint=0.25), firm)
    barely = seen(drawn(firm, page=filters.blur(drawn(pale, width=4, ink=(222,) * 3), 1.2)))
    assert_same_lines(traced(barely, faint=0.5), firm)
    assert_same_lines(traced(barely, faint=4), firm + pale, share=0.9)


def test_tiles_leave_no_seam(monkeypatch):
    photo = photographed(CLEAN, shadow=0.3)
    whole = read_ink(photo).mask
    monkeypatch.setattr("robodraw.vision.tiles.TILE", 256)
    tiled = read_ink(photo).mask
    assert (tiled != whole).sum() < 0.05 * whole.sum()
    assert not ((tiled != whole) & ~filters.dilate(tiled & whole, filters.TOUCHING)).any()  # only their edges


def test_a_tilted_sheet_gets_its_true_proportions():
    x, y = (np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * (4, 3)).T
    tilt = np.radians(35)
    corners = np.column_stack([x, y * np.cos(tilt)]) * (800 / (11 - y * np.sin(tilt)))[:, None] + (450, 340)
    photo = photographed(on_desk(CLEAN, corners, desk((900, 680)))[0])
    width, height = open_raster(photo, PlanOptions()).size
    assert width / height == pytest.approx(4 / 3, rel=0.03)


@pytest.mark.parametrize("colour", [(150, 100, 55), (140, 140, 140)])
def test_a_sheet_cut_by_the_frame_keeps_the_frame_and_loses_the_desk(colour):
    scene, matrix = on_desk(CLEAN, CUT_BY_THE_FRAME, desk((900, 680), colour))
    photo = photographed(scene)
    assert open_raster(photo, PlanOptions()).size == (900, 680)
    assert_same_lines(traced(photo), [transform(line, matrix) for line in house()])


def test_a_drawn_frame_is_not_a_sheet_and_drawn_parallels_are_not_ruling():
    lines = [np.array([(20.0, y), (620, y)]) for y in range(20, 461, 55)]
    lines += [np.array([(x, 20.0), (x, 460)]) for x in (20, 620)]
    photo = photographed(drawn(lines, width=4))
    assert find_sheet(photo) is None
    assert_same_lines(traced(photo), lines)


def test_an_overdrawn_line_becomes_one():
    x = np.linspace(60, 580, 200)
    passes = [np.column_stack([x, 240 + swing * np.sin(x / 30)]) for swing in (-2.4, 2.4)]
    drawing = robodraw.trace(photographed(drawn(passes, ink=(110,) * 3)), method="fast")
    assert drawing.ink_length < 1.1 * 520


@pytest.mark.parametrize("noise", [0, 8, 20])
@pytest.mark.parametrize("specks", [0.0005, 0.02])
def test_speckle_goes_and_a_dot_stays(noise, specks):
    image, rng = Image.new("L", (300, 200), "white"), np.random.default_rng(1)
    ImageDraw.Draw(image).line((150, 80, 150, 170), "black", 3)
    ImageDraw.Draw(image).ellipse((148, 48, 152, 52), "black")
    scan = np.asarray(image) * (rng.random((200, 300)) > specks) + rng.normal(0, noise, (200, 300))
    dot, *rest = sorted(traced(samples.jpeg(scan, 70)), key=lambda stroke: stroke[:, 1].max())
    assert np.abs(dot - (150, 50)).max() < 3
    assert_same_lines(rest, [np.array([(150.0, 80), (150, 170)])])


def test_wide_ruling_is_left_out_of_a_close_up_in_pencil():
    rules = [np.array([(0.0, y), (640, y + 14)]) for y in range(30, 640, 78)]
    face = [samples.ring(320, 300, 120), samples.ring(280, 270, 18), samples.ring(365, 270, 18)]
    page = drawn(rules, (640, 640), 1.6, (175, 175, 175))
    assert_same_lines(traced(photographed(drawn(face, (640, 640), 5, (150, 150, 150), page=page))), face)


def test_a_dotted_line_of_single_pixels_is_not_speckle():
    picture = np.full((200, 300), 255, np.uint8)
    picture[100, 20:280:8] = 0
    assert read_ink(picture).mask.sum() == 33


@pytest.mark.parametrize(
    "blank",
    [
        lambda: np.full((80, 80), 255),
        lambda: np.zeros((1, 1)),
        lambda: np.zeros((80, 80, 4)),
        lambda: samples.jpeg(np.random.default_rng(0).normal(200, 8, (300, 400))),
        lambda: photographed(drawn([]), shadow=0.4),
        lambda: photographed(on_desk(drawn([]), WHOLE, desk((900, 680)))[0]),
    ],
)
def test_a_blank_picture_says_that_no_ink_was_found(blank):
    assert not read_ink(blank()).mask.any()
    with pytest.raises(RobodrawError, match="No ink was found"):
        traced(blank())


def test_real_phone_photos_lose_their_shadow_and_desk(shared):
    garlic = robodraw.trace(shared / "pictures/paper/ad_garlic_phone.png", method="fast")
    assert len(garlic.strokes) < 200
    assert garlic.bounds[0, 1] > 600
    assert garlic.bounds[1, 1] < 3300
    notes = robodraw.trace(shared / "pictures/paper/br_small_on_desk_phone.jpg", method="fast")
    np.testing.assert_allclose(notes.bounds, [(890, 170), (2500, 660)], atol=80)


@pytest.mark.parametrize("shape", [(2, 3), (1, 700), (700, 2, 3), (9, 9, 3), (40, 3000), (150, 130, 3)])
@pytest.mark.parametrize(
    "options", [{"style": "lines"}, {"style": "filled", "pens": "3", "faint": 4, "pen_width": 3}]
)
def test_noise_of_any_shape_gives_strokes_or_one_sentence(shape, options):
    noise = np.random.default_rng(0).integers(0, 256, shape).astype(np.uint8)
    try:
        assert all(np.isfinite(stroke).all() for stroke in traced(noise, **options))
    except RobodrawError as error:
        assert "No ink" in str(error)


def test_a_firm_line_that_runs_along_a_rule_stays():
    notes = drawn(house(), ink=(30, 30, 110), page=ruled(degrees=0))
    scene, matrix = on_desk(notes, WHOLE, desk((900, 675)))
    assert_same_lines(traced(photographed(scene, shadow=0.35)), [transform(line, matrix) for line in house()])


def test_a_scan_whose_paper_was_whitened_loses_its_uneven_ruling():
    wear = filters.blur(np.random.default_rng(0).uniform(-2, 4, (480, 640, 1)), 1.5)[..., None].clip(0, 2)
    page = 255 - (255 - ruled(squared=True, degrees=1.5, colour=(190, 200, 215))) * wear
    scan = as_bytes(drawn(house(), ink=(30, 30, 110), page=page))
    assert open_raster(scan, PlanOptions()).content.description == "a drawing on paper"
    assert_same_lines(traced(scan), house())


@pytest.mark.parametrize("quality", [50, 75])
def test_keeping_more_faint_marks_does_not_bring_out_the_ringing_of_a_jpeg(quality):
    picture = samples.jpeg(drawn(house(), ink=(110, 110, 160)), quality)
    assert open_raster(picture, PlanOptions()).content.description == "a digital drawing"
    strokes = traced(picture, faint=3)
    assert_same_lines(strokes, house(), share=0.995)
    assert len(strokes) <= len(house())


def test_the_dots_of_a_pale_hand_are_not_dust():
    tops = [(x, y) for x in range(50, 600, 90) for y in range(50, 440, 90)]
    letters = [np.array(part, float) for x, y in tops for part in ([(x, y)], [(x, y + 12), (x - 3, y + 45)])]
    ink = read_ink(photographed(drawn(letters, ink=(70, 70, 120)))).mask
    assert all(ink[y - 1 : y + 2, x - 1 : x + 2].any() for x, y in tops)


def test_a_box_that_is_drawn_along_the_squares_stays_whole():
    box = [
        np.array([(112.0, 108), (476, 108), (476, 332), (112, 332), (112, 108)]),
        samples.ring(290, 220, 60),
    ]
    page = ruled(squared=True, degrees=0, colour=(175, 185, 205))
    assert_same_lines(traced(photographed(drawn(box, width=2, ink=(40, 40, 120), page=page))), box)


def test_a_long_pale_line_far_from_other_marks_has_no_gap():
    along = np.linspace(0, 1, 200)
    wire = np.column_stack([1150 + 25 * along + 4 * np.sin(9 * along), 100 + 800 * along])
    page = drawn([wire], (1300, 1000), 2.5, (190, 190, 195), drawn(house(), (1300, 1000), ink=(60, 60, 70)))
    assert_same_lines(traced(photographed(page, noise=1.5, blur=1.3)), [wire, *house()])


def test_the_rims_of_holes_in_a_scan_are_left_out_but_a_note_in_the_margin_stays():
    rims = [samples.ring(x, 24, 9)[: len(samples.ring(0, 0, 9)) // 2] for x in (130, 320, 510)]
    lines = [*house(), np.array([(600.0, 30), (606, 12), (612, 30), (618, 12), (624, 30)])]
    page = drawn(rims, width=1, ink=(190,) * 3)
    strokes = traced(photographed(drawn(lines, ink=(30, 30, 110), page=page), noise=2))
    points = np.concatenate([resample(line, 1) for line in strokes])
    x = points[points[:, 1] < 50, 0]
    assert x.min() == pytest.approx(600, abs=3)
    assert x.max() == pytest.approx(624, abs=3)


def test_a_firm_frame_close_to_the_edge_of_a_photo_is_no_notebook_cover():
    frame = np.array([(40.0, 34), (1560, 34), (1560, 1166), (40, 1166), (40, 34)])
    lines = [frame, samples.ring(800, 600, 200)]
    assert_same_lines(traced(photographed(drawn(lines, (1600, 1200), 9, (40, 40, 60)), shadow=0.2)), lines)


def test_a_nearly_blank_page_keeps_a_lone_dot_and_a_pale_line():
    size, line = (2000, 1500), [np.array([(300.0, 1300), (600, 1250)])]
    page = drawn(line, size, ink=(190,) * 3)
    mask = read_ink(photographed(drawn([*house(), np.array([(1700.0, 400)])], size, 5, page=page))).mask
    assert mask[395:405, 1695:1705].any()
    assert mask[1240:1310, 310:590].any(axis=0).all()
    assert not mask[700:1100].any()
