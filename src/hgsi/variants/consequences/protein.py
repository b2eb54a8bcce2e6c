"""Translating a changed mRNA: the effect on the protein, its HGVS name, and decay."""

from collections.abc import Sequence
from enum import StrEnum, auto
from typing import NamedTuple

from hgsi.variants.alleles import shared_length
from hgsi.variants.consequences.hgvs import name_indel, replacement, shift_three_prime
from hgsi.variants.consequences.mrna import Difference, apply
from hgsi.variants.consequences.mutant import Change
from hgsi.variants.consequences.premrna import Interval, PreMrna
from hgsi.variants.consequences.translation import STOP, three_letters, translate

DECAY_DISTANCE = 50  # a stop further than this before the last junction sets off decay


class Effect(StrEnum):
    """What a change does to the transcript's product."""

    START_LOST = auto()
    STOP_GAINED = auto()
    STOP_LOST = auto()
    FRAMESHIFT = auto()
    INFRAME_DELETION = auto()
    INFRAME_INSERTION = auto()
    MISSENSE = auto()
    SYNONYMOUS = auto()
    CODING = auto()  # in a CDS that cannot be translated
    EXONIC = auto()  # in a coding transcript whose CDS the annotation does not give
    FIVE_PRIME_UTR = "5_prime_utr"
    THREE_PRIME_UTR = "3_prime_utr"
    NON_CODING = auto()
    INTRONIC = auto()
    UPSTREAM = auto()
    DOWNSTREAM = auto()


class Product(NamedTuple):
    """None stands for what does not apply, or cannot be known."""

    effect: Effect
    frameshift: bool | None = None
    name: str | None = None
    decay: bool | None = None
    stop: int | None = None  # the offset of its stop codon in the changed mRNA


def find_product(premrna: PreMrna, differences: Sequence[Difference], last_exon: int) -> Product:
    """The product of an mRNA with one difference or more, whose last exon has the given length."""
    if premrna.cds is None:
        if not premrna.transcript.coding:
            return Product(Effect.NON_CODING)
        return Product(Effect.EXONIC, sum(each.growth for each in differences) % 3 != 0)
    start, end = premrna.cds
    leading = [each for each in differences if each.end <= start]
    coding = [each for each in differences if start < each.end and each.start < end]
    untranslated = Effect.FIVE_PRIME_UTR if leading else Effect.THREE_PRIME_UTR
    growth = sum(each.growth for each in coding)
    frameshift = growth % 3 != 0 if coding else None
    if premrna.protein is None:
        return Product(Effect.CODING if coding else untranslated, frameshift)

    mrna = apply(premrna.mrna, differences)
    new_start = start + sum(each.growth for each in leading)
    lost_start = coding and coding[0].start < start and coding[0].growth
    if lost_start or mrna[new_start : new_start + 3] != premrna.mrna[start : start + 3]:
        return Product(Effect.START_LOST, name="p.(Met1?)")
    protein = _translate_changes(premrna, mrna[new_start:], coding)
    stop = new_start + 3 * (len(protein) - 1) if protein.endswith(STOP) else None
    decay = stop is not None and len(mrna) - last_exon - (stop + 3) > DECAY_DISTANCE
    if premrna.offsets[-2] - end > DECAY_DISTANCE and stop == new_start + end - 3 - start + growth:
        decay = False  # the normal transcript breaks the rule at this same stop, and lives
    if not coding:
        # A new stretch of the leader could hold a start codon of its own.
        return Product(untranslated, None, "p.?" if leading else "p.(=)", decay, stop)
    if protein == premrna.protein:
        name = _name_silent(protein, (coding[0].start - start, coding[-1].end - start))
        return Product(Effect.SYNONYMOUS, False, name, decay, stop)
    if coding[-1].end > end and coding[-1].growth:
        # The stop codon is gone, so there is no old frame to come back to.
        effect, frameshift = Effect.STOP_LOST, None
        _, name = _compare(premrna.protein, protein, None)
    else:
        effect, name = _compare(premrna.protein, protein, growth)
    return Product(effect, frameshift, f"p.({name})" if name else "p.?", decay, stop)


def _translate_changes(premrna: PreMrna, bases: str, coding: Sequence[Difference]) -> str:
    """`bases` run from the start codon on. Only the codons that differ are translated again."""
    assert premrna.cds and premrna.protein
    (start, _), old, contig = premrna.cds, premrna.protein, premrna.gene.contig
    if not coding:
        return old
    first = max(coding[0].start - start, 0) // 3
    after = (coding[-1].end - start + 2) // 3  # the first codon beyond them all
    growth = sum(each.growth for each in coding)
    if growth % 3 or after >= len(old):
        return old[:first] + translate(bases[3 * first :], contig)
    changed = translate(bases[3 * first : 3 * after + growth], contig)
    return old[:first] + changed + ("" if changed.endswith(STOP) else old[after:])


def _name_silent(protein: str, changed: Interval) -> str:
    first, last = changed[0] // 3, (changed[1] - 1) // 3
    return f"p.({three_letters(protein[first])}{first + 1}=)" if first == last else "p.(=)"


def _compare(old: str, new: str, growth: int | None) -> tuple[Effect, str]:
    """`growth` is in coding bases, and None if the old reading frame's end is gone."""

    def label(index: int) -> str:
        return f"{three_letters(old[index])}{index + 1}"

    first = shared_length(old, new)
    residue, has_stop = three_letters(new[first : first + 1]), new.endswith(STOP)
    if not residue:
        return Effect.STOP_LOST, ""
    if old[first] == STOP:
        added = len(new) - len(old) if has_stop else "?"
        return Effect.STOP_LOST, f"{label(first)}{residue}extTer{added}"
    if growth is None or growth % 3:
        tail = "" if new[first] == STOP else f"fsTer{len(new) - first if has_stop else '?'}"
        return Effect.FRAMESHIFT, f"{label(first)}{residue}{tail}"

    expected = len(old) + growth // 3
    if len(new) > expected or not has_stop:
        return Effect.STOP_LOST, ""
    if len(new) < expected:
        if new[first] == STOP:
            return Effect.STOP_GAINED, f"{label(first)}Ter"
        is_inserted = 3 * (len(new) - first) <= growth
        end = first if is_inserted else first + 1
        return Effect.STOP_GAINED, replacement(first, end, three_letters(new[first:]), label)
    change = shift_three_prime(old, Change(0, len(old), new))
    if change.end - change.start == len(change.alt) == 1:
        return Effect.MISSENSE, f"{label(first)}{residue}"
    name = name_indel(old, change, label, three_letters(change.alt))
    if not growth:
        return Effect.MISSENSE, name
    return Effect.INFRAME_INSERTION if growth > 0 else Effect.INFRAME_DELETION, name
