"""Making a lesson: choosing its sequence from the training part, and labelling that."""

import hashlib
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from tqdm import tqdm

from hgsi.dataset.example import Example, Piece, opposite_strand
from hgsi.dataset.shards import Dataset
from hgsi.dataset.splits import Numbers, Split
from hgsi.distillation.lessons import KINDS, Codes, Lesson, to_codes
from hgsi.distillation.mutation import Consensus, mutated_copy
from hgsi.errors import HgsiError
from hgsi.genome.alphabet import Bases, padded_slice
from hgsi.genome.contigs import plain_name
from hgsi.inference.predictor import Predictor, Span
from hgsi.models.model import Model
from hgsi.provenance import versions

FLANK = 1500  # kept on each side of a gene
PIECE = 20_000  # of the opposite strand
# Sequence without sites soon teaches nothing more, so a sample of it will do.
SAMPLED_SHARE = 0.15  # of the training genes' bases
STRETCH = 96_000  # bases that one teacher labels in one pass


def make_lesson(
    dataset: Dataset,
    split: Split,
    teachers: Sequence[Model],
    kind: str,
    *,
    copy: int = 1,
    part: tuple[int, int] = (1, 1),
    between: Dataset | None = None,
    seed: int,
    device: torch.device,
) -> Lesson:
    if {dataset.task, *(teacher.task for teacher in teachers)} != {"site"}:
        raise HgsiError("lessons need a site dataset, and teachers that are site models")
    rng = np.random.default_rng([seed, KINDS.index(kind), copy, *part])
    number, parts = part
    genes = split.train[number - 1 :: parts]
    sampled = SAMPLED_SHARE * dataset.records["length"][genes].to_numpy().sum()
    if kind == "genes":
        pieces = [_trimmed(example) for example in dataset.examples(genes)]
    elif kind == "opposite":
        pieces = _sample(list(_opposite_pieces(dataset, genes)), sampled, rng)
    elif kind == "mutated":
        consensus = Consensus.of(dataset.examples(split.train))
        pieces = [mutated_copy(dataset.examples(rng.permutation(genes)), consensus, rng)]
    elif between is None:
        raise HgsiError("a lesson between genes needs --between, from `hgsi genes --between`")
    else:
        allowed = _clear_of_held_out(between, dataset, split)[number - 1 :: parts]
        pieces = _sample([_trimmed(each) for each in between.examples(allowed)], sampled, rng)

    bases, labels = Piece.joined(pieces)
    codes = _label(bases, teachers, rng, device)
    digest = hashlib.sha256()
    for array in (bases, labels, codes):
        digest.update(array.reshape(-1).data)
    about = {
        "sha256": digest.hexdigest(),
        "dataset": dataset.sha256,
        "split": split.sha256,
        "teachers": {teacher.sha256: teacher.provenance.get("checkpoint") for teacher in teachers},
        "versions": versions(),
    }
    return Lesson(kind, bases, labels, codes, about)


def _trimmed(example: Example) -> Piece:
    cut = max(example.flank - FLANK, 0)
    return Piece(example.bases, example.labels).cut(cut, len(example.bases) - cut)


def _opposite_pieces(dataset: Dataset, genes: Numbers) -> Iterator[Piece]:
    for example in dataset.examples(genes):
        gene = _trimmed(example)
        for start in range(0, len(gene.bases), PIECE):
            yield opposite_strand(gene.cut(start, start + PIECE))


def _clear_of_held_out(between: Dataset, dataset: Dataset, split: Split) -> Numbers:
    """The records on chromosomes that have training genes, and none that is held out."""
    chroms = np.array([plain_name(name) for name in dataset.records["chrom"]])
    allowed = set(chroms[split.train]) - {*chroms[split.valid], *chroms[split.test]}
    return np.flatnonzero([plain_name(name) in allowed for name in between.records["chrom"]])


def _sample(pieces: list[Piece], bases: float, rng: np.random.Generator) -> list[Piece]:
    """Random pieces, until they hold that many bases."""
    shuffled = [pieces[index] for index in rng.permutation(len(pieces))]
    totals = np.cumsum([len(piece.bases) for piece in shuffled])
    return shuffled[: np.searchsorted(totals, bases) + 1]


def _label(
    bases: Bases, teachers: Sequence[Model], rng: np.random.Generator, device: torch.device
) -> Codes:
    """One teacher is drawn for each stretch: the student learns their mean at one's cost."""
    codes = np.zeros((len(bases), 2), np.uint8)
    starts = np.arange(0, len(bases), STRETCH)
    drawn = rng.integers(len(teachers), size=len(starts))
    with tqdm(total=len(bases), unit="b", unit_scale=True, disable=None, leave=False) as progress:
        for number in np.unique(drawn).tolist():
            teacher = Predictor([teachers[number]], device, STRETCH)
            own = starts[drawn == number].tolist()
            spans = (_stretch(bases, start, teacher.context) for start in own)
            for start, (logits,) in zip(own, teacher.logits(spans), strict=True):
                codes[start : start + STRETCH] = to_codes(logits)
                progress.update(len(logits))
    return codes


def _stretch(bases: Bases, start: int, context: int) -> Span:
    size = min(STRETCH, len(bases) - start)
    piece = padded_slice(bases, start - context, start + size + context)
    return Span(piece, context, context + size)
