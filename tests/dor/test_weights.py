from pathlib import Path

import pytest
import torch

from robodraw.core import networks
from robodraw.core.errors import RobodrawError
from robodraw.core.networks import choose_device, load_weights, read_header, save_weights, shipped
from robodraw.planners.dor.model import Config, Dor, build

TINY = Config(side=16, width=32, layers=1, sight=8)


@pytest.fixture
def path(tmp_path):
    save_weights(tmp_path / "tiny.safetensors", "dor", Dor(TINY), TINY)
    return tmp_path / "tiny.safetensors"


def test_weights_come_back_with_their_configuration_and_load_once(path):
    network = load_weights(path, "dor", build)
    assert network.config == TINY
    assert load_weights(path, "dor", build) is network


def test_weights_of_format_1_still_open():
    assert load_weights(Path(__file__).with_name("untrained-v1.safetensors"), "dor", build).config == TINY


def test_the_shipped_weights_never_saw_data_that_may_not_be_shipped():
    notes = read_header(shipped("dor"))["notes"]
    assert not {"unipen", "casia", "own"} & set(notes["data"])
    assert notes["start"] is None


def spoil_one_number(path):
    network = Dor(TINY)
    network.im2seq.start.data[0] = torch.nan
    save_weights(path, "dor", network, TINY)


@pytest.mark.parametrize(
    ("spoil", "told"),
    [
        (Path.unlink, "no weights file"),
        (lambda path: path.write_bytes(path.read_bytes()[:-100]), "damaged"),
        (lambda path: path.write_text("not weights"), "damaged"),
        (lambda path: save_weights(path, "visuomotor", Dor(TINY), TINY), "for visuomotor, not dor"),
        (lambda path: save_weights(path, "dor", Dor(TINY), Config()), "do not fit"),
        (spoil_one_number, "finite"),
    ],
)
def test_wrong_weights_are_refused_in_words(path, spoil, told):
    spoil(path)
    with pytest.raises(RobodrawError, match=told):
        load_weights(path, "dor", build)


def test_weights_from_a_later_release_ask_for_an_upgrade(path, monkeypatch):
    monkeypatch.setattr(networks, "FORMAT", 0)
    with pytest.raises(RobodrawError, match="upgrade"):
        load_weights(path, "dor", build)


def test_a_missing_device_is_named(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(RobodrawError, match="no cuda device"):
        choose_device("cuda")
