"""The device that a Python program asks for."""

import torch

from hgsi.errors import HgsiError


def named_device(name: str | torch.device) -> torch.device:
    """The CPU, or a CUDA card that exists."""
    kind, _, number = str(name).partition(":")
    if kind not in ("cpu", "cuda") or not (number or "0").isdecimal():
        raise HgsiError(f'hgsi runs on "cpu", "cuda" or "cuda:N", and not on "{name}"')
    if kind == "cuda" and int(number or 0) >= torch.cuda.device_count():
        raise HgsiError(f'PyTorch finds no GPU "{name}". Use device="cpu".')
    return torch.device(name)
