"""Scores as INFO fields, and the header lines that declare them."""

import re
from typing import NamedTuple
from urllib.parse import quote

from hgsi import __version__
from hgsi.genome.gene import Genes
from hgsi.variants.alleles import Allele, Reason
from hgsi.variants.reading.vcf import ALT, INFO, POS, SAMPLES, Record
from hgsi.variants.scorer import Scorer
from hgsi.variants.scores import EVENTS, Score

FORMAT = "|".join(
    ["ALLELE", "SYMBOL", *(f"{kind}_{event}" for kind in ("DS", "DP") for event in EVENTS)]
)


class Scored(NamedTuple):
    allele: Allele
    scores: list[Score]  # one for each gene


class Result(NamedTuple):
    record: Record
    outcomes: list[Scored | Reason]  # one for each ALT

    @property
    def alts(self) -> list[str]:
        return self.record[ALT].decode(errors="replace").split(",")[: len(self.outcomes)]


def entry(alt: str, start: int, score: Score) -> str:
    """The ten fields, with positions counted from the 0-based `start`."""
    symbol = re.sub(r"[\s%,;=|]", lambda match: quote(match[0]), score.gene.symbol)
    deltas = (f"{event.delta:.2f}" for event in score.events)
    return "|".join([alt, symbol, *deltas, *(str(e.position - start) for e in score.events)])


class Fields:
    """One model's keys. What an earlier run left under them is replaced."""

    def __init__(self, scorer: Scorer, genes: Genes) -> None:
        key = self.key = scorer.conventions.key
        self._keys = [f"{key}{suffix}".encode() for suffix in ("", "_MAX", "_REASON")]
        source = scorer.conventions.source
        self.declaration = _declare(
            key,
            ".",
            "String",
            f"Splicing scores from {source}: delta scores (DS) and positions (DP) of acceptor gain "
            f"(AG), acceptor loss (AL), donor gain (DG) and donor loss (DL). Format: {FORMAT}",
        )
        self.run = (
            f"##hgsi_{key}=version={__version__}; model_sha256={scorer.sha256}; "
            f"annotation_sha256={genes.sha256}; distance={scorer.distance}; mask={scorer.mask:d}"
        ).encode()

    def header(self, lines: list[bytes]) -> list[bytes]:
        stale = re.compile(rb"##INFO=<ID=(%b),|##hgsi_%b=" % (b"|".join(self._keys), self._keys[0]))
        return [
            *(line for line in lines[:-1] if not stale.match(line)),
            self.declaration,
            _declare(f"{self.key}_MAX", "A", "Float", "The highest delta score in any gene"),
            _declare(f"{self.key}_REASON", "A", "String", f"Why not scored: {', '.join(Reason)}"),
            self.run,
            lines[-1],
        ]

    def annotate(self, result: Result) -> Record:
        record, outcomes = result
        info = [record[INFO]] if record[INFO] not in (b".", b"") else []
        if self._keys[0] in record[INFO]:
            info = [item for item in info[0].split(b";") if item.split(b"=")[0] not in self._keys]
        reasons = [each if isinstance(each, Reason) else "." for each in outcomes]
        if "." in reasons:
            info.append(self._scores(result).encode())
        if reasons.count(".") < len(reasons):
            info.append(f"{self.key}_REASON={','.join(reasons)}".encode())
        return [*record[:INFO], b";".join(info) or b".", *record[SAMPLES:]]

    def _scores(self, result: Result) -> str:
        entries, highest = [], []
        for alt, outcome in zip(result.alts, result.outcomes, strict=True):
            scores = outcome.scores if isinstance(outcome, Scored) else []
            entries += [entry(alt, int(result.record[POS]) - 1, score) for score in scores]
            highest.append(f"{max(score.highest for score in scores):.2f}" if scores else ".")
        return f"{self.key}={','.join(entries)};{self.key}_MAX={','.join(highest)}"


def _declare(key: str, number: str, kind: str, description: str) -> bytes:
    return f'##INFO=<ID={key},Number={number},Type={kind},Description="{description}">'.encode()
