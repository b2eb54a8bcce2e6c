"""Wide convolutions in the frequency domain, where each frequency needs one matrix product.

Each phase of the dilation is cut into overlapping tiles. A tile's second half becomes the imaginary
part of its first, which takes it modulo z^half - i, and butterflies evaluate that at its roots.
They run along the channels, so that, unlike with a library FFT, nothing is ever transposed.
"""

from copy import deepcopy
from functools import cache

import numpy as np
import torch
from numba import njit
from numpy.typing import NDArray
from torch import Tensor, nn

from hgsi.models.layers import Convolution
from hgsi.models.residual import Activation, Block, centre
from hgsi.models.spliceai import SpliceAI

Floats = NDArray[np.float32]
Twiddles = NDArray[np.complex64]

WIDTH = 32  # channels. Only a constant lets the compiler vectorise the butterflies.
TILES_TO_LOAD = 8  # fetching a layer's spectrum from memory takes as long as this many tiles

kernel = njit(cache=True, nogil=True, fastmath={"contract"}, error_model="numpy", forceinline=True)


class Layer:
    """Normalisation, ReLU and an unpadded convolution, of [rows, positions, channels]."""

    def __init__(self, norm: Activation, convolution: Convolution) -> None:
        assert norm.running_mean is not None and norm.running_var is not None
        assert convolution.bias is not None
        self.reach, self._norm, self._convolution = convolution.reach, norm, convolution
        self._scale = (norm.weight * (norm.running_var + norm.eps).rsqrt()).detach()
        self._shift = (norm.bias - self._scale * norm.running_mean).detach()
        self._bias = convolution.bias.detach().numpy()
        (self._taps,), (self._dilation,) = convolution.kernel_size, convolution.dilation
        self._half = 32 if self._taps < 16 else 64
        self._hop = 2 * self._half - self._taps + 1
        self._twiddles, roots = _factorise(self._half)
        waves = torch.view_as_real(torch.from_numpy(roots[:, None] ** -np.arange(self._taps)))
        real, imaginary = (waves.float() / self._half).unbind(2)
        # Multiplying by a complex matrix is multiplying by a real one of twice the size.
        blocks = torch.stack([real, imaginary, -imaginary, real], dim=1).unflatten(1, (2, 2))
        spectrum = torch.einsum("fabt,oit->faibo", blocks, convolution.weight.detach())
        self._spectrum = spectrum.flatten(3).flatten(1, 2)

    def __call__(self, features: Tensor) -> Tensor:
        rows, positions, _ = features.shape
        outputs = positions - 2 * self.reach
        tiles = rows * self._dilation * -(-outputs // (self._dilation * self._hop))
        if rows * outputs * self._taps < 5 * self._half * (tiles + TILES_TO_LOAD):
            active = self._norm.rectify(torch.addcmul(self._shift, features, self._scale))
            return self._convolution.forward(active, padded=False)
        geometry = self._dilation, self._hop, self._twiddles
        spectra = torch.empty(self._half, tiles, 2 * WIDTH)
        activation = self._scale.numpy(), self._shift.numpy(), np.float32(self._norm.leak)
        _to_spectra(features.contiguous().numpy(), *activation, *geometry, spectra.numpy())
        result = torch.empty(rows, outputs, WIDTH)
        _from_spectra(spectra.bmm(self._spectrum).numpy(), self._bias, *geometry, result.numpy())
        return result


class FourierBlock(nn.Module):
    """Stands in for a residual block in inference on a CPU, wherever it needs no padding."""

    def __init__(self, block: Block) -> None:
        super().__init__()
        self.block = block
        self.first = Layer(block.first_activation, block.first)
        self.second = Layer(block.second_activation, block.second)

    def forward(self, features: Tensor, real: Tensor | None, padded: bool) -> Tensor:
        if padded:
            return self.block.forward(features, real, padded)
        change = self.second(self.first(features))
        return change.add_(centre(features, change.shape[1]))


def accelerated(network: SpliceAI) -> SpliceAI:
    """A copy that gives the same numbers several times faster, if the network is `WIDTH` wide."""
    if network.settings["hidden"] != WIDTH:
        return network
    copy = deepcopy(network)
    blocks = [block for block in copy.network.blocks if isinstance(block, Block)]
    copy.network.blocks = nn.ModuleList(map(FourierBlock, blocks))
    return copy


@cache
def _factorise(degree: int) -> tuple[Twiddles, NDArray[np.complex128]]:
    """Split z^degree - i in halves down to its roots. Returns each step's twiddles, and those."""
    roots, twiddles = np.array([1j]), []
    while len(roots) < degree:
        twiddles.append(np.resize(np.sqrt(roots), degree // 2))
        roots = np.outer(np.sqrt(roots), [1, -1]).ravel()
    return np.array(twiddles, np.complex64), roots


@kernel
def _to_spectra(
    features: Floats,
    scale: Floats,
    shift: Floats,
    leak: np.float32,
    dilation: int,
    hop: int,
    twiddles: Twiddles,
    spectra: Floats,
) -> None:
    (rows, positions, _), (half, tiles, _) = features.shape, spectra.shape
    values = np.empty((half, 2 * WIDTH), np.float32)
    spare = np.empty_like(values)
    for tile in range(tiles):
        row, first = _place(tile, tiles // rows, dilation, hop)
        for step in range(2 * half):
            # What lies beyond the end reaches no output, so any position will do for it.
            source = features[row, min(first + step * dilation, positions - 1)]
            target = _slot(values, step)
            for c in range(WIDTH):
                active = source[c] * scale[c] + shift[c]
                target[c] = leak * active if active < 0 else active
        for stage in range(len(twiddles)):
            _split(values, spare, twiddles[stage])
            values, spare = spare, values
        for frequency in range(half):
            for c in range(2 * WIDTH):
                spectra[frequency, tile, c] = values[frequency, c]


@kernel
def _from_spectra(
    spectra: Floats, bias: Floats, dilation: int, hop: int, twiddles: Twiddles, features: Floats
) -> None:
    (rows, positions, _), (half, tiles, _) = features.shape, spectra.shape
    values = np.empty((half, 2 * WIDTH), np.float32)
    spare = np.empty_like(values)
    for tile in range(tiles):
        for frequency in range(half):
            for c in range(2 * WIDTH):
                values[frequency, c] = spectra[frequency, tile, c]
        for stage in range(len(twiddles) - 1, -1, -1):
            _join(values, spare, twiddles[stage])
            values, spare = spare, values
        row, first = _place(tile, tiles // rows, dilation, hop)
        for step, at in enumerate(range(first, min(first + hop * dilation, positions), dilation)):
            source, target = _slot(values, step), features[row, at]
            for c in range(WIDTH):
                target[c] = source[c] + bias[c]


@kernel
def _place(tile: int, tiles_in_row: int, dilation: int, hop: int) -> tuple[int, int]:
    """A tile's row, and its first position."""
    row, rest = divmod(tile, tiles_in_row)
    return row, rest // dilation * dilation * hop + rest % dilation


@kernel
def _slot(values: Floats, step: int) -> Floats:
    """The first half of a tile fills the real parts, and the second the imaginary ones."""
    half = len(values)
    return values[step, :WIDTH] if step < half else values[step - half, WIDTH:]


@kernel
def _split(source: Floats, target: Floats, twiddles: Twiddles) -> None:
    """One stage of butterflies, in Pease's arrangement: every stage moves data alike."""
    pairs = target.reshape(len(twiddles), 4 * WIDTH)
    for at, twiddle in enumerate(twiddles):
        low, high, pair = source[at], source[at + len(twiddles)], pairs[at]
        for c in range(WIDTH):
            real, imaginary = low[c], low[WIDTH + c]
            turned_real = twiddle.real * high[c] - twiddle.imag * high[WIDTH + c]
            turned_imaginary = twiddle.real * high[WIDTH + c] + twiddle.imag * high[c]
            pair[c] = real + turned_real
            pair[WIDTH + c] = imaginary + turned_imaginary
            pair[2 * WIDTH + c] = real - turned_real
            pair[3 * WIDTH + c] = imaginary - turned_imaginary


@kernel
def _join(source: Floats, target: Floats, twiddles: Twiddles) -> None:
    """Undoes `_split`, but for a factor of two."""
    pairs = source.reshape(len(twiddles), 4 * WIDTH)
    for at, twiddle in enumerate(twiddles):
        low, high, pair = target[at], target[at + len(twiddles)], pairs[at]
        for c in range(WIDTH):
            low[c] = pair[c] + pair[2 * WIDTH + c]
            low[WIDTH + c] = pair[WIDTH + c] + pair[3 * WIDTH + c]
        for c in range(WIDTH):
            real = pair[c] - pair[2 * WIDTH + c]
            imaginary = pair[WIDTH + c] - pair[3 * WIDTH + c]
            high[c] = twiddle.real * real + twiddle.imag * imaginary
            high[WIDTH + c] = twiddle.real * imaginary - twiddle.imag * real
