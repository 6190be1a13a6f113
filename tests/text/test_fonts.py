import itertools
import string
import unicodedata

import numpy as np
import pytest
import shapely
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen

import robodraw
from robodraw import RobodrawError
from robodraw.sources.text.designed import built_in
from robodraw.sources.text.writing import FontWriter
from tests.text.sheets import box, ink, same, saved

LATIN = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x180), *range(0x218, 0x21C)]
VIETNAMESE = [0x1A0, 0x1A1, 0x1AF, 0x1B0, *range(0x1EA0, 0x1EFA)]
COVERED = [*map(chr, LATIN + VIETNAMESE), *"€₹₩₽₺₫…\u2013\u2014\u2018\u2019\u201c\u201d\u201e"]
FONTS = pytest.mark.parametrize("name", ["print", "script"])


def written(name, text):
    return FontWriter(built_in(name)).line(text).strokes


def lines(strokes):
    return shapely.multilinestrings([shapely.linestrings(stroke) for stroke in strokes])


@FONTS
def test_every_covered_character_has_ink_of_its_own(name):
    shapes = {}
    for character in COVERED:
        points = np.concatenate(written(name, character))
        assert np.abs(points).max() < 1.5, character
        shapes.setdefault(points.round(4).tobytes(), []).append(character)
    alike = {"".join(group) for group in shapes.values() if len(group) > 1}
    assert alike == {"ÐĐ"}


@FONTS
def test_accents_above_a_letter_do_not_touch_it(name):
    for character in COVERED:
        base, *marks = unicodedata.normalize("NFD", character)
        if marks and all(unicodedata.combining(mark) == 230 for mark in marks):
            glyph, plain = built_in(name).samples(character)[0], built_in(name).samples(base)[0]
            accents = glyph.marks[0 if base in "ij" else len(plain.marks) :]
            assert lines(accents).distance(lines(glyph.strokes)) > 0.04, character


def test_an_accent_takes_the_place_of_the_dot():
    assert [len(written("print", letter)) for letter in "\u0131iíï"] == [1, 2, 2, 3]


def test_no_two_printed_letters_collide_or_drift_apart():
    for first, second in itertools.product(string.ascii_letters, repeat=2):
        strokes, count = written("print", first + second), len(written("print", first))
        assert 0.1 < lines(strokes[:count]).distance(lines(strokes[count:])) < 0.36, first + second


def test_script_joins_every_pair_of_small_letters_in_one_stroke():
    for first, second in itertools.product(string.ascii_lowercase, repeat=2):
        body, *marks = written("script", first + second)
        assert len(marks) == sum(letter in "ijtx" for letter in first + second)
        assert shapely.linestrings(body).length > 1


def test_script_dots_and_crosses_after_the_word():
    body, *marks = written("script", "little")
    assert len(marks) == 3
    assert np.ptp(body[:, 0]) > 5 * max(np.ptp(mark[:, 0]) for mark in marks)


def test_a_postcode_in_script_has_plain_capitals():
    assert [len(stroke) for stroke in written("script", "H1")[:3]] == [2, 2, 2]
    assert len(written("script", "Ha")[0]) > 10


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Tea ☕ 永", r"print lacks ☕ \(U\+2615\), 永 \(U\+6C38\)"),
        ("שלום", "right to left"),
        ("a\0b", "U\\+0000"),
    ],
)
def test_what_the_font_lacks_is_named(text, cause):
    with pytest.raises(RobodrawError, match=cause):
        ink(text=text)


def test_an_svg_font_is_written_with_its_own_lines_advances_and_kerning():
    saved(
        "mine.svg",
        """<svg xmlns="http://www.w3.org/2000/svg"><defs><font horiz-adv-x="50">
        <font-face units-per-em="100"/>
        <glyph unicode="I" d="M10 70V0"/>
        <glyph unicode="o" glyph-name="oh" horiz-adv-x="80" d="M0 0Q20 60 40 0Z"/>
        <glyph unicode=" " horiz-adv-x="20"/><hkern u1="I" g2="oh" k="10"/></font></defs></svg>""",
    )
    first, second, arch, last = ink(text="I IoI", font="mine.svg", text_size=10).strokes
    assert first[0] - first[1] == pytest.approx((0, 7))
    assert [stroke[0, 0] - first[0, 0] for stroke in (second, arch, last)] == pytest.approx([7, 10, 19])
    assert np.ptp(arch, axis=0) == pytest.approx((4, 3), abs=0.02)
    assert len(ink(text="ö", font="mine.svg").strokes) == 3
    with pytest.raises(RobodrawError, match="lacks x"):
        ink(text="x", font="mine.svg")


def outline_font(path):
    """Bars 80 units thick: a Cyrillic Ge, and the Chinese numeral three."""
    bars = {
        "ge": [(100, 0, 180, 700), (100, 620, 520, 700)],
        "three": [(100, 0, 900, 80), (200, 600, 800, 680), (250, 300, 750, 380)],
        ".notdef": [(0, 0, 500, 700)],
    }
    glyphs = {}
    for name, boxes in bars.items():
        pen = TTGlyphPen(None)
        for left, bottom, right, top in boxes:
            pen.moveTo((left, bottom))
            for corner in (left, top), (right, top), (right, bottom):
                pen.lineTo(corner)
            pen.closePath()
        glyphs[name] = pen.glyph()
    builder = FontBuilder(1000)
    builder.setupGlyphOrder([".notdef", "ge", "three"])
    builder.setupCharacterMap({ord("Г"): "ge", ord("三"): "three"})
    builder.setupGlyf(glyphs)
    builder.setupHorizontalMetrics({".notdef": (500, 0), "ge": (600, 100), "three": (1000, 100)})
    builder.setupHorizontalHeader(ascent=800, descent=-200)
    builder.setupNameTable({"familyName": "Plain Bars", "styleName": "Regular"})
    builder.setupOS2()
    builder.setupPost()
    path.parent.mkdir(parents=True, exist_ok=True)
    builder.save(path)
    return path


def test_an_outline_font_becomes_centre_lines_in_a_writers_order(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    path = outline_font(tmp_path / "fonts/bars.ttf")
    three = robodraw.trace(text="三", font=path, text_size="1in").strokes
    assert np.diff([stroke[:, 1].mean() for stroke in three]) == pytest.approx([28.8, 28.8], abs=1)
    assert all(stroke[0, 0] < stroke[-1, 0] for stroke in three)
    ge = ink(text="Г", font="plain bars", text_size=100)
    assert ge.ink_length == pytest.approx(66 + 38, abs=9)
    left, _, right, _ = box(ink(text="ГГ", font="Plain Bars", text_size=100))
    assert right - left - np.ptp(ge.bounds[:, 0]) == pytest.approx(60, abs=0.1)
    assert same(ge, ink(text="Г", font=path, text_size=100))
    with pytest.raises(RobodrawError, match="Plain Bars lacks Ж"):
        ink(text="ГЖ", font=path)


@pytest.mark.parametrize(
    ("font", "content", "cause"),
    [
        ("no such face", None, "no font or hand named"),
        ("gone.ttf", None, "no font file"),
        ("bad.ttf", "not a font", "not a TTF or OTF"),
        ("bad.svg", "<svg", "cannot be read as an SVG font"),
        ("drawing.svg", "<svg/>", "holds no <font>"),
        ("hand.json", '{"format": 2}', "format is wrong"),
    ],
)
def test_a_font_that_cannot_be_used_is_refused(font, content, cause):
    if content:
        saved(font, content)
    with pytest.raises(RobodrawError, match=cause):
        ink(text="a", font=font)
