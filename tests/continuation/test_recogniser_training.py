import json

import numpy as np

from robodraw.planners.continuation.recogniser import load_recogniser
from tests.continuation.doodles import line, ring


def test_the_command_learns_new_subjects(tmp_path, cli):
    drawings = {"hoop": [ring(50, 50, 40), ring(50, 50, 20)], "zed": [line(0, 0, 90, 0, 0, 90, 90, 90)]}
    entries = [
        {"word": word, "key_id": f"{word}{number}", "drawing": [stroke.T.tolist() for stroke in strokes]}
        for word, strokes in drawings.items()
        for number in range(10)
    ]
    data, out = tmp_path / "data.ndjson", tmp_path / "mine.safetensors"
    data.write_text("\n".join(map(json.dumps, entries)))
    assert cli("train", "recogniser", data, "-o", out, "--steps", 40, "--device", "cpu").code == 0
    recogniser = load_recogniser(out, "cpu")
    assert recogniser.config.subjects == ["hoop", "zed"]
    assert np.argmax(recogniser.read(list(drawings.values()))[0], axis=1).tolist() == [0, 1]
