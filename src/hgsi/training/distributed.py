"""Training one model in several processes, each taking a share of every batch."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import distributed

from hgsi.errors import HgsiError
from hgsi.hardware import CPU, claim_gpus, one_device, prepare_cpu, visible_gpus


@contextmanager
def training_device(
    gpus: int, threads: int | None, arguments: list[str]
) -> Iterator[torch.device | None]:
    """This process's device, or None once torchrun has done the work on several GPUs."""
    if distributed.is_torchelastic_launched():
        prepare_cpu(threads and max(threads // int(os.environ["LOCAL_WORLD_SIZE"]), 1))
        with _joined(use_gpu=gpus > 0) as device:
            yield device
    elif min(gpus, len(visible_gpus())) > 1:
        with claim_gpus(gpus) as claimed:
            _launch(arguments, claimed)
        yield None
    else:
        with one_device(gpus, threads, training=True) as device:
            yield device


def rank_and_size() -> tuple[int, int]:
    if distributed.is_initialized():
        return distributed.get_rank(), distributed.get_world_size()
    return 0, 1


def _launch(arguments: list[str], gpus: list[int]) -> None:
    """Run `hgsi ARGUMENTS` under torchrun, with a worker on each of our GPUs."""
    names = visible_gpus()
    environment = os.environ | {"CUDA_VISIBLE_DEVICES": ",".join(names[gpu] for gpu in gpus)}
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--standalone"]
    command = [*torchrun, "--local-addr=127.0.0.1", f"--nproc-per-node={len(gpus)}", "-m", "hgsi"]
    with subprocess.Popen([*command, *arguments], env=environment) as workers:
        try:
            if workers.wait():
                raise HgsiError("a training process failed: see its message above")
        finally:
            workers.terminate()  # torchrun passes this on; it could not pass on a kill


@contextmanager
def _joined(use_gpu: bool) -> Iterator[torch.device]:
    """Join the other workers, and yield this one's device."""
    device = CPU
    if use_gpu and torch.cuda.is_available():
        device = torch.device("cuda", int(os.environ["LOCAL_RANK"]))
        torch.cuda.set_device(device)
    distributed.init_process_group("gloo" if device == CPU else "nccl")
    try:
        yield device
    finally:
        distributed.destroy_process_group()


def add_across_workers(value: torch.Tensor) -> torch.Tensor:
    if distributed.is_initialized():
        distributed.all_reduce(value)
    return value
