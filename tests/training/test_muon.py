import pytest
import torch

from robodraw.training import muon


@pytest.mark.parametrize("half", [True, False])
@pytest.mark.parametrize("shape", [(16, 40), (40, 16)])
def test_it_steps_as_torchs_own_does_and_takes_over_its_state(shape, half, monkeypatch):
    monkeypatch.setattr(muon, "has_bfloat16", lambda device: half)
    torch.manual_seed(0)
    theirs = torch.nn.Parameter(torch.randn(shape))
    reference = torch.optim.Muon([theirs], lr=0.1, weight_decay=0.3, adjust_lr_fn="match_rms_adamw")
    theirs.grad = torch.randn(shape)
    reference.step()

    ours, before = torch.nn.Parameter(theirs.detach().clone()), theirs.detach().clone()
    optimiser = muon.Muon([ours], weight_decay=0.3)
    optimiser.state[ours] = {name: tensor.clone() for name, tensor in reference.state[theirs].items()}
    optimiser.param_groups[0]["lr"] = 0.1
    for _ in range(3):
        theirs.grad = ours.grad = torch.randn(shape)
        reference.step()
        optimiser.step()
    assert (ours - theirs).norm() < 0.02 * (theirs - before).norm()
