"""Portraits of scikit-image's astronaut and cat. Only the last tests need the real model."""

import http.server
import io
import logging
import os
import threading
from pathlib import Path

import numpy as np
import pytest
import skimage.data
import torch
from PIL import Image
from safetensors.torch import save_file
from scipy.ndimage import gaussian_filter

import robodraw
from robodraw.core.drawing import MoveCosts, resample
from robodraw.core.render import render
from robodraw.sources.portrait import model, webcam
from robodraw.sources.portrait.lips import with_exact_lips
from robodraw.sources.portrait.network import CELLS, TAPS, find_parts
from robodraw.sources.shading import face_lines
from robodraw.sources.shading.brush import brushed
from robodraw.sources.shading.exposure import exposed
from robodraw.sources.shading.irises import irises
from robodraw.sources.shading.jaw import jaw
from robodraw.sources.shading.likeness import Likeness, PenRole
from robodraw.sources.shading.sitters import Parts, Sitters, faces_in
from robodraw.sources.shading.strokes import Clock

EYES, MOUTH, CHEEK, BROW = [(203, 101), (246, 104)], (223, 144), (199, 122), (226, 84)
SMALL = {"style": "portrait", "height": "100mm"}


@pytest.fixture(scope="module")
def figure():
    y, x = np.indices((512, 512))
    return (np.hypot((x - 224) / 70, (y - 98) / 84) < 1) | (np.hypot((x - 215) / 130, (y - 420) / 260) < 1)


@pytest.fixture(scope="module")
def cut_out(figure):
    return np.dstack([skimage.data.astronaut(), figure * np.uint8(255)])


@pytest.fixture(scope="module")
def portrait(cut_out):
    return robodraw.trace(cut_out, style="portrait")


@pytest.fixture
def no_extra(monkeypatch):
    monkeypatch.setattr(model, "_has_extra", lambda: False)


def inked(drawing, height_mm=180):
    """At four times the picture's resolution."""
    pen = 0.5 * np.ptp(drawing.bounds[:, 1]) / height_mm
    return render([4 * line + 1.5 for line in drawing.strokes], (2048, 2048), 4 * pen).darkness


def around(ink, place, reach=3):
    x, y = place
    return ink[4 * (y - reach) : 4 * (y + reach + 1), 4 * (x - reach) : 4 * (x + reach + 1)].mean()


def test_a_cut_out_needs_no_model_and_is_framed_as_head_and_shoulders(portrait, figure):
    assert portrait.size == (512, 512)
    (_, top), (_, bottom) = portrait.bounds
    assert top < 25 and 190 < bottom < 270
    ink = inked(portrait)[2::4, 2::4]
    assert ink[~figure].sum() < 0.03 * ink.sum()
    rows = ink[: int(bottom), 200:250].mean(axis=1)
    assert rows[-10:].mean() < 0.7 * np.convolve(rows[-60:], np.ones(10) / 10).max()  # it fades out


def test_features_are_inked_and_lit_skin_is_not(portrait):
    ink = inked(portrait)
    assert min(around(ink, eye, 2) for eye in EYES) > 0.45
    assert around(ink, MOUTH, 8) > 0.06
    assert max(around(ink, CHEEK), around(ink, BROW)) < 0.15


def test_the_face_resembles_the_photograph(portrait, cut_out):
    photograph = np.where(cut_out[..., 3] > 0, cut_out[..., :3].mean(axis=2), 255)
    drawn = 1 - inked(portrait).reshape(512, 4, 512, 4).mean(axis=(1, 3))
    faces = (picture[70:165, 178:273] for picture in (photograph, drawn))
    bands = [(gaussian_filter(face, 1.6) - gaussian_filter(face, 6.3)).ravel() for face in faces]
    assert np.corrcoef(bands)[0, 1] > 0.93


def test_the_edge_of_the_picture_is_not_outlined(cut_out):
    drawing = robodraw.trace(cut_out[:180], style="portrait")
    assert (np.concatenate([resample(line, 1) for line in drawing.strokes])[:, 1] > 178.7).sum() < 15


def test_a_still_life_is_not_taken_for_a_face(caplog):
    with caplog.at_level(logging.INFO, "robodraw"):
        robodraw.trace(Path(__file__).parents[2] / "docs/examples/still-life.jpg", width="40mm")
    assert "photograph" in caplog.text and "with a face" not in caplog.text
    assert "only with the model" in caplog.text


def test_a_white_background_counts_as_cut_out(figure, no_extra):
    picture = np.where(figure[..., None], skimage.data.astronaut(), np.uint8(255))
    assert robodraw.trace(picture, **SMALL).bounds[1, 1] < 270


def test_a_cut_out_with_no_face_is_drawn_whole(no_extra):
    picture = np.full((120, 120), 255, np.uint8)
    picture[30:90, 40:80] = np.linspace(0, 200, 40)
    bounds = robodraw.trace(picture, style="portrait", height="40mm").bounds
    assert np.abs(bounds - [[40, 30], [79, 89]]).max() < 10


def test_a_dark_cut_out_with_no_face_keeps_to_the_time_of_a_portrait(no_extra, tmp_path):
    picture = np.full((120, 170), 255, np.uint8)
    picture[15:, 10:160] = np.linspace(0, 120, 150)
    assert robodraw.save(picture, tmp_path / "a.gcode", style="portrait").seconds <= 480


def test_faces_that_touch_are_told_apart_and_a_long_one_is_not():
    y, x = np.indices((200, 400))
    ovals = [np.hypot((x - middle) / 40, (y - 100) / 55) < 1 for middle in (100, 172)]
    assert [round(face.x, -1) for face in faces_in(np.float32(ovals[0] | ovals[1]))] in (
        [100, 170],
        [170, 100],
    )
    assert len(faces_in(np.float32(np.hypot((x - 200) / 40, (y - 100) / 90) < 1))) == 1


def test_it_takes_at_most_eight_minutes_and_two_give_pure_lines(cut_out, tmp_path):
    usual = robodraw.save(cut_out, tmp_path / "a.gcode", style="portrait")
    quick = robodraw.save(cut_out, tmp_path / "b.gcode", style="portrait", minutes=2)
    assert 240 < usual.seconds <= 480 and 80 < quick.seconds <= 120
    ink = inked(robodraw.trace(cut_out, style="portrait", minutes=2))
    assert min(around(ink, eye, 2) for eye in EYES) > 0.4
    assert around(ink, CHEEK) + around(ink, BROW) < 0.02


@pytest.mark.parametrize("minutes", [1e-4, 0.3, 3.5])
def test_any_time_limit_is_kept(cut_out, tmp_path, minutes):
    try:
        result = robodraw.save(cut_out, tmp_path / "a.gcode", minutes=minutes, **SMALL)
    except robodraw.RobodrawError as error:
        assert minutes < 0.01 and "--minutes" in str(error)
    else:
        assert result.seconds <= 60 * minutes + 5  # and the way there and back


def face_of(skin, light=1.0):
    """A lit oval with white eyes and black pupils, as darkness, and its parts."""
    y, x = np.indices((200, 200), np.float32)
    face = np.hypot((x - 100) / 60, (y - 100) / 80) < 1
    eye = np.hypot(np.abs(x - 100) - 25, y - 80)
    lightness = np.select([eye < 5, eye < 10, face], [0.03, 0.9, skin * (1.15 - x / 600)], 1 / light) * light
    face, eyes = face.astype(np.float32), (eye < 12).astype(np.float32)
    return np.float32(1 - lightness), Parts(face, face, 0 * face, eyes, eyes, *[0 * face] * 4)


def test_two_pens_share_the_eight_minutes(cut_out, tmp_path):
    result = robodraw.save(
        cut_out, tmp_path / "a.gcode", style="portrait", pens="black,white", paper_colour="tan"
    )
    assert 240 < result.seconds <= 480


def test_a_white_pen_alone_outlines_a_dark_sitter(cut_out):
    dark = cut_out.copy()
    dark[170:, :, :3] = 0
    drawing = robodraw.trace(dark, style="portrait", pens="white")
    column, row = np.concatenate([resample(line, 1) for line in drawing.strokes]).T
    assert np.ptp(column[row > 195]) > 100


def eye_of(tone_at, furred, seen=0.4):
    """The left of two like eyes, and its lids. `tone_at` is given the steps from its middle, in pixels."""
    y, x = np.indices((400, 400)) - np.array([170, 200])[:, None, None]
    face, x = np.float32(np.hypot(x, y - 30) < 170), x % 140 - 70
    eye = np.float32(np.hypot(x / 36, y / 22) < 1) * face
    parts = Parts(face, face, furred * face, eye, eye, 0 * face, furred * face, 0 * face, seen * eye)
    (inked, bare), lids = irises(np.float32(tone_at(x, y)), parts, 1)
    return [plane[140:200, 80:180] for plane in (inked, bare, render(lids, (400, 400), 1.5).darkness)]


@pytest.mark.parametrize("opening", [8, 11])
def test_lids_follow_the_opening_and_not_the_crease_above_it(opening):
    def tone_at(x, y):
        arc = (1 - (x / 30) ** 2).clip(0)
        lashes, crease = (np.abs(y + height * arc + 1) < 2 for height in (opening, opening + 11))
        inside = np.abs(y) < opening * arc
        parts = [(lashes | crease) & (arc > 0), inside & (np.hypot(x, y) < 12), inside]
        return np.select(parts, [0.9, 0.9, 0.0], 0.35)

    inked, bare, lids = eye_of(tone_at, furred=False)
    assert inked[33, 50] and bare[30, 34] and bare[30, 66]
    rows = np.flatnonzero(lids[:, 50] > 0.5) - 30
    assert abs(rows[rows < 0].max() + opening) <= 2 and abs(rows.max() - opening) <= 2
    assert (rows < 0).sum() >= 2 * (rows > 0).sum()  # the lashes are bolder


def test_the_model_decides_on_an_iris_where_it_is_sure():
    def eye(iris, white):
        return lambda x, y: np.select([np.hypot(x, y) < 12, np.hypot(x / 30, y / 11) < 1], [iris, white], 0.8)

    shadowed, plain = eye(0.8, 0.72), eye(0.9, 0)
    assert not eye_of(shadowed, furred=False)[0].any()
    inked, bare, _ = eye_of(shadowed, furred=False, seen=0.8)
    assert inked[33, 50] and bare[30, 34] and bare[30, 66]
    assert eye_of(plain, furred=False)[0].any() and not eye_of(plain, furred=False, seen=0.1)[0].any()


def test_closed_eyes_are_not_drawn_open():
    inked, _, lids = eye_of(lambda x, y: np.where(np.abs(y - 6 + x**2 / 150) < 3, 0.9, 0.2), furred=False)
    assert not inked.any() and not lids.any()


def test_a_brushed_line_is_one_stroke_that_holds_the_ink_of_its_mark():
    y, x = np.indices((40, 120))
    mark = np.float32(np.abs(y - 21) < 4 * (1 - ((x - 60) / 50) ** 2))
    stroke = brushed(resample(np.array([[10.0, 20], [110, 20]]), 1), mark, 8)
    ink = render([stroke], (120, 40), 1.5).darkness
    assert np.minimum(ink, mark).sum() > 0.75 * np.maximum(ink, mark).sum()


@pytest.mark.parametrize("smiling", [True, False])
def test_teeth_are_told_from_the_gloss_on_a_lip(smiling):
    y, x = np.indices((300, 300)) - np.array([210, 150])[:, None, None]
    face, arc = np.float32(np.hypot(x, y + 60) < 140), 1 - (x / 45) ** 2
    pixels = np.full((300, 300, 3), (170, 115, 85), np.uint8)
    pixels[(y > -12 * arc) & (y < 28 * arc)] = (160, 80, 80)
    light = (y > 0) & (y < 16 * arc)
    pixels[light] = (235, 230, 215) if smiling else (225, 160, 160)
    mouth = np.float32(np.hypot(x / 54, (y - 7) / 28) < 1)
    teeth = (
        with_exact_lips(pixels, Parts(face, face, 0 * face, 0 * face, mouth, mouth, *[0 * face] * 3)).lips < 0
    )
    assert teeth[light].mean() > 0.95 if smiling else not teeth.any()
    assert teeth.sum() < 1.5 * light.sum()  # its outline lies on the lips


def test_pale_blurred_lips_still_have_a_parting():
    y, x = np.indices((300, 300))
    lips = np.float32(np.hypot((x - 150) / 45, (y - 200) / 14) < 1)
    tone = np.float32(0.1 + gaussian_filter(0.4 * lips * (abs(y - 200) < 2), 2))
    everywhere = np.ones_like(tone)
    parts = Parts(everywhere, everywhere, 0 * tone, np.float32(y < 5), lips, lips, *[0 * tone] * 3)
    clock = Clock(MoveCosts(50, 100, 500, 0.01, 0.3), 1)
    points = np.vstack(face_lines.contours(tone, parts, everywhere, 250, 0, clock, 60, 0.7))
    assert np.ptp(points[:, 0]) > 60 and abs(points[:, 1] - 200).max() < 4


def test_an_iris_is_not_put_in_the_dark_corner_of_an_eye():
    def tone_at(x, y):
        return np.select([np.hypot(x, y) < 12, (x > -40) & (np.abs(y) < 14)], [0.9, 0.6 - 0.005 * x], 0.0)

    inked, _, _ = eye_of(tone_at, furred=False)
    assert abs(np.nonzero(inked)[1].mean() - 50) < 3


def test_a_pale_eyed_animal_keeps_its_pupil_and_a_dark_eyed_one_gets_a_glint():
    def cat(x, y):
        reach = np.hypot(x / 28, y / 16)
        return np.select([np.hypot(x / 3, y / 9) < 1, reach < 0.85, reach < 1.05], [1, 0.45, 1], 0.3)

    inked, bare, _ = eye_of(cat, furred=True)
    assert inked[30, 50] and bare[30, 38] and bare[30, 62]
    inked, bare, _ = eye_of(lambda x, y: np.where(np.hypot(x / 22, y / 14) < 1, 0.97, 0.88), furred=True)
    assert inked[24:37, 38:63].mean() > 0.7 and bare[20:33, 38:63].any()
    assert bare[42:, 45:55].any()  # a rim of light, against the black coat


def test_a_faint_jaw_is_found_above_a_dark_collar():
    y, x = np.indices((400, 400))
    reach = np.hypot((x - 200) / 100, (y - 180) / 130)
    tone = np.float32(np.select([y > 335, reach > 1], [1, 0.16], 0.1))
    (line,) = jaw(tone, faces_in(np.float32(reach < 1.13))[0], 0, np.ones(tone.shape, bool))
    assert np.abs(np.hypot(*((line - (200, 180)) / (100, 130)).T) - 1).max() < 0.05


def drawn_head(hair_tone, seconds, ear=True):
    """The ink for a blank face of radius 100 with one ear, under hair that reaches down to row 200."""
    y, x = np.indices((500, 500))
    face, cap = np.hypot(x - 250, y - 270) < 100, (np.hypot(x - 250, y - 220) < 190) & (y < 200)
    ears = (np.hypot((x - 140) / 16, (y - 270) / 36) < 1) & ~face
    body, none = np.float32(face | cap | ears), np.zeros(face.shape, np.float32)
    parts = Parts(
        body, np.float32(face & ~cap), np.float32(cap), none, none, none, none, ear * np.float32(ears), none
    )
    clock = Clock(MoveCosts(50, 100, 500, 0.01, 0.3), 3)
    tone = np.float32(hair_tone * cap * (1 + 0.3 * np.sin(x / 2)))  # its strands hang straight down
    likeness = Likeness(tone, Sitters(parts, 1 + none, body), clock, PenRole())
    return render(likeness.draw(seconds, 450), (500, 500), 1.5).darkness


@pytest.mark.parametrize("seconds", [110, 450])
def test_an_ear_is_parted_from_the_cheek_and_has_a_fold(seconds):
    def crossings(ink):
        return np.count_nonzero(np.diff(np.int8(ink[262, 110:170] > 0.3)) > 0)

    assert crossings(drawn_head(0.8, seconds)) == 3
    assert crossings(drawn_head(0.8, seconds, ear=False)) == 1


def test_dark_hair_has_a_hairline_in_a_quick_portrait_and_fair_hair_has_none():
    dark, fair = (drawn_head(tone, 60)[194:206, 200:300].mean(axis=1).max() for tone in (0.8, 0.0))
    assert dark > 0.95 and fair < 0.2  # locks alone reach 0.9


def test_fair_hair_has_strands_and_a_white_cap_has_none():
    hair, cap = (drawn_head(tone, 450)[60:130, 180:320].mean() for tone in (0.03, 0))
    assert cap < 0.01 and 0.1 < hair < 0.3


def test_dark_hair_that_is_lit_from_behind_has_an_outline(cut_out):
    y, x = np.indices((512, 512))
    radius, lit = np.hypot((x - 224) / 70, (y - 98) / 84), cut_out.copy()
    lit[(y < 66) | (y < 110) & (radius > 0.7), :3] = 30
    lit[(y < 50) & (radius > 0.88), :3] = 240
    ink, turns = inked(robodraw.trace(lit, style="portrait")), np.linspace(-0.7, 0.7, 20)
    crown = np.rint(np.column_stack([224 + 70 * np.sin(turns), 98 - 84 * np.cos(turns)])).astype(int)
    assert np.mean([around(ink, place, 2) > 0.03 for place in crown]) > 0.9


def test_a_shaded_portrait_has_a_line_round_its_chin(portrait):
    def spans_the_chin(line):
        (left, _), (right, lowest) = line.min(axis=0), line.max(axis=0)
        return 180 < left < 200 and 245 < right < 270 and 165 < lowest < 182

    assert any(spans_the_chin(line) for line in portrait.strokes)


@pytest.fixture(scope="module")
def dressed(cut_out):
    """In a black jacket, over a white shirt whose edge is out of focus."""
    shirt = gaussian_filter(np.float32(abs(np.arange(512) - 224) < 25), 2)
    return robodraw.trace(
        np.vstack(
            [
                cut_out[:186],
                np.dstack([*[np.tile(np.uint8(15 + 230 * shirt), (326, 1))] * 3, cut_out[186:, :, 3]]),
            ]
        ),
        style="portrait",
    )


def test_a_soft_edge_in_the_clothes_gets_a_line(dressed):
    points = np.vstack(
        [np.stack([each[:-1], each[1:]], 1) for each in (resample(s, 1) for s in dressed.strokes)]
    )
    across, down = abs(points[:, 1] - points[:, 0]).T
    x, y = points[across < down / 4, 0].T
    assert all(np.count_nonzero((abs(x - edge) < 2) & (y > 192)) > 10 for edge in (199, 249))


def test_a_black_collar_is_ruled_and_is_no_blot(dressed):
    assert 0.2 < max(around(inked(dressed), (x, 190)) for x in (190, 258, 268)) < 0.58


def test_a_backlit_face_is_exposed_as_a_lit_one_is():
    lit, backlit = (exposed(*face_of(0.7, light))[120, 60:140] for light in (1, 0.25))
    assert np.abs(lit - backlit).max() < 0.02


def test_each_skin_keeps_its_own_tone_and_its_modelling():
    cheeks = [exposed(*face_of(skin))[120, 60:140] for skin in (0.85, 0.6, 0.3)]
    light, middle, dark = (cheek.mean() for cheek in cheeks)
    assert light < 0.12 < middle < 0.35 < dark < 0.6
    assert all(cheek[-1] - cheek[0] > 0.08 for cheek in cheeks)


def test_auto_suggests_a_portrait_and_keeps_the_tones_of_the_whole_frame(no_extra, caplog):
    picture = skimage.data.astronaut()
    with caplog.at_level(logging.INFO, "robodraw"):
        drawing = robodraw.trace(picture)
    assert "--style portrait draws" in caplog.text
    ink = inked(drawing, 190)
    assert min(around(ink, eye, 2) for eye in EYES) > 0.35 > 0.15 > around(ink, CHEEK)
    pair = ink.reshape(512, 4, 512, 4).mean(axis=(1, 3)), 1 - picture @ (0.3, 0.59, 0.11) / 255
    assert np.corrcoef([gaussian_filter(each, 2.7).ravel() for each in pair])[0, 1] > 0.95


def test_without_the_extra_the_style_is_refused_with_the_fix(no_extra):
    with pytest.raises(robodraw.RobodrawError, match=r"pip install '\.\[portrait\]'"):
        robodraw.trace(skimage.data.astronaut(), style="portrait")


@pytest.fixture
def tiny_model(tmp_path):
    """DINOv2's shapes, with layers that do nothing. Its heads take red for a face and green for a body."""
    width, folder = 64, tmp_path / "model"
    projection = torch.zeros(width, 3, 14, 14)
    projection[0, 0] = projection[1, 1] = 1 / 14**2
    weights = {
        "embeddings.cls_token": torch.zeros(1, 1, width),
        "embeddings.position_embeddings": torch.zeros(1, 5, width),
        "embeddings.patch_embeddings.projection.weight": projection,
        "embeddings.patch_embeddings.projection.bias": torch.tensor([0.0, 0] + [1, -1] * 31),
    }
    linears = [f"attention.attention.{part}" for part in ("query", "key", "value")]
    for layer in (f"encoder.layer.{number}" for number in range(TAPS)):
        for name in *linears, "attention.output.dense", "mlp.fc1", "mlp.fc2", "norm1", "norm2":
            weights[f"{layer}.{name}.weight"] = torch.zeros((width,) * (1 if "norm" in name else 2))
            weights[f"{layer}.{name}.bias"] = torch.zeros(width)
        weights |= {f"{layer}.layer_scale{number}.lambda1": torch.ones(width) for number in (1, 2)}
    output = torch.zeros(len(Parts._fields), CELLS**2, 2)
    output[0, :, 1] = output[1, :, 0] = 10
    heads = {"hidden.weight": torch.eye(2, TAPS * width), "hidden.bias": torch.full((2,), 10.0)}
    heads |= {"output.weight": output.flatten(0, 1), "output.bias": -5 - 10 * output.flatten(0, 1).sum(1)}
    folder.mkdir()
    save_file(weights, folder / model.WEIGHTS)
    save_file(heads, folder / model.HEADS.name)
    return folder


def pair():
    """Two sitters as the tiny model knows them, and a thing far from both."""
    y, x = np.indices((300, 500))
    picture = np.full((300, 500, 3), (30, 30, 120), np.uint8)
    for middle in 150, 270:
        picture[np.hypot((x - middle) / 55, (y - 270) / 160) < 1] = 20, 190, 20
        face = np.hypot((x - middle) / 30, (y - 90) / 40) < 1
        picture[face] = np.array([230, 200, 150]) - (x[face, None] - middle + 30) // 2
    picture[20:60, 330:350] = 20, 190, 20
    return picture


def test_a_model_in_a_folder_frames_every_face_and_nothing_else(tiny_model, no_extra):
    drawing = robodraw.trace(pair(), portrait_model=tiny_model, **SMALL)
    (left, top), (right, bottom) = drawing.bounds
    assert 85 < left < 125 and 295 < right < 330 and 40 < top < 60 and 140 < bottom < 190


@pytest.mark.parametrize("blur, drawn", [(1, True), (9, False)])
def test_only_a_face_far_out_of_focus_is_left_out(tiny_model, blur, drawn):
    picture = pair()
    for middle in 138, 162, 258, 282:
        picture[80:85, middle - 5 : middle + 5, 2] = picture[105:108, middle - 12 : middle + 12, 2] = 0
    picture[:, 210:] = gaussian_filter(picture, (blur, blur, 0))[:, 210:]
    (left, _), (right, _) = robodraw.trace(picture, portrait_model=tiny_model, **SMALL).bounds
    assert left < 125 and right > 175 and (right > 250) == drawn


def test_a_dark_background_gets_a_bolder_outline_around_a_lit_face_and_no_more(tiny_model):
    y, x = np.indices((300, 300))
    reach = np.hypot((x - 150) / 60, (y - 110) / 80)
    trunk = np.hypot((x - 150) / 130, (y - 300) / 130)
    picture = np.full((300, 300, 3), (10, 10, 40), np.uint8)
    picture[trunk < 1] = 0, 150, 0
    picture[reach < 1] = np.array([250, 230, 200]) - (y[reach < 1, None] - 30) // 2
    drawing = robodraw.trace(picture, style="portrait", portrait_model=tiny_model)
    column, row = np.concatenate([resample(line, 0.5) for line in drawing.strokes]).round().astype(int).T
    beyond = (reach[row, column] > 1.005) & (trunk[row, column] > 1.02)
    assert 0.003 < beyond.mean() < 0.03
    assert reach[row, column][beyond].max() < 1.15


def test_a_picture_with_nobody_in_it_is_refused(tiny_model):
    with pytest.raises(robodraw.RobodrawError, match="No person or pet"):
        robodraw.trace(pair()[:, 400:], portrait_model=tiny_model, **SMALL)


def test_a_missing_or_damaged_model_is_named(tiny_model):
    with pytest.raises(robodraw.RobodrawError, match=r"There is no model\.safetensors"):
        robodraw.trace(pair(), portrait_model=tiny_model.parent, **SMALL)
    (tiny_model / model.WEIGHTS).write_bytes(b"cut short")
    with pytest.raises(robodraw.RobodrawError, match="is damaged"):
        robodraw.trace(pair(), portrait_model=tiny_model, **SMALL)


def test_only_a_portrait_downloads_the_model(tiny_model, monkeypatch):
    hub, asked = pytest.importorskip("huggingface_hub"), []
    monkeypatch.setattr(hub, "hf_hub_download", lambda *name: asked.append(name) or tiny_model / name[1])
    robodraw.trace(pair(), style="sketch", width="30mm")
    assert not asked
    assert robodraw.trace(pair(), **SMALL).strokes
    assert asked == [("facebook/dinov2-small", "model.safetensors")]


def test_a_failed_download_says_what_to_do():
    pytest.importorskip("huggingface_hub")  # which the tests keep offline
    with pytest.raises(robodraw.RobodrawError, match=r"could not be downloaded.*--portrait-model"):
        robodraw.trace(pair(), **SMALL)


@pytest.fixture
def camera(monkeypatch):
    """The address of a camera that shows the pair."""
    file = io.BytesIO()
    Image.fromarray(pair()).save(file, "PNG")

    class Snapshots(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "image/png")
            self.end_headers()
            self.wfile.write(file.getvalue())

        def log_message(self, *_):
            pass

    monkeypatch.setattr(webcam, "COUNTDOWN", 1)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Snapshots) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/shot.png"
        server.shutdown()


def test_the_webcam_takes_the_portrait(cli, camera, tiny_model):
    done = cli("simulate", "--webcam", camera, "--portrait-model", tiny_model, "--minutes", 1)
    assert done.code == 0, done.err
    assert "Look at the camera" in done.err and "Framed 2 faces" in done.err
    assert "leave out the file" in cli("trace", "a.png", "--webcam", camera, "-o", "a.svg").err


@pytest.fixture
def real_model():
    cache = Path.home() / ".cache/huggingface/hub/models--facebook--dinov2-small/snapshots"
    folders = [os.environ.get("ROBODRAW_PORTRAIT_MODEL"), *(path.parent for path in cache.glob("*/model.*"))]
    if not any(folders):
        pytest.skip("facebook/dinov2-small is not downloaded; ROBODRAW_PORTRAIT_MODEL names its folder")
    return Path(next(filter(None, folders)))


def test_the_real_model_finds_a_person_and_a_cat(real_model):
    person, cat = (find_parts(real_model, make(), 600) for make in (skimage.data.astronaut, skimage.data.cat))
    assert min(person.face[115, 224], person.hair[40, 224], person.body[300, 200]) > 0.6
    assert max(person.hair[115, 224], person.body[60, 330], person.face[300, 200]) < 0.2
    assert max(person.ears[90:150, 200:250].max(), cat.ears.max()) < 0.35
    assert min(person.irises[y, x] for x, y in EYES) > 0.2 > person.irises[MOUTH[::-1]]
    assert min(cat.face[170, 240], cat.hair[170, 240], cat.eyes[115, 172]) > 0.6
