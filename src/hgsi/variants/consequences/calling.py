"""Reading from the tracks how a mutant is spliced.

An event needs a trigger: an annotated site that weakens, or another site that strengthens. Every
event that a trigger allows gets a support, and they are ranked by it.
"""

from bisect import bisect_right
from collections.abc import Iterator
from math import sqrt
from typing import NamedTuple

import numpy as np

from hgsi.variants.consequences.events import Event, Kind
from hgsi.variants.consequences.mutant import Mutant
from hgsi.variants.tracks import ACCEPTOR, DONOR, Tracks

MOST_EVENTS = 3
TRIGGER = 0.1  # the least gain or loss that makes an event
FAINT = 0.005  # a site that is less probable than this in ALT is no candidate
SURE = 0.5  # a gain that marks an exon inside an insertion
CERTAIN = 10.0  # a support above any that sites can give
MOST_CANDIDATES = 30  # of each kind of site
SHORTEST_EXON, SHORTEST_INTRON = 3, 30
PSEUDOEXON_SIZES = range(20, 601)
LONGEST_EXTENSION = 1000
# These were chosen on RNA outcomes of the training chromosomes: see scripts/measure_events.py.
GAIN_WEIGHT = 1.5  # of a cryptic site's gain, beside its probability
SKIPPING_SUPPORT, RETENTION_SUPPORT = 0.2, 0.1  # when one end is wholly lost
OTHER_END_WEIGHT = 0.35
HALVING_GROWTH, HALVING_INTRON = 300, 1000  # the sizes that halve an event's support
UNVOUCHED, VOUCHING_WEIGHT, STANDING_WEIGHT = 0.25, 3, 0.1  # for pseudoexons


class Candidate(NamedTuple):
    """A site that the transcript does not use."""

    place: int  # in the mutant
    probability: float
    gain: float


def call_events(mutant: Mutant, tracks: Tracks) -> list[Event]:
    """Up to three events, the likeliest first. None if splicing seems unchanged."""
    caller = _Caller(mutant, tracks)
    events = [*caller.deletions(), *caller.slips(), *caller.skips_and_retentions()]
    events += [*caller.cryptic_sites(), *caller.pseudoexons(), *caller.inserted_exons()]
    events.sort(key=lambda event: -round(event.support, 3))
    return events[:MOST_EVENTS]


class _Caller:
    """Junction 2k is the donor of exon k, and junction 2k + 1 the acceptor of exon k + 1."""

    def __init__(self, mutant: Mutant, tracks: Tracks) -> None:
        self._mutant, self._tracks, self._exons = mutant, tracks, mutant.exons
        self._first = mutant.spans[0].start - tracks.margin  # the place of the tracks' first row
        self._junctions = [edge for exon in mutant.exons for edge in exon][1:-1]
        premrna = mutant.premrna
        self._seen = premrna.junctions_in(self._first + 1, self._first + len(tracks.ref) - 1)
        self._losses = {junction: self._loss(junction) for junction in self._seen}
        self._acceptors, self._donors = self._candidates(ACCEPTOR), self._candidates(DONOR)

    def deletions(self) -> Iterator[Event]:
        """Inner exons that are gone from the genome."""
        gone = [number for number, (start, end) in enumerate(self._exons) if start == end]
        if gone and gone[0] > 0 and gone[-1] < len(self._exons) - 1:
            yield Event(Kind.EXON_SKIPPING, self._mutant, self._exons, gone[0] + 1, support=CERTAIN)

    def slips(self) -> Iterator[Event]:
        """Sites that survive an indel, but a few bases from where they were."""
        for junction in self._mutant.slipped:
            is_donor = junction % 2 == 0
            kind = Kind.CRYPTIC_DONOR if is_donor else Kind.CRYPTIC_ACCEPTOR
            place = self._junctions[junction] - is_donor
            support = (1 + GAIN_WEIGHT) * (1 - self._losses[junction])
            yield Event(kind, self._mutant, self._exons, (junction + 1) // 2 + 1, place, support)

    def skips_and_retentions(self) -> Iterator[Event]:
        """A lost site takes with it the other end of its exon, or the other end of its intron."""
        exons = self._exons
        lost = [junction for junction, loss in self._losses.items() if loss >= TRIGGER]
        for exon in sorted({(junction + 1) // 2 for junction in lost}):
            if 0 < exon < len(exons) - 1:
                support = self._support_of_pair(2 * exon - 1, SKIPPING_SUPPORT)
                rest = [*exons[:exon], *exons[exon + 1 :]]
                yield Event(Kind.EXON_SKIPPING, self._mutant, rest, exon + 1, support=support)
        for exon in sorted({junction // 2 for junction in lost}):
            support = self._support_of_pair(2 * exon, RETENTION_SUPPORT)
            support /= 1 + (exons[exon + 1][0] - exons[exon][1]) / HALVING_INTRON
            joined = [*exons[:exon], (exons[exon][0], exons[exon + 1][1]), *exons[exon + 2 :]]
            yield Event(Kind.INTRON_RETENTION, self._mutant, joined, exon + 1, support=support)

    def cryptic_sites(self) -> Iterator[Event]:
        starts, ends = zip(*self._exons, strict=True)
        for site in self._donors:
            exon, end = bisect_right(starts, site.place) - 1, site.place + 1
            if 0 <= exon < len(starts) - 1 and end <= starts[exon + 1] - SHORTEST_INTRON:
                yield from self._cryptic(Kind.CRYPTIC_DONOR, site, exon, starts[exon], end)
        for site in self._acceptors:
            exon = bisect_right(ends, site.place)
            if 0 < exon < len(ends) and site.place >= ends[exon - 1] + SHORTEST_INTRON:
                yield from self._cryptic(Kind.CRYPTIC_ACCEPTOR, site, exon, site.place, ends[exon])

    def pseudoexons(self) -> Iterator[Event]:
        """An acceptor and then a donor, both well inside one intron."""
        for acceptor in self._acceptors:
            junction = bisect_right(self._junctions, acceptor.place) - 1
            if junction % 2 or acceptor.place - self._junctions[junction] < SHORTEST_INTRON:
                continue
            for donor in self._donors:
                start, end = acceptor.place, donor.place + 1
                made, other = sorted([acceptor, donor], key=lambda site: -site.gain)
                fits = end <= self._junctions[junction + 1] - SHORTEST_INTRON
                if fits and end - start in PSEUDOEXON_SIZES and made.gain >= TRIGGER:
                    exon = junction // 2 + 1
                    exons = [*self._exons[:exon], (start, end), *self._exons[exon:]]
                    support = _support_of_exon(made, other)
                    yield Event(Kind.PSEUDOEXON, self._mutant, exons, exon, made.place, support)

    def inserted_exons(self) -> Iterator[Event]:
        """A duplication can bring several exons at once, or one too long for a pseudoexon."""
        span = self._mutant.spans[0]
        inside = range(span.start, span.start + len(span.alt))
        starts, ends = (
            sorted(site.place for site in sites if site.place in inside and site.gain >= SURE)
            for sites in (self._acceptors, self._donors)
        )
        if not starts or len(starts) != len(ends):
            return
        new = [(start, end + 1) for start, end in zip(starts, ends, strict=True)]
        exons = sorted([*self._exons, *new])
        edges = [edge for exon in exons for edge in exon]
        is_plain = len(new) == 1 and new[0][1] - new[0][0] in PSEUDOEXON_SIZES
        if edges == sorted(edges) and not is_plain and (before := exons.index(new[0])):
            yield Event(Kind.PSEUDOEXON, self._mutant, exons, before, starts[0], CERTAIN)

    def _cryptic(
        self, kind: Kind, site: Candidate, exon: int, start: int, end: int
    ) -> Iterator[Event]:
        old_start, old_end = self._exons[exon]
        loss = self._losses.get(2 * exon - (kind is Kind.CRYPTIC_ACCEPTOR), 0)
        growth = (end - start) - (old_end - old_start)
        fits = old_start < old_end and end - start >= SHORTEST_EXON and growth <= LONGEST_EXTENSION
        if fits and max(loss, site.gain) >= TRIGGER:
            # A site that was always there counts only as far as its rival is lost.
            support = site.probability * sqrt(loss) + GAIN_WEIGHT * site.gain
            support /= 1 + (growth / HALVING_GROWTH) ** 2
            exons = [*self._exons[:exon], (start, end), *self._exons[exon + 1 :]]
            yield Event(kind, self._mutant, exons, exon + 1, site.place, support)

    def _support_of_pair(self, junction: int, base: float) -> float:
        """For the loss of a junction together with the next."""
        weaker, stronger = sorted(self._losses.get(junction + step, 0) for step in (0, 1))
        return base * sqrt(stronger) + OTHER_END_WEIGHT * weaker

    def _loss(self, junction: int) -> float:
        """How much of an annotated site is lost, from 0 to 1."""
        premrna, is_donor = self._mutant.premrna, junction % 2 == 0
        was, now = premrna.junctions[junction], self._junctions[junction]
        exon_start, exon_end = self._exons[(junction + 1) // 2]
        if exon_start == exon_end or now == self._junctions[junction ^ 1]:
            return 0.0  # the exon or the intron is deleted, so there is nothing to splice
        channel = DONOR if is_donor else ACCEPTOR
        ref = float(self._tracks.ref[was - is_donor - self._first, channel])
        alt = float(self._tracks.alt[now - is_donor - self._first, channel])
        side = 0 if is_donor else -2
        motif = self._mutant.read(now + side, now + side + 2)
        if motif != premrna.read(was + side, was + side + 2) and alt < TRIGGER:
            return 1.0  # GT or AG is broken, even if the model hardly saw the site
        return max(ref - alt, 0.0)

    def _candidates(self, channel: int) -> list[Candidate]:
        is_donor = channel == DONOR
        alt, before = self._tracks.alt[:, channel].copy(), self._tracks.before[:, channel].copy()
        partners = self._tracks.pairing.rows[:, channel]
        for junction in self._seen:
            if junction % 2 != is_donor:
                alt[self._junctions[junction] - is_donor - self._first] = 0
                # An annotated site that turns up at another place is a new one there.
                row = self._mutant.premrna.junctions[junction] - is_donor - self._first
                before[partners == row] = 0
        rows = np.flatnonzero(alt >= FAINT)
        rows = rows[np.argsort(before[rows] - 2 * alt[rows], kind="stable")[:MOST_CANDIDATES]]
        return [
            Candidate(self._first + row, float(alt[row]), float(alt[row] - before[row]))
            for row in rows.tolist()
        ]


def _support_of_exon(made: Candidate, other: Candidate) -> float:
    """The other site vouches for the pair by rising too, or less so by being strong."""
    vouching = (other.gain + STANDING_WEIGHT * other.probability) / made.gain
    strength = made.probability + made.gain + other.probability + other.gain
    return strength * min(1, UNVOUCHED + VOUCHING_WEIGHT * vouching)
