import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import robodraw
from robodraw import RobodrawError
from tests.text.sheets import box, ink, same, saved, sheets

NOTE = "Joyeux Noël,\n\nThank you for the café au lait.\nFrom Tromsø"


def test_a_text_starts_at_the_top_left_margin_in_the_size_that_is_asked():
    left, top, _, bottom = box(ink(text="H", text_size=20))
    assert bottom - top == pytest.approx(14)
    assert 10 < left < 12.5
    assert 10 < top < 12.5


def test_a_texts_pixels_are_a_96th_of_an_inch():
    drawing = robodraw.trace(saved("h.txt", "H\nH"), text_size="1in", line_spacing=2)
    first, _, _, second, _, _ = drawing.strokes
    assert np.ptp(first[:, 1]) == pytest.approx(0.7 * 96)
    assert second[0] - first[0] == pytest.approx((0, 2 * 96))


@pytest.mark.parametrize(
    "content",
    [
        NOTE.replace("\n", "\r\n"),
        NOTE.replace("\n", "\r"),
        NOTE.replace("\n", "  \t\n") + "\n\n\n",
        "\n" + NOTE,
        "\ufeff" + NOTE,
        unicodedata.normalize("NFD", NOTE),
        NOTE.replace("au lait", "au\u00a0la\u00adit\u200b"),
    ],
)
def test_a_text_as_editors_save_it_gives_the_same_sheet(content):
    assert same(ink(saved("NOTE.TXT", content)), ink(text=NOTE.replace("\n", r"\n")))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_named_and_never_misread(encoding):
    with pytest.raises(RobodrawError, match="not UTF-8"):
        ink(saved("note.txt", NOTE.encode(encoding)))


@given(
    st.lists(st.text("fjWgyQÅỗ(,il", min_size=1, max_size=7), min_size=1, max_size=60),
    st.sampled_from(["print", "script"]),
    st.sampled_from(["left", "centre", "right", "bottom-right"]),
    st.sampled_from([0, 90]),
)
def test_no_ink_leaves_the_margins_and_none_is_lost(words, font, align, rotate):
    plans = sheets(
        text=" ".join(words), font=font, paper="a6", margin="9,14,20,5", align=align, rotate=rotate
    )
    for plan in plans:
        left, top, right, bottom = box(plan.drawing)
        assert min(left - 5, top - 9, 148 - 14 - right, 105 - 20 - bottom) > -1e-6
    whole = ink(text=" ".join(words), font=font, paper="a3")
    assert sum(plan.drawing.ink_length for plan in plans) == pytest.approx(whole.ink_length)


def test_a_long_text_goes_on_to_more_sheets_and_a_form_feed_starts_one():
    assert [plan.name for plan in sheets(text="I\n" * 12, paper="a6")] == ["page 1", "page 2"]
    assert [len(plan.drawing.strokes) for plan in sheets(text="I\fII\n\f")] == [1, 2]
    with pytest.raises(RobodrawError, match="takes 2 sheets"):
        robodraw.trace(text="I\n" * 12, paper="a6")


def test_a_word_that_is_too_long_is_refused_with_a_size_that_fits():
    with pytest.raises(RobodrawError, match=r'"Llanfairpwllgwyngyll" is wider.*up to ([\d.]+)mm') as refusal:
        ink(text="To Llanfairpwllgwyngyll", text_size=30, paper="a6")
    size = refusal.value.args[0].split("up to ")[1].split(",")[0]
    assert box(ink(text="To Llanfairpwllgwyngyll", text_size=size, paper="a6"))[2] == pytest.approx(
        138, abs=3
    )


@pytest.mark.parametrize(("side", "share"), [("left", 0), ("centre", 0.5), ("right", 1)])
def test_lines_are_aligned_in_their_column(side, share):
    short, *long = ink(text="I\nIIIII", text_align=side, at="40,30", width=100).strokes
    assert short[0, 0] == pytest.approx(long[0][0, 0] + share * (long[-1][0, 0] - long[0][0, 0]))
    assert short[0, 0] == pytest.approx(40 + 100 * share, abs=0.6)


def test_fit_makes_a_text_as_large_as_the_margins_allow():
    left, _, right, _ = box(ink(text="Happy birthday", fit=True))
    assert (left, right) == pytest.approx((10, 287), abs=5)


@pytest.mark.parametrize(
    ("sources", "options", "cause"),
    [
        ([], {}, "nothing to draw"),
        ([], {"text": " \n "}, "blank"),
        (["a.txt"], {"text": "a"}, "both a file and --text"),
        (["gone.txt"], {}, "Cannot read gone.txt"),
        ([], {"text": "a" * 200_001}, "over 200,000"),
        ([], {"text": "a", "at": "300,10"}, "leaves no room"),
    ],
)
def test_what_cannot_be_written_is_refused(sources, options, cause):
    with pytest.raises(RobodrawError, match=cause):
        sheets(*sources, **options)


def test_the_machine_leaves_the_ink_that_was_planned():
    result = robodraw.simulate(saved("note.txt", NOTE), font="script", paper="c6")
    assert result.ink_mm == pytest.approx(ink(text=NOTE, font="script", paper="c6").ink_length, rel=0.01)
    assert tuple(result.paper_mm) == (162, 114)


def test_a_height_alone_sizes_a_few_words_and_a_fitted_text_turns_if_that_is_larger():
    _, top, _, bottom = box(ink(text="Happy", height=40))
    assert 35 < bottom - top <= 40
    assert same(ink(text="Happy", height=40, text_size=6), ink(text="Happy"))
    assert same(ink(text="word " * 100, height=100), ink(text="word " * 100))
    left, top, right, bottom = box(ink(text="Happy days", paper="a5-portrait", fit=True, rotate="auto"))
    assert bottom - top > 170 > right - left
