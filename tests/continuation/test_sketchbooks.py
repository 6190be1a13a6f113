import json
import struct

import numpy as np
import pytest
from PIL import Image

import robodraw
from robodraw.partners.sketch_files import open_sketchbook
from robodraw.planners.continuation.recogniser import load_recogniser
from tests.continuation.doodles import gaps, line, picture, ring

KITE = [line(120, 10, 170, 70, 120, 160, 70, 70, 120, 10), line(120, 160, 100, 200, 130, 245)]
YOYO = [ring(120, 190, 55, wobble=0), line(120, 135, 120, 10), ring(120, 190, 12, wobble=0)]


def write_svg(path, strokes):
    paths = "".join(f'<polyline points="{" ".join(map(str, s.ravel()))}"/>' for s in strokes)
    path.write_text(
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 256 256" fill="none" stroke="red">'
        f"{paths}</svg>"
    )


def write_png(path, strokes):
    Image.fromarray(picture(strokes, (256, 256))).save(path)


def write_ndjson(path, strokes):
    word = path.stem.split("_")[-1]
    entries = [
        {"word": word, "recognized": False, "drawing": [[[0, 9], [0, 9]]]},
        {
            "word": word,
            "recognized": True,
            "drawing": [[*s.T.tolist(), list(range(len(s)))] for s in strokes],
        },
    ]
    path.write_text("".join(json.dumps(entry) + "\n" for entry in entries))


def write_bin(path, strokes):
    body = b"".join(struct.pack("<H", len(s)) + np.uint8(s.T).tobytes() for s in strokes)
    path.write_bytes(struct.pack("<Q2s?IH", 1, b"GB", True, 0, len(strokes)) + body)


def test_the_built_in_sketchbook_has_forty_subjects_in_eight_poses_that_the_recogniser_knows():
    book = open_sketchbook()
    assert len(book.subjects) >= 40
    assert min(len(book.sketches(subject)) for subject in book.subjects) >= 8
    assert set(book.subjects) <= set(load_recogniser().config.subjects)


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("{}/first.svg", write_svg),
        ("{}-2.png", write_png),
        ("full_raw_{}.ndjson", write_ndjson),
        ("full_binary_{}.bin", write_bin),
    ],
)
def test_ones_own_sketchbook_finishes_subjects_that_the_recogniser_never_saw(tmp_path, name, write):
    for subject, strokes in (("kite", KITE), ("yoyo", YOYO)):
        (tmp_path / name.format(subject)).parent.mkdir(exist_ok=True)
        write(tmp_path / name.format(subject), strokes)
    (tmp_path / "._kite.png").write_bytes(b"left by a Mac")
    for subject, strokes in (("kite", KITE), ("yoyo", YOYO)):
        start, *rest = [stroke * (1.2, 1.1) + 50 for stroke in strokes]
        added = robodraw.complete(picture([start]), sketchbook=tmp_path, method="fast")
        assert added.subject == subject
        mirrored = [stroke * (-1, 1) + (2 * 194, 0) for stroke in rest]
        assert min(gaps(wanted, added.strokes).max() for wanted in (rest, mirrored)) < 16


def test_an_edited_sketchbook_is_read_again(tmp_path):
    write_svg(tmp_path / "kite.svg", KITE)
    assert open_sketchbook(tmp_path).subjects == ["kite"]
    write_svg(tmp_path / "Yo_yo (1).svg", YOYO)
    assert open_sketchbook(tmp_path).subjects == ["kite", "yo yo"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("cat.ndjson", b'{"word": "cat", "drawing": [[[1, 2], [3', "damaged"),
        ("cat.ndjson", b'{"word": "cat"}', "damaged"),
        ("cat.bin", b"\1" * 40, "damaged"),
        ("cat.npy", b"\x93NUMPY", "holds no drawings"),
    ],
)
def test_a_bad_sketchbook_is_named(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(robodraw.RobodrawError, match=message):
        open_sketchbook(tmp_path / name)
