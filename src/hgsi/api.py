"""The Python interface: load a model, give it a sequence, get an array."""

from pathlib import Path

import numpy as np
import torch

from hgsi.errors import HgsiError
from hgsi.genome.alphabet import encode, foreign_letter
from hgsi.genome.reference import Reference, Spool
from hgsi.genome.regions import Region
from hgsi.inference.predictor import Predictor, Scores, Span
from hgsi.inference.scan import scan
from hgsi.models.loading import load_models


class SpliceModel:
    """One model or an ensemble. `channels` names the columns of its predictions."""

    def __init__(self, predictor: Predictor) -> None:
        self._predictor = predictor
        self.channels = predictor.channels

    def predict(self, sequence: str | bytes, strand: str = "+") -> Scores:
        """Probabilities of shape [len(sequence), len(channels)], row i being base i's."""
        letters = sequence if isinstance(sequence, bytes) else str(sequence).encode()
        if letter := foreign_letter(letters):
            raise HgsiError(f"the sequence holds {letter!r}, which is not a nucleotide")
        strands = ("+", "-") if self._predictor.task == "site" else ("+",)
        if strand not in strands:
            raise HgsiError(f"the strand must be {' or '.join(strands)} for this model")
        bases = encode(letters)
        if self._predictor.task == "junction":
            (probabilities,) = self._predictor.probabilities([Span(bases, 0, len(bases))])
            return probabilities
        probabilities = np.zeros((len(bases), len(self.channels)), np.float32)
        with Reference(Spool([("", bases)])) as reference:
            for chunk in scan(self._predictor, [(reference, Region(""))], strand):
                probabilities[chunk.start : chunk.end] = chunk.strands[strand]
        return probabilities


def load(*models: str | Path, device: str = "cpu") -> SpliceModel:
    """Open model files as an ensemble, or with none named, the human model in the package."""
    return SpliceModel(Predictor(load_models(models), torch.device(device)))
