"""How a mutant's mRNA differs from the normal one."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hgsi.variants.consequences.mutant import Mutant, Piece
from hgsi.variants.consequences.premrna import Interval, PreMrna


class Difference(NamedTuple):
    """`pieces` stand in place of the normal mRNA's bases from offset `start` to `end`."""

    start: int
    end: int
    pieces: list[Piece]

    @property
    def alt(self) -> str:
        return "".join(piece.bases for piece in self.pieces)

    @property
    def growth(self) -> int:
        return len(self.alt) - (self.end - self.start)


def find_differences(mutant: Mutant, exons: Sequence[Interval]) -> list[Difference]:
    """From 5' to 3', if the mutant is spliced into these exons."""
    differences = []
    reached, foreign = 0, list[Piece]()
    for part in _parts(mutant, exons):
        if isinstance(part, Piece):
            foreign.append(part)
            continue
        if foreign or part.start > reached:
            differences.append(Difference(reached, part.start, foreign))
        reached, foreign = part.stop, []
    if foreign or reached < mutant.premrna.offsets[-1]:
        differences.append(Difference(reached, mutant.premrna.offsets[-1], foreign))
    return differences


def apply(mrna: str, differences: Sequence[Difference]) -> str:
    for difference in reversed(differences):
        mrna = mrna[: difference.start] + difference.alt + mrna[difference.end :]
    return mrna


def _parts(mutant: Mutant, exons: Sequence[Interval]) -> Iterator[range | Piece]:
    """The mutant's mRNA, as ranges of the normal one and pieces that are foreign to it."""
    premrna = mutant.premrna
    # Most exons are untouched, and need not be read.
    untouched = {
        moved: range(*premrna.offsets[number : number + 2])
        for number, (moved, (start, end)) in enumerate(
            zip(mutant.exons, premrna.exons, strict=True)
        )
        if all(span.end < start or end < span.start for span in mutant.spans)
    }
    for exon in exons:
        if exon in untouched:
            yield untouched[exon]
        else:
            for piece in mutant.pieces(*exon):
                yield from _split_at_junctions(premrna, piece)


def _split_at_junctions(premrna: PreMrna, piece: Piece) -> Iterator[range | Piece]:
    if piece.origin is None:
        yield piece
        return
    first, last = piece.origin
    start = first
    for end in [*(premrna.junctions[index] for index in premrna.junctions_in(first, last)), last]:
        if exonic := range(premrna.offset(start), premrna.offset(end)):
            yield exonic
        elif start < end:
            yield Piece(piece.bases[start - first : end - first], (start, end))
        start = end
