from dataclasses import replace
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

from robodraw.core import networks
from robodraw.core.errors import RobodrawError
from robodraw.core.networks import choose_device, load_weights, read_header, save_weights, shipped
from robodraw.planners.dor.model import Dor, DorConfig
from robodraw.planners.dor.weights import build
from robodraw.training.dor.recipe import PRESETS

TINY = DorConfig(side=16, width=32, layers=1, pair_width=8)


@pytest.fixture
def path(tmp_path):
    save_weights(tmp_path / "tiny.safetensors", "dor", Dor(TINY), TINY)
    return tmp_path / "tiny.safetensors"


def test_weights_come_back_with_their_configuration_and_load_once(path):
    network = load_weights(path, "dor", build)
    assert network.config == TINY
    assert load_weights(path, "dor", build) is network


def test_weights_of_format_1_open_whole():
    path = Path(__file__).with_name("untrained-v1.safetensors")
    network = load_weights(path, "dor", build)
    assert network.config == replace(TINY, proposal=True)
    stored, loaded = (
        sorted(tensor.float().flatten().tolist() for tensor in tensors.values())
        for tensors in (load_file(path), network.state_dict())
    )
    assert loaded == stored


def test_only_the_papers_preset_pays_for_im2seqs_sequence():
    assert not load_weights(None, "dor", build).config.proposal
    assert [name for name, recipe in PRESETS.items() if recipe.config.proposal] == ["paper"]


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
        (lambda path: save_weights(path, "dor", Dor(TINY), DorConfig()), "do not fit"),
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
