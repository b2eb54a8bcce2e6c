"""Choosing a device and a precision, and sharing a machine's GPUs between jobs."""

import ctypes
import logging
import os
import platform
import tempfile
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path

import torch
from filelock import FileLock, Timeout

log = logging.getLogger(__name__)

CPU = torch.device("cpu")


def visible_gpus() -> list[str]:
    """The names of the GPUs that this process inherited. Asking does not start CUDA."""
    count = torch.cuda.device_count()
    names = os.environ.get("CUDA_VISIBLE_DEVICES")
    return (
        [name.strip() for name in names.split(",")][:count] if names else [*map(str, range(count))]
    )


@contextmanager
def claim_gpus(count: int) -> Iterator[list[int]]:
    """Wait until `count` visible GPUs are free of other hgsi jobs, and hold them.

    Snakemake only counts GPUs. The kernel frees these locks however the job ends.
    """
    names = visible_gpus()
    count = min(count, len(names))
    if not count:
        yield []
        return
    # SLURM may number each job's GPUs from 0, so names are comparable only within a job.
    scope = f"hgsi-gpus-{os.getuid()}-{os.environ.get('SLURM_JOB_ID', 'local')}"
    folder = Path(tempfile.gettempdir(), scope)
    folder.mkdir(exist_ok=True)
    with ExitStack() as held:
        claimed: list[int] = []
        # One job at a time gathers GPUs, so two can never hold half of each other's.
        with FileLock(folder / "queue"):
            while True:
                for index, name in enumerate(names):
                    if len(claimed) < count and index not in claimed:
                        with suppress(Timeout):
                            lock = FileLock(folder / name.replace("/", "-"), timeout=0)
                            held.enter_context(lock)
                            claimed.append(index)
                if len(claimed) == count:
                    break
                time.sleep(0.5)
        log.info("Using GPU %s", ", ".join(names[index] for index in claimed))
        yield claimed


@contextmanager
def one_device(gpus: int = 1, threads: int | None = None) -> Iterator[torch.device]:
    """A GPU of our own if there is any and `gpus` allows, and else the CPU."""
    prepare_cpu(threads)
    with claim_gpus(min(gpus, 1)) as claimed:
        if claimed:
            torch.cuda.set_device(claimed[0])
        yield torch.device("cuda", claimed[0]) if claimed else CPU


def prepare_cpu(threads: int | None) -> None:
    if threads:
        torch.set_num_threads(threads)
    torch.set_flush_denormal(True)
    if platform.libc_ver()[0] == "glibc":
        # By default each freed activation goes back to the kernel, and is faulted in again.
        trim_threshold, mmap_threshold = -1, -3
        ctypes.CDLL(None).mallopt(trim_threshold, 256 << 20)
        ctypes.CDLL(None).mallopt(mmap_threshold, 32 << 20)


def has_fast_bfloat16(device: torch.device) -> bool:
    if os.environ.get("HGSI_FLOAT32"):
        return False
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    features = torch.cpu.get_capabilities()
    return bool(features.get("avx512_bf16") or features.get("amx_bf16"))


def precision(device: torch.device, mixed: bool = True) -> AbstractContextManager[object]:
    """bfloat16 where the processor makes it faster, and float32 elsewhere."""
    return torch.autocast(device.type, torch.bfloat16, mixed and has_fast_bfloat16(device))
