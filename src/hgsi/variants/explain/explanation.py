"""Why the model says what it does of one variant or site, by in-silico mutagenesis."""

import re
from dataclasses import dataclass

import numpy as np
import polars as pl

from hgsi.dataset.example import CHANNELS
from hgsi.errors import HgsiError
from hgsi.genome.alphabet import LETTERS, UNKNOWN, Bases, encode
from hgsi.genome.gene import Gene, Genes
from hgsi.variants.alleles import Allele, Normaliser, Reason
from hgsi.variants.engines.edits import Edit, Stretch, Tracks
from hgsi.variants.scorer import Scorer
from hgsi.variants.scores import Alignment, Event, compare

SUBJECT = re.compile(r"(.+)[:-](\d[\d,]*)(?:[:-]([A-Za-z]+)[:>-]([A-Za-z]+))?")


@dataclass
class Finding:
    """The site that matters most in one gene: the largest change, or the site asked about."""

    gene: Gene
    alignment: Alignment
    tracks: Tracks
    channel: int
    event: Event
    haplotype: str  # on which the site is stronger: REF or ALT

    @property
    def is_variant(self) -> bool:
        return self.alignment.allele.ref != self.alignment.allele.alt

    @property
    def site(self) -> str:
        return f"{CHANNELS['site'][self.channel]} at {self.event.position + 1:,}"


@dataclass
class Explanation:
    subject: str
    finding: Finding
    mutagenesis: pl.DataFrame
    """A row for each base near the site, read 5' to 3': the site's probability if it were A, C, G
    or T, and the mean that a change of it takes away."""

    @property
    def summary(self) -> str:
        finding, event = self.finding, self.finding.event
        if finding.is_variant:
            change = "gain" if finding.haplotype == "ALT" else "loss"
            numbers = f"{change} {event.delta:.2f} (REF {event.ref:.2f}, ALT {event.alt:.2f})"
        else:
            numbers = f"probability {event.ref:.2f}"
        return f"{self.subject} in {finding.gene.symbol}: {finding.site}, {numbers}"


def explain_subject(
    subject: str, scorer: Scorer, genes: Genes, symbol: str | None, flank: int
) -> Explanation:
    allele = _parse(subject, scorer)
    touched = genes.touching(allele)
    chosen = [gene for gene in touched if symbol in (None, gene.symbol)]
    if not chosen:
        names = ", ".join(gene.symbol for gene in touched)
        raise HgsiError(f"{subject} is in " + (f"{names}, not {symbol}" if names else "no gene"))
    findings = [_find(scorer, gene, allele) for gene in chosen]
    finding = max(findings, key=lambda each: each.event.delta)
    bases, site = _haplotype(scorer, finding, flank)
    return Explanation(subject, finding, _mutate(scorer, bases, site, finding.channel, flank))


def _parse(subject: str, scorer: Scorer) -> Allele:
    """A site is an allele that changes nothing."""
    if not (match := SUBJECT.fullmatch(subject)):
        raise HgsiError(f"expected CONTIG:POS or CONTIG:POS:REF:ALT, not {subject}")
    contig = scorer.reference.names.require(match[1], "the genome")
    start, ref = int(match[2].replace(",", "")) - 1, (match[3] or "N").encode()
    normaliser = Normaliser(scorer.reference)
    allele: Allele | Reason | None = normaliser.check(contig, start, ref)
    if allele is None and match[4]:
        allele = normaliser.normalise(contig, start, ref, match[4].encode())
    if isinstance(allele, Reason):
        raise HgsiError(f"{subject} cannot be scored: {allele}")
    base = scorer.reference.fetch(contig, start, start + 1).tobytes()
    return allele or Allele(contig, start, base, base)


def _find(scorer: Scorer, gene: Gene, allele: Allele) -> Finding:
    (raw,) = scorer.engine([scorer.stretch(gene, [allele])])
    alignment, tracks = scorer.align(gene, allele, raw)
    if allele.ref == allele.alt:
        here = tracks.ref[alignment.margin]
        highest = float(here.max())
        event = Event(highest, allele.start, highest, highest, alignment.margin)
        return Finding(gene, alignment, tracks, int(here.argmax()), event, "REF")
    events = compare(gene, alignment, tracks, mask=False).events
    largest = int(np.argmax([event.delta for event in events]))
    channel, lost = divmod(largest, 2)
    return Finding(gene, alignment, tracks, channel, events[largest], "REF" if lost else "ALT")


def _haplotype(scorer: Scorer, finding: Finding, flank: int) -> tuple[Bases, int]:
    """The bases that the model read when it saw the site, and the site's place in them."""
    allele = finding.alignment.allele
    bases, (edit,) = scorer.stretch(finding.gene, [allele], spare=2 * flank + scorer.period)
    length = 2 * edit.margin + len(allele.alt if finding.haplotype == "ALT" else allele.ref)
    turned = (finding.alignment.step == 1) != (finding.gene.strand == "+")
    site = edit.start - edit.margin + range(length)[:: -1 if turned else 1][finding.event.row]
    if finding.haplotype == "REF":
        return bases, site
    # Beyond an indel, the model's grid has moved with the bases.
    first = allele.growth % scorer.period if site >= edit.start + len(edit.bases) else 0
    return edit.apply(bases, first), site - first


def _mutate(scorer: Scorer, bases: Bases, site: int, channel: int, flank: int) -> pl.DataFrame:
    places = range(site - flank, site + flank + 1)
    edits = [
        Edit(place, place + 1, encode(letter), flank)
        for place in places
        for letter in "ACGT".replace(LETTERS[bases[place]], "")
    ]
    # Stretches of a few edits give every thread some to do.
    stretches = [Stretch(bases, edits[at : at + 96]) for at in range(0, len(edits), 96)]
    probabilities = np.empty((len(places), UNKNOWN + 1))
    for edit, tracks in zip(edits, scorer.engine(stretches), strict=True):
        row, at = edit.start - places.start, flank + site - edit.start
        probabilities[row, edit.bases[0]] = tracks.alt[at, channel]
        probabilities[row, bases[edit.start]] = tracks.ref[at, channel]
    near = bases[places]
    drops = probabilities[range(len(places)), near][:, None] - probabilities[:, :UNKNOWN]
    return pl.DataFrame(
        {
            "offset": np.arange(-flank, flank + 1),
            "base": [LETTERS[base] for base in near],
            **{letter: probabilities[:, LETTERS.index(letter)].round(4) for letter in "ACGT"},
            "importance": (drops.sum(axis=1) / np.where(near == UNKNOWN, 4, 3)).round(4),
        }
    )
