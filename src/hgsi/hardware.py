"""Choosing a device and a precision, and sharing a machine's GPUs between jobs."""

import ctypes
import itertools
import logging
import os
import platform
import tempfile
import time
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path

import torch
from filelock import FileLock, Timeout

from hgsi.errors import HgsiError
from hgsi.files import in_pipeline

log = logging.getLogger(__name__)

CPU = torch.device("cpu")
POLL_SECONDS = 0.5


def visible_gpus() -> list[str]:
    """The names of the GPUs that this process inherited. Asking does not start CUDA."""
    count = torch.cuda.device_count()
    names = os.environ.get("CUDA_VISIBLE_DEVICES")
    return (
        [name.strip() for name in names.split(",")][:count] if names else [*map(str, range(count))]
    )


@contextmanager
def claim_gpus(count: int, wait: bool = True, skip: Collection[int] = ()) -> Iterator[list[int]]:
    """Hold `count` visible GPUs once no other hgsi job does. Without `wait`: now, or none.

    Snakemake only counts GPUs. The kernel frees these locks however the job ends.
    """
    names = {index: name for index, name in enumerate(visible_gpus()) if index not in skip}
    count = min(count, len(names))
    if not count:
        yield []
        return
    # SLURM may number each job's GPUs from 0, so names are comparable only within a job.
    scope = f"hgsi-gpus-{os.getuid()}-{os.environ.get('SLURM_JOB_ID', 'local')}"
    folder = Path(tempfile.gettempdir(), scope)
    folder.mkdir(exist_ok=True)
    locks = {index: folder / name.replace("/", "-") for index, name in names.items()}
    with ExitStack() as held:
        claimed = _gather(locks, count, folder / "queue", wait, held)
        if claimed:
            log.info("Using GPU %s", ", ".join(names[index] for index in claimed))
        else:
            held.close()
        yield claimed


def _gather(
    locks: dict[int, Path], count: int, queue: Path, wait: bool, held: ExitStack
) -> list[int]:
    claimed: list[int] = []
    # One job at a time gathers GPUs, so two can never hold half of each other's.
    with ExitStack() as turn:
        has_turn = False
        for attempt in itertools.count():
            has_turn = has_turn or _take(queue, turn, POLL_SECONDS)
            for index, lock in locks.items():
                if has_turn and index not in claimed and _take(lock, held):
                    claimed.append(index)
                if len(claimed) == count:
                    return claimed
            if not wait:
                log.warning("Other hgsi jobs hold the GPUs, and a pipe cannot wait. Using the CPU.")
                break
            if attempt == 0:
                log.warning("Waiting for a GPU that another hgsi job holds. --gpus 0 uses the CPU.")
            time.sleep(POLL_SECONDS)
    return []


def _take(lock: Path, stack: ExitStack, seconds: float = 0) -> bool:
    try:
        stack.enter_context(FileLock(lock, timeout=seconds))
    except Timeout:
        return False
    return True


@contextmanager
def one_device(
    gpus: int = 1, threads: int | None = None, training: bool = False
) -> Iterator[torch.device]:
    """A working GPU of our own if there is any and `gpus` allows, and else the CPU."""
    prepare_cpu(threads)
    broken: list[int] = []
    while True:
        # The job that holds the GPU may be at the other end of our pipe, and waiting for us.
        with claim_gpus(min(gpus, 1), training or not in_pipeline(), broken) as claimed:
            if not claimed:
                break
            try:
                device = start_gpu(claimed[0])
            except Exception as error:  # torch raises several kinds, by driver and by card
                reason = str(error).strip().partition("\n")[0]
                log.warning("CUDA cannot use GPU %s: %s", visible_gpus()[claimed[0]], reason)
                broken += claimed
                continue
            yield device
            return
    if broken:
        if training and _gpus_were_allotted():
            raise HgsiError(
                "this job was allotted a GPU to train on, and CUDA cannot use it. Install a "
                "PyTorch built for this driver and card, or set gpus to 0 to train on the CPU."
            )
        log.warning("Using the CPU.")
    yield CPU


def named_device(name: str | torch.device) -> torch.device:
    """The CPU, or a CUDA card that works."""
    kind, _, number = str(name).partition(":")
    if kind not in ("cpu", "cuda") or not (number or "0").isdecimal():
        raise HgsiError(f'hgsi runs on "cpu", "cuda" or "cuda:N", and not on "{name}"')
    if kind == "cuda" and int(number or 0) >= torch.cuda.device_count():
        raise HgsiError(f'PyTorch finds no GPU "{name}". Use device="cpu".')
    device = torch.device(name)
    if kind == "cuda":
        try:
            _run_kernel(device)
        except Exception as error:
            raise HgsiError(f'CUDA cannot use "{name}": {error}. Use device="cpu".') from error
    return device


def start_gpu(index: int) -> torch.device:
    device = torch.device("cuda", index)
    torch.cuda.set_device(device)
    _run_kernel(device)
    return device


def _run_kernel(device: torch.device) -> None:
    """torch also counts cards that it has no driver or no code for, and then this raises."""
    torch.ones(2, device=device).sum().item()


def _gpus_were_allotted() -> bool:
    """By SLURM, or by the workflow under `--resources gpu=N`."""
    names = ("SLURM_JOB_GPUS", "SLURM_STEP_GPUS", "HGSI_GPUS_ALLOTTED")
    return any(os.environ.get(name) for name in names)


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
