"""HGVS names of changes to a transcript's DNA (c. or n.) and RNA (r.)."""

from collections.abc import Callable, Sequence

from hgsi.variants.alleles import shared_length
from hgsi.variants.consequences.mrna import Difference
from hgsi.variants.consequences.mutant import Change, Mutant, Piece, reverse_complement
from hgsi.variants.consequences.premrna import PreMrna

LONGEST_SPELT = 30  # a longer stretch of intron is named by its positions
RNA = str.maketrans("ACGTN", "acgun")

Label = Callable[[int], str]


def dna_name(mutant: Mutant) -> str:
    """Such as c.2657+5G>A, or c.[10A>G;15del] for a haplotype."""
    premrna = mutant.premrna

    def describe(span: Change) -> str:
        def label(index: int) -> str:
            return premrna.label(span.start + index)

        ref = premrna.read(span.start, span.end)
        return _describe(ref, Change(0, len(ref), span.alt), label)

    names = [describe(span) for span in mutant.spans]
    return f"{premrna.numbering}." + (names[0] if len(names) == 1 else f"[{';'.join(names)}]")


def rna_name(premrna: PreMrna, differences: Sequence[Difference]) -> str:
    """Such as r.(2620_2657del). The brackets say that it is a prediction."""
    if not differences:
        return "r.(=)"
    if differences[0].start == 0 and differences[0].end == len(premrna.mrna):
        return "r.0?"
    names = []
    limits = [difference.start for difference in differences[1:]] + [len(premrna.mrna)]
    for difference, limit in zip(differences, limits, strict=True):
        start, end, pieces = difference
        if any(piece.origin and len(piece.bases) > LONGEST_SPELT for piece in pieces):
            parts = ";".join(_name_piece(premrna, piece) for piece in pieces)
            inserted = parts if len(pieces) == 1 else f"[{parts}]"
            names.append(replacement(start, end, inserted, premrna.label_offset))
        else:
            change = Change(start, end, difference.alt)
            names.append(_describe(premrna.mrna[:limit], change, premrna.label_offset))
    name = ";".join(names).translate(RNA)
    return f"r.({name})" if len(names) == 1 else f"r.[({name})]"


def shift_three_prime(sequence: str, change: Change) -> Change:
    """Trim a change, and move an insertion or a deletion as far along `sequence` as it can go."""
    start, end, alt, _ = change
    same = shared_length(sequence[start:end], alt)
    start, alt = start + same, alt[same:]
    same = shared_length(sequence[start:end][::-1], alt[::-1])
    end, alt = end - same, alt[: len(alt) - same]
    if bool(alt) == (start < end):
        return Change(start, end, alt)
    repeat = (alt or sequence[start:end]) + sequence[end:]
    slide = shared_length(repeat, sequence[end:])
    return Change(start + slide, end + slide, repeat[slide : slide + len(alt)])


def name_indel(sequence: str, change: Change, label: Label, spelt: str) -> str:
    """A shifted deletion, duplication, insertion or delins, whose new letters read `spelt`."""
    start, end, alt, _ = change
    if start == end and sequence[:start].endswith(alt):
        return f"{_range(start - len(alt), start, label)}dup"
    return replacement(start, end, spelt, label)


def replacement(start: int, end: int, inserted: str, label: Label) -> str:
    if start == end:
        return f"{_range(start - 1, start + 1, label)}ins{inserted}"
    return f"{_range(start, end, label)}del" + (f"ins{inserted}" if inserted else "")


def _describe(sequence: str, change: Change, label: Label) -> str:
    shifted = shift_three_prime(sequence, change)
    ref, alt = sequence[shifted.start : shifted.end], shifted.alt
    if ref == alt:
        return f"{label(change.start)}="
    if len(ref) == len(alt) == 1:
        return f"{label(shifted.start)}{ref}>{alt}"
    if alt == reverse_complement(ref):
        return f"{_range(shifted.start, shifted.end, label)}inv"
    return name_indel(sequence, shifted, label, alt)


def _name_piece(premrna: PreMrna, piece: Piece) -> str:
    return _range(*piece.origin, premrna.label) if piece.origin else piece.bases


def _range(start: int, end: int, label: Label) -> str:
    return label(start) if end - start == 1 else f"{label(start)}_{label(end - 1)}"
