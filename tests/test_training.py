import resource
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import torch
from helpers import TINY, as_options, succeed

from hgsi import hardware
from hgsi.dataset.shards import Dataset
from hgsi.dataset.splits import Split
from hgsi.genome.alphabet import decode
from hgsi.inference.predictor import Predictor
from hgsi.models import BACKBONES, build
from hgsi.models.model import Model
from hgsi.training.batches import make_sampler
from hgsi.training.calibration import labelled_scores
from hgsi.training.checkpoint import Checkpoint
from hgsi.training.settings import Training, resolve

HGSI = [sys.executable, "-m", "hgsi"]


def command(data, backbone, output, **settings):
    options = as_options(TINY[backbone] | {"epochs": 1} | settings)
    return [
        "train",
        *map(str, data),
        f"--backbone={backbone}",
        "--threads=1",
        *options,
        f"-o{output}",
    ]


def trained(data, backbone, output, **settings):
    succeed(*command(data, backbone, output, **settings))
    return Model.load(output)


def opened(data):
    dataset = Dataset(data[0])
    return dataset, Split.load(dataset, data[1])


def stop_after(monkeypatch, step):
    """Interrupt training just after it has saved `step`."""
    save = Checkpoint.save

    def save_and_stop(self, state):
        if state["step"] == step:
            save(self, state)
            raise KeyboardInterrupt

    monkeypatch.setattr(Checkpoint, "save", save_and_stop)


@pytest.mark.parametrize("task", ["junctions", "sites"])
@pytest.mark.parametrize("backbone", BACKBONES)
def test_every_backbone_trains_on_either_task(request, tmp_path, backbone, task):
    settings = {
        "learning_rate": 0.03,
        "warmup_steps": 0,
        "batch_size": 8,
        "epochs": 1 if task == "junctions" else 0.15,
    }
    # Validating on the training part measures the fit without the noise of changing batches.
    folder = request.getfixturevalue(task)[0]
    dataset, split = opened(request.getfixturevalue(task))
    replace(split, valid=split.train).save(dataset, tmp_path / "split")
    model = trained((folder, tmp_path / "split"), backbone, tmp_path / "m", **settings)
    losses = [point["valid_loss"] for point in model.provenance["curve"]]
    assert min(losses) < losses[0]
    assert len(model.thresholds) == len(model.channels)
    assert {path.name for path in tmp_path.iterdir()} == {"m", "split"}


def test_the_dynamic_threshold_calls_as_many_sites_as_training_has(junctions, tmp_path):
    model, (dataset, split) = trained(junctions, "horizon", tmp_path / "m"), opened(junctions)
    scores, labels = zip(*labelled_scores(Predictor([model]), dataset, split.train), strict=True)
    assert model.thresholds == [
        np.sort(np.concatenate(scores)[:, 0])[-np.concatenate(labels).sum()]
    ]


def test_an_epoch_has_every_window_once_in_batches_of_similar_length(junctions):
    dataset, split = opened(junctions)
    sampler = make_sampler(
        dataset, split.train, build("gru", 1, {"hidden": 2}), Training(batch_size=4)
    )
    batches = [sampler.rows(step) for step in range(sampler.steps_in_epoch)]
    seen = sorted(decode(row.bases) for rows in batches for row in rows)
    assert seen == sorted(decode(example.bases) for example in dataset.examples(split.train))
    padded = sum(len(rows) * max(len(row.bases) for row in rows) for rows in batches)
    assert padded < 1.2 * sum(map(len, seen))


def test_accumulating_gradients_changes_nothing(junctions, tmp_path):
    whole = trained(junctions, "lstm", tmp_path / "a")
    pieces = trained(junctions, "lstm", tmp_path / "b", micro_batch=2000)
    torch.testing.assert_close(whole.network.state_dict(), pieces.network.state_dict())


def test_two_processes_make_the_updates_of_one(junctions, tmp_path, monkeypatch):
    settings = {"batch_size": 31, "micro_batch": 2000, "learning_rate": 0.01}
    alone = trained(junctions, "lstm", tmp_path / "a", **settings)
    # The job believes that it has two GPUs, so it starts torchrun. The workers find none.
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "98,99")
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    succeed(*command(junctions, "lstm", tmp_path / "b", **settings), "--gpus=2")
    together = Model.load(tmp_path / "b")
    assert together.provenance["hardware"]["workers"] == 2
    torch.testing.assert_close(
        together.network.state_dict(), alone.network.state_dict(), atol=1e-4, rtol=0
    )


@pytest.mark.parametrize(
    ("task", "backbone"), [("junctions", "fcn"), ("junctions", "transformer"), ("sites", "horizon")]
)
def test_a_resumed_run_ends_with_the_same_weights(
    request, tmp_path, monkeypatch, fail, capsys, task, backbone
):
    data, settings = request.getfixturevalue(task), {"dropout": 0.1} if backbone != "fcn" else {}
    unbroken = trained(data, backbone, tmp_path / "a", **settings)
    stop_after(monkeypatch, 3)
    fail(*command(data, backbone, tmp_path / "b", **settings), "--checkpoint-seconds=0")
    assert not (tmp_path / "b").exists()
    assert trained(data, backbone, tmp_path / "b", **settings).sha256 == unbroken.sha256
    assert "Resuming from step 3" in capsys.readouterr().err


def test_a_killed_job_resumes(sites, tmp_path):
    arguments = [*command(sites, "horizon", tmp_path / "m", epochs=3), "--checkpoint-seconds=0"]
    with subprocess.Popen(HGSI + arguments, stderr=subprocess.DEVNULL) as job:
        while not (tmp_path / "m.checkpoint").exists() and job.poll() is None:
            time.sleep(0.01)
        job.kill()
    assert job.returncode == -signal.SIGKILL and not (tmp_path / "m").exists()
    succeed(*arguments)
    assert (
        Model.load(tmp_path / "m").sha256
        == trained(sites, "horizon", tmp_path / "a", epochs=3).sha256
    )


def test_a_checkpoint_of_other_settings_is_not_resumed(junctions, tmp_path, monkeypatch, fail):
    fresh = trained(junctions, "gru", tmp_path / "a", learning_rate=0.01)
    stop_after(monkeypatch, 2)
    fail(*command(junctions, "gru", tmp_path / "b"), "--checkpoint-seconds=0")
    assert trained(junctions, "gru", tmp_path / "b", learning_rate=0.01).sha256 == fresh.sha256


@pytest.mark.parametrize("seconds", [0, 999], ids=["checkpoint", "model"])
def test_a_full_disk_leaves_nothing_half_written(junctions, tmp_path, fail, seconds):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, limits[1]))
    try:
        message = fail(
            *command(junctions, "gru", tmp_path / "m"), f"--checkpoint-seconds={seconds}"
        )
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert "too large" in message and not list(tmp_path.iterdir())


def test_a_loss_that_is_not_a_number_stops_training(junctions, tmp_path, fail):
    assert "not finite" in fail(*command(junctions, "tcn", tmp_path / "m", learning_rate=1e30))
    assert not (tmp_path / "m").exists()


def test_fine_tuning_starts_from_a_saved_model(junctions, sites, tmp_path, fail):
    first = trained(junctions, "horizon", tmp_path / "a", seed=1)
    start = [f"--set=start_from={tmp_path / 'a'}", "--set=epochs=0.1", "-o", tmp_path / "b"]
    succeed("train", *sites, *start)
    tuned = Model.load(tmp_path / "b")
    assert tuned.task == "site"
    assert 0 < (tuned.network.motifs.weight - first.network.motifs.weight).abs().max() < 0.01
    assert "other sizes" in fail("train", *sites, *start, "--set=hidden=16")
    assert "is a horizon model" in fail("train", *sites, *start, "--backbone=gru")


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--set=epoch=3", "'epoch' was unexpected"),
        ("--set=heads=3", "'heads' was unexpected"),
        ("--set=epochs=0", "horizon.epochs"),
        ("--backbone=bert", "Choose from"),
    ],
)
def test_bad_settings(junctions, tmp_path, fail, option, message):
    assert message in fail("train", *junctions, option, "-o", tmp_path / "m")


def test_jobs_never_share_a_gpu(monkeypatch, tmp_path):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 3)
    monkeypatch.setattr(hardware.tempfile, "tempdir", str(tmp_path))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "4,6,GPU-7f")
    busy, most = [], []

    def job(count):
        with hardware.claim_gpus(count) as claimed:
            names = [hardware.visible_gpus()[index] for index in claimed]
            assert len(names) == min(count, 3) and not set(names) & set(busy)
            busy.extend(names)
            most.append(len(busy))
            time.sleep(0.3)
            for name in names:
                busy.remove(name)
            return names

    with ThreadPoolExecutor(6) as jobs:
        used = {name for names in jobs.map(job, [1, 2, 1, 2, 8, 1]) for name in names}
    assert used == {"4", "6", "GPU-7f"} and max(most) == 3


def test_fine_tuning_lowers_only_the_default_rate():
    given = [{}, {"start_from": "human"}, {"start_from": "human", "learning_rate": 0.004}]
    assert [resolve("horizon", each)[0].learning_rate for each in given] == [0.004, 0.001, 0.004]
