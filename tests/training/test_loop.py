import subprocess
import sys

import pytest
import torch

from robodraw.core.errors import RobodrawError
from robodraw.training.loop import Schedule, train
from tests.training import fit_a_line
from tests.training.fit_a_line import fit


def test_it_learns_and_the_seed_decides_the_run():
    weights, _ = fit(report_seconds=0)
    first, first_bias, second, second_bias = weights.split([256, 16, 16, 1])
    slopes, offset = second @ first.view(16, 16), second @ first_bias + second_bias
    # The loss over all inputs, which begins near 1. That of one batch varies with the processor's rounding.
    assert (slopes - torch.eye(16)[0]).square().sum() + offset**2 < 0.1
    assert torch.equal(weights, fit()[0])
    assert not torch.equal(weights, fit(seed=1)[0])


def test_an_interrupted_run_ends_where_an_unbroken_one_does(tmp_path, caplog):
    with pytest.raises(KeyboardInterrupt):
        fit(tmp_path / "checkpoint", stop_at=7, report_seconds=0)
    with caplog.at_level("INFO"):
        resumed, _ = fit(tmp_path / "checkpoint")
    assert "Resuming at step 7" in caplog.text
    assert torch.equal(resumed, fit()[0])


def test_a_resumed_run_keeps_the_moments_of_weights_in_any_memory_layout(tmp_path):
    def run(checkpoint=None, stop_at=None):
        torch.manual_seed(0)
        network = torch.nn.Conv2d(3, 2, 3).to(memory_format=torch.channels_last)

        def losses(step):
            if step.number == stop_at:
                raise KeyboardInterrupt
            return {"loss": network(torch.randn(4, 3, 5, 5)).square().mean()}

        train(network, losses, Schedule(8, device="cpu", report_seconds=0), checkpoint)
        return network.weight

    with pytest.raises(KeyboardInterrupt):
        run(tmp_path / "checkpoint", stop_at=4)
    assert torch.equal(run(tmp_path / "checkpoint"), run())


def test_a_time_limit_ends_a_long_schedule():
    assert fit(steps=10**9, minutes=0.002)[0].isfinite().all()


def test_a_damaged_checkpoint_is_named(tmp_path):
    (tmp_path / "checkpoint").write_bytes(b"half a file")
    with pytest.raises(RobodrawError, match="delete it"):
        fit(tmp_path / "checkpoint")


@pytest.mark.skipif(sys.platform != "linux", reason="torchrun's rendezvous is only tried on Linux")
def test_two_processes_learn_one_network_from_different_batches(tmp_path):
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"]
    subprocess.run([*torchrun, "--nproc-per-node=2", fit_a_line.__file__, tmp_path], check=True, timeout=300)
    first, second = ((tmp_path / f"{rank}.txt").read_text() for rank in (0, 1))
    assert first == second
    assert "gloo" not in (tmp_path / "1.threads").read_text()  # such a thread can abort the exit
    assert list(map(float, first.split())) != fit()[0].tolist()
