"""Choosing among simulated GPUs."""

import os
import tempfile
import threading

import pytest
import torch

from hgsi import HgsiError, hardware
from hgsi.files import command_files
from hgsi.hardware import CPU, claim_gpus, one_device


@pytest.fixture
def cards(monkeypatch, tmp_path):
    """A list to fill with whether each card works."""
    working = []

    def start_gpu(index):
        if not working[index]:
            raise RuntimeError("The NVIDIA driver on your system is too old\nand so on")
        return torch.device("cuda", index)

    for name in ("CUDA_VISIBLE_DEVICES", "SLURM_JOB_GPUS", "SLURM_STEP_GPUS"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(torch.cuda, "device_count", lambda: len(working))
    monkeypatch.setattr(hardware, "start_gpu", start_gpu)
    monkeypatch.setattr(hardware, "POLL_SECONDS", 0.01)
    return working


def chosen(**options):
    with one_device(**options) as device:
        return device


def test_a_card_that_cannot_start_is_passed_over(cards, caplog):
    cards.append(False)
    assert chosen() == chosen(training=True) == CPU
    assert "cannot use GPU 0: The NVIDIA driver on your system is too old\n" in caplog.text
    cards.append(True)
    assert chosen() == torch.device("cuda", 1)


@pytest.mark.skipif(torch.cuda.is_available(), reason="CUDA works here")
def test_a_counted_card_is_really_tried(monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    assert chosen() == CPU
    with pytest.raises(HgsiError, match="CUDA cannot use"):
        hardware.named_device("cuda")


@pytest.mark.parametrize("variable", ["SLURM_JOB_GPUS", "HGSI_GPUS_ALLOTTED"])
def test_training_fails_on_an_allotted_card_that_cannot_start(cards, monkeypatch, variable):
    cards.append(False)
    monkeypatch.setenv(variable, "0")
    with pytest.raises(HgsiError, match="allotted a GPU"):
        chosen(training=True)
    assert chosen() == chosen(training=True, gpus=0) == CPU


def test_a_job_says_that_it_waits(cards, monkeypatch):
    cards.append(True)
    said, devices = threading.Event(), []
    monkeypatch.setattr(hardware.log, "warning", lambda text: "Waiting" in text and said.set())
    job = threading.Thread(target=lambda: devices.append(chosen()))
    with claim_gpus(1):
        job.start()
        assert said.wait(60) and not devices
    job.join()
    assert devices == [torch.device("cuda", 0)]


@pytest.mark.parametrize("is_input", [True, False])
def test_a_job_in_a_pipe_never_waits(cards, tmp_path, caplog, is_input):
    cards.append(True)
    os.mkfifo(pipe := tmp_path / "pipe")
    with command_files(*(([pipe], []) if is_input else ([], [pipe]))):
        with one_device() as first:
            assert (first.type, chosen()) == ("cuda", CPU)
        assert chosen() == first
    assert "a pipe cannot wait" in caplog.text
