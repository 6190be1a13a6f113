import gzip
import json
import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from robodraw.core.errors import RobodrawError
from robodraw.training.readers import read_records, read_sets
from robodraw.training.strokes import Record, select

point = st.tuples(st.integers(0, 9000), st.integers(0, 9000))
drawings = st.lists(
    st.lists(st.lists(point, min_size=1, max_size=5), min_size=1, max_size=3), min_size=1, max_size=3
)


def as_ndjson(drawing, **more):
    rows = [[[x for x, _ in stroke], [y for _, y in stroke], [0] * len(stroke)] for stroke in drawing]
    return (json.dumps({"drawing": rows, **more}) + "\n").encode()


def as_pot(drawing):
    pairs = [pair for stroke in drawing for pair in [*stroke, (-1, 0)]] + [(-1, -1)]
    body = np.array(pairs, "<i2").tobytes()
    return struct.pack("<H4sH", 8 + len(body), b"\xa1\xb0\0\0", len(drawing)) + body


def as_unipen(drawing):
    strokes = [".PEN_DOWN\n" + "".join(f" {x} {-y}\n" for x, y in stroke) + ".PEN_UP\n" for stroke in drawing]
    return ('.SEGMENT CHARACTER ? OK "a"\n' + "".join(strokes)).encode()


@pytest.mark.parametrize(
    ("name", "write"),
    [("a.ndjson", as_ndjson), ("a.ndjson.gz", as_ndjson), ("a.pot", as_pot), ("a.dat", as_unipen)],
)
@given(drawings)
def test_every_format_gives_back_its_strokes(tmp_path_factory, name, write, drawings):
    path = tmp_path_factory.mktemp("strokes") / name
    data = b"".join(map(write, drawings))
    path.write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
    for source in (path, path.parent):
        assert [[list(map(tuple, s)) for s in record.strokes] for record in read_records(source)] == drawings


def test_unipen_segments_name_components_and_points(tmp_path):
    (tmp_path / "w.dat").write_text(
        '.COORD T X Y\n.WRITER_ID 7\n.SEGMENT CHARACTER 0-2 OK "t"\n.SEGMENT CHARACTER 3:1-3:2 OK "a b"\n'
        ".PEN_DOWN\n0 1 2\n.PEN_UP\n0 9 9\n.PEN_DOWN\n0 3 4\n.PEN_UP\n.PEN_DOWN\n0 5 5\n0 6 6\n0 7 7\n0 8 8\n"
    )
    first, second = read_records(tmp_path / "w.dat")
    assert [stroke.tolist() for stroke in first.strokes] == [[[1, -2]], [[3, -4]]]
    assert (second.label, second.writer, second.strokes[0][:, 0].tolist()) == ("a b", "7", [6, 7])


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    line = as_ndjson([[(1, 2)]], word="é").replace(b"\n", b"\r\n")
    (tmp_path / "a.ndjson").write_bytes(b"\xef\xbb\xbf" + line + b"\r\n" + line)
    assert [record.label for record in read_records(tmp_path / "a.ndjson")] == ["é", "é"]


GOOD = [[(1, 2), (3, 4)]]


@pytest.mark.parametrize(
    ("name", "data", "told"),
    [
        ("a.ndjson", as_ndjson(GOOD) + b'{"drawing": [[[1', "a.ndjson, line 2"),
        ("a.ndjson", as_ndjson(GOOD) + b'{"drawing": [[[1, 2], [1]]]}', "a.ndjson, line 2"),
        ("a.ndjson", b'{"drawing": [[[NaN], [1]]]}', "a.ndjson, line 1"),
        ("a.ndjson", b"[1]", "a.ndjson, line 1"),
        ("a.ndjson", as_ndjson(GOOD, split="tset"), "a.ndjson, line 1"),
        ("a.pot", as_pot(GOOD) + as_pot(GOOD)[:-3], "a.pot, byte 24"),
        ("a.dat", as_unipen(GOOD) + b"5 x\n", "a.dat, line 6"),
        ("a.dat", b'.SEGMENT DIGIT 4 ? "1"\n.PEN_DOWN\n1 1\n', "a.dat, line 1"),
        ("a.ndjson.gz", gzip.compress(as_ndjson(GOOD), mtime=0)[:-9], "damaged or cut short"),
        ("a.ndjson", b"", "no drawings"),
    ],
)
def test_a_malformed_record_is_named_by_file_and_position(tmp_path, name, data, told):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(RobodrawError, match=told):
        read_records(tmp_path / name)


def test_real_files(shared):
    counts = {file.name: len(read_records(file)) for file in (shared / "strokes" / "native").iterdir()}
    assert sorted(counts.values()) == [25, 31, 100]


def test_validation_comes_out_of_train_and_never_out_of_test():
    stated = [
        Record([], str(number), stated_split=split) for number in range(500) for split in ("train", "test")
    ]
    assert {record.stated_split for record in select(stated, "validation")} == {"train"}
    assert len(select(stated, "test")) == 500
    assert {Record([], str(number)).split for number in range(500)} == {"train", "validation", "test"}


def test_an_svg_and_a_saved_drawing_keep_their_order_and_direction(tmp_path):
    (tmp_path / "a.svg").write_text(
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 100 100" fill="none">'
        '<path stroke="red" d="M90 90V50"/><path stroke="blue" d="M10 10H40"/>'
        '<path stroke="red" d="M40 30H10"/></svg>'
    )
    up = [[[90, 10], [90, 50]], [[10, 90], [40, 90]], [[40, 70], [10, 70]]]  # in mm, y runs up
    (tmp_path / "b.json").write_text(json.dumps({"unit": "mm", "size": [100, 100], "strokes": up}))
    (tmp_path / "notes.json").write_text('{"licence": "mine"}')
    svg, saved = read_records(tmp_path)
    for record in svg, saved:
        moves = [np.round(stroke[-1] - stroke[0]).tolist() for stroke in record.strokes]
        assert moves == [[0, -40], [30, 0], [-30, 0]]


@pytest.mark.parametrize("seed", range(5))
def test_a_dozen_drawings_have_the_same_test_split_however_they_are_named(tmp_path, seed):
    files = [tmp_path / f"{seed}-{number}.json" for number in range(12)]
    for file in files:
        file.write_text(json.dumps({"size": [9, 9], "strokes": GOOD}))
    (by_folder,), (by_name,) = (read_sets(paths).values() for paths in ([tmp_path], files[::-1]))
    assert {r.id for r in select(by_folder, "test")} == {r.id for r in select(by_name, "test")}
    assert len(select(by_folder, "test")) >= 2 and len(select(by_folder, "train")) >= 8
