import pytest

from robodraw.core import storage
from robodraw.core.errors import RobodrawError
from robodraw.core.units import format_duration, parse_length, parse_paper


@pytest.mark.parametrize(("text", "mm"), [("12", 12), (" 1.5 CM", 15), ("4in", 101.6), (".5mm", 0.5), (3, 3)])
def test_lengths_take_units(text, mm):
    assert parse_length(text) == mm


@pytest.mark.parametrize("text", ["", "-1", "1,5", "nan", "1e400", "3 furlongs"])
def test_what_is_not_a_length_is_named(text):
    with pytest.raises(RobodrawError, match="is not a length"):
        parse_length(text)


@pytest.mark.parametrize(
    ("text", "size"),
    [
        ("A4", (297, 210)),
        ("a4-portrait", (210, 297)),
        ("C6", (162, 114)),
        ("dl", (220, 110)),
        ("#10", (241.3, 104.775)),
        ("No. 10 portrait", (104.775, 241.3)),
        ("5x7in", (127, 177.8)),
        ("5x7in-landscape", (177.8, 127)),
        ("6x4in", (152.4, 101.6)),
        ("20cm x 150mm", (200, 150)),
    ],
)
def test_paper_by_name_or_by_size(text, size):
    assert parse_paper(text) == size


def test_durations_read_as_people_say_them():
    assert [format_duration(s) for s in (9.6, 125, 36_130)] == ["10 s", "2 min 5 s", "10 h 2 min"]


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "plan.gcode"
    storage.write_text(path, "old")
    with pytest.raises(KeyboardInterrupt), storage.replacing(path) as scratch:
        scratch.write_text("half")
        raise KeyboardInterrupt
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
