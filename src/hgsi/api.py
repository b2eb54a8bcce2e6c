"""The Python interface: `load` for sequences, and `score` or a `Scorer` for variants."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from hgsi.errors import HgsiError
from hgsi.genome.alphabet import encode, foreign_letter
from hgsi.genome.reference import Reference, Spool
from hgsi.genome.regions import Region
from hgsi.hardware import named_device
from hgsi.inference.predictor import Predictor, Scores, Span
from hgsi.inference.scan import scan
from hgsi.models.loading import load_models
from hgsi.variants.reading.inputs import Variants
from hgsi.variants.scorer import Models, Scorer

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["Scorer", "SpliceModel", "load", "score"]


class SpliceModel:
    """One model or an ensemble. `channels` names the columns of its predictions."""

    def __init__(self, predictor: Predictor) -> None:
        self._predictor = predictor
        self.channels = predictor.channels

    def predict(self, sequence: str | bytes, strand: str = "+") -> Scores:
        """Probabilities of shape [len(sequence), len(channels)], row i being base i's.

        Args:
            sequence: DNA or RNA, in either case.
            strand: "-" finds the sites of the reverse complement, in the sequence's own order.
        """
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
    """Open model files as an ensemble, or with none named, the human model in the package.

    Args:
        models: each as `--model` takes it.
        device: "cpu", or a GPU such as "cuda".
    """
    return SpliceModel(Predictor(load_models(models), named_device(device)))


def score(
    variants: Variants,
    genome: str | Path,
    annotation: str | Path,
    *,
    model: Models = (),
    distance: int = 50,
    mask: bool = False,
    transcripts: str | Path | Iterable[str] = (),
    events: bool = True,
    device: str = "cpu",
) -> "pd.DataFrame":
    """The table of `hgsi variants`: a row for each allele and gene, or for an allele's reason.

    This reads the annotation and the model each time. For many calls, keep a `Scorer`.

    Args:
        variants: a VCF, BCF or list file; one name, such as "CFTR:c.2657+5G>A"; names or
            (CHROM, POS, REF, ALT) tuples; or a DataFrame with those columns or one of names.
        genome: a FASTA file.
        annotation: as `-A` takes it.
        model: as `--model` takes it, or a list for an ensemble. By default, the shipped model.
        distance: bases beyond each end of an allele in which to find the delta scores.
        mask: whether to ignore gains at the chosen transcript's sites, and losses elsewhere.
        transcripts: the ids of transcripts to choose for their genes, or a file of them.
        events: False leaves out events and evidence codes, and saves their time.
        device: "cpu", or a GPU such as "cuda".
    """
    with Scorer(
        genome,
        annotation,
        model=model,
        distance=distance,
        mask=mask,
        transcripts=transcripts,
        events=events,
        device=device,
    ) as scorer:
        return scorer.score(variants)
