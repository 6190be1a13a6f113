import json

import cv2
import numpy as np
import pytest
from PIL import Image

import robodraw
from benchmarks.hand_samples import sheet
from robodraw import RobodrawError
from robodraw.core.drawing import resample
from robodraw.core.render import render
from robodraw.handwriting.finding import SampleSheet
from robodraw.handwriting.learning import SUGGESTED_TEXT, teach
from robodraw.handwriting.sharpening import sharpened
from robodraw.sources.text.hand import hand_path, read_hand
from robodraw.vision import filters
from tests.text.sheets import box, ink, same, saved

TEXT = 'H E L T A N Z\na g i . e , u\n\n2 7 h " d o r'
ALL = sorted(set(TEXT.split()))


def path_of(strokes):
    """Forty points along the pen's way, in a box of side 1."""
    points = np.concatenate([resample(stroke, np.ptp(np.concatenate(strokes)) / 300) for stroke in strokes])
    points = points[np.linspace(0, len(points) - 1, 40).astype(int)]
    return (points - points.mean(axis=0)) / np.ptp(points, axis=0).max()


def test_a_photo_becomes_a_hand_that_writes_each_letter_in_its_shape_and_order(cli, tmp_path):
    photo, truth = sheet(TEXT)
    Image.fromarray(photo).save("photo.jpg", quality=90)
    code, out, _ = cli("hand", "photo.jpg", "--text", saved("sheet.txt", TEXT), "--name", "Mine", "--json")
    assert (code, json.loads(out)["characters"]) == (0, ALL)
    assert np.asarray(Image.open(json.loads(out)["proof"])).min() < 50
    errors = [
        np.abs(path_of(robodraw.trace(text=letter, font="mine").strokes) - path_of(truth[letter])).mean()
        for letter in "HELTANZageu27hdor"
    ]
    assert np.mean(np.array(errors) < 0.06) >= 0.8
    assert read_hand(hand_path("mine")).slant == pytest.approx(0.15, abs=0.08)

    def top_and_bottom(letter):
        y = np.concatenate(read_hand(hand_path("mine")).characters[letter][0].strokes)[:, 1]
        return y.max(), y.min()

    expected = [(0.7, 0), (0.35, 0), (0.35, -0.35), (0.07, -0.14), (0.7, 0.52)]
    assert np.array([top_and_bottom(letter) for letter in 'Hag,"']) == pytest.approx(
        np.array(expected), abs=0.08
    )


@pytest.mark.parametrize("turns", [1, 2])
def test_a_photo_may_lie_on_its_side_or_its_head(turns):
    result = teach("mine", np.rot90(sheet(TEXT, degrees=-8)[0], turns).copy(), TEXT)
    assert (result.characters, result.faults) == (ALL, [])


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ("H E L A N Z", "has 7 characters but the photo has 6"),
        ("H E L T T A N Z", "has 7 characters but the photo has 8"),
        ("H_E L T A N Z", "has 7 characters but the photo has 6"),
        ("H L T A A N Z", "another order"),
        ("H E A T L N Z", "another order on the photo, from L to A"),
        ("s 8 w 3 c y 6", "does not look like"),
    ],
)
def test_a_line_that_does_not_match_is_named_and_left_out(written, cause):
    result = teach("mine", sheet(written + "\n2 7 h d o r")[0], "H E L T A N Z\n2 7 h d o r")
    assert result.characters == sorted("27hdor")
    (fault,) = result.faults
    assert fault.startswith("line 1 (H E L ... N Z)")
    assert cause in fault


def test_one_wrong_letter_is_named_and_left_out_unless_it_is_kept():
    photo = sheet("H E L T A N Z\n2 7 h d x r")[0]
    result = robodraw.learn_hand(photo, "mine", "HELTANZ\n27hdor")
    assert (result.characters, result.faults) == (sorted("HELTANZ27hdr"), [])
    assert [doubt.lower() for doubt in result.doubts] == ["the o of line 2 looks like x"]
    assert "o" in robodraw.learn_hand(photo, "mine", "HELTANZ\n27hdor", keep="o").characters


def test_a_line_may_stand_close_under_another_and_a_tail_may_reach_under_a_neighbour():
    def mark(photo, points):
        cv2.polylines(photo, [np.array(points)], False, 40, 4, cv2.LINE_AA)

    photo = np.full((400, 600), 220, np.uint8)
    for x in range(100, 500, 100):
        mark(photo, [(x, 100), (x, 200), (x + 50, 200)])
        mark(photo, [(x, 212), (x + 40, 212), (x + 10, 262)])
    assert teach("close", photo, "LLLL\n7777").characters == ["7", "L"]

    photo[:] = 220
    for x in 100, 200, 330:
        mark(photo, [(x, 100), (x, 200)])
    mark(photo, [(260, 100), (260, 220), (250, 245), (220, 255), (185, 235)])
    assert teach("tails", photo, "llJl").characters == ["J", "l"]


def test_sharpening_parts_lines_that_ran_together_and_never_breaks_one():
    def shade(*strokes):
        return filters.blur(
            render([np.array(stroke, float) for stroke in strokes], (80, 80), 6).darkness, 2.2
        )

    hairpin = shade([(36, 15), (36, 65), (43.5, 65), (43.5, 15)])
    across = sharpened(hairpin, hairpin)[35] > 0.5
    assert (np.count_nonzero(np.diff(hairpin[35] > 0.5)), np.count_nonzero(np.diff(across))) == (2, 4)
    skipping = shade([(40, 15), (40, 34)], [(40, 43), (40, 65)])
    assert sharpened(skipping, shade([(40, 15), (40, 65)])) is None


def test_a_missing_line_stores_nothing(cli):
    Image.fromarray(sheet("a b c d")[0]).save("photo.png")
    code, _, err = cli("hand", "photo.png", "--text", saved("sheet.txt", "abcd\nefgh"), "--name", "mine")
    assert code == 1
    assert "the text has 2 lines but the photo has 1" in err
    assert not hand_path("mine").exists()


def test_dust_on_the_paper_is_no_character():
    photo, _ = sheet("H E L T\na n u e", gap=30, degrees=0)
    for y, x in (120, 180), (20, 300), (280, 40):
        photo[y : y + 3, x : x + 3] = 40
    assert teach("mine", photo, "HELT\nanue").faults == []


def test_dots_that_the_reading_took_for_dust_are_found_in_the_photo():
    shade = filters.tone(sheet("H i : T . L")[0]) - 0.15
    blobs = filters.Blobs.of(shade > 0.35)
    without_dots = blobs.mask(blobs.count(shade > 0.35) > 40).astype(np.float32)
    page = SampleSheet(without_dots, shade)
    characters, matching = page.characters(page.lines[0], list("Hi:T.L"))
    assert (matching, [len(pieces) for pieces in characters][1:3]) == (True, [2, 2])


def test_photos_add_up_at_one_size_and_the_same_photo_counts_once():
    first, second = sheet("H T L e e a")[0], sheet("e a o n e u", seed=1, scale=1.6)[0]
    for photo, text in (first, "HTLeea"), (second, "eaoneu"), (second, "eaoneu"):
        teach("mine", photo, text)
    samples = read_hand(hand_path("mine")).characters["e"]
    assert [np.ptp(np.concatenate(e.strokes)[:, 1]) for e in samples] == pytest.approx([0.35] * 4, abs=0.04)
    assert "e" not in teach("mine", None, forget="e").characters


def test_writing_in_a_hand_alternates_varies_by_seed_and_composes_accents():
    teach("mine", sheet("H l l l o e i")[0], "Hllloei")
    hand = read_hand(hand_path("mine"))
    for index, sample in enumerate(hand.characters["l"]):  # marked by their number of points
        sample.strokes[:] = [[(0.0, y) for y in np.linspace(0.7, 0, index + 2).tolist()]]
    hand_path("mine").write_text(hand.model_dump_json())
    strokes = ink(text="l" * 30, font="mine").strokes
    turns = [len(stroke) for stroke in strokes]
    assert np.diff(turns).all()
    assert np.bincount(turns).tolist() == [0, 0, 10, 10, 10]
    heights, feet = np.array([(np.ptp(stroke[:, 1]), stroke[-1, 1]) for stroke in strokes]).T
    assert 0.005 < heights.std() / heights.mean() < 0.05
    assert 0.01 < feet.std() < 0.15

    assert same(ink(text="Hello", font="mine"), ink(text="Hello", font="mine", seed=0))
    assert not same(ink(text="Hello", font="mine"), ink(text="Hello", font="mine", seed=1))
    for accented, plain in ("é", "e"), ("ø", "o"), ("ễ", "e"):
        with_accent, without = box(ink(text=accented, font="mine")), box(ink(text=plain, font="mine"))
        assert with_accent[3] - with_accent[1] > without[3] - without[1] + 0.3
    with pytest.raises(RobodrawError, match=r"lacks x .*robodraw hand"):
        ink(text="ox", font="mine")


def test_the_suggested_text_is_printed_and_can_be_learned(cli):
    assert cli("hand").out.strip() == SUGGESTED_TEXT
    result = teach("mine", sheet(SUGGESTED_TEXT)[0])
    assert (result.faults, result.missing) == ([], [])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["photo.png"], "no name"),
        (["photo.png", "--name", "../mine"], "cannot be named"),
        (["photo.png", "--name", "Script"], "cannot be named"),
        (["gone.png", "--name", "mine"], "gone.png"),
        (["photo.png", "--name", "mine"], "the photo has 0"),
        (["--name", "mine"], "no hand named mine"),
    ],
)
def test_a_bad_command_gets_one_sentence(cli, arguments, cause):
    Image.new("L", (300, 200), 230).save("photo.png")
    code, _, err = cli("hand", *arguments)
    assert (code, err.count("\n")) == (1, 1)
    assert cause in err
