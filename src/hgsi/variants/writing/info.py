"""Predictions as INFO fields, and the header lines that declare them."""

import hashlib
import re
from urllib.parse import quote

from hgsi import __version__
from hgsi.genome.gene import versioned_id
from hgsi.provenance import file_sha256
from hgsi.variants.alleles import Reason
from hgsi.variants.prediction import Prediction, Result, Scored
from hgsi.variants.reading.vcf import INFO, SAMPLES, Record
from hgsi.variants.scorer import Scorer
from hgsi.variants.scores import KINDS
from hgsi.variants.table import EVENT_COLUMNS, Cell, event_row

FORMAT = "|".join(
    ["ALLELE", "SYMBOL", *(f"{measure}_{kind}" for measure in ("DS", "DP") for kind in KINDS)]
)
EVENT_FORMAT = "|".join(["ALLELE", "SYMBOL", "TRANSCRIPT", *EVENT_COLUMNS, "EVIDENCE"])
SEPARATOR = re.compile(r"[\s%,;=|]")


def score_entry(alt: str, start: int, prediction: Prediction) -> str:
    """The ten fields, with positions counted from the 0-based `start`."""
    deltas = (f"{peak.delta:.2f}" for peak in prediction.peaks)
    positions = (str(peak.position - start) for peak in prediction.peaks)
    return "|".join([alt, _escape(prediction.gene.symbol), *deltas, *positions])


def event_entry(alt: str, prediction: Prediction) -> str:
    names = prediction.gene.symbol, versioned_id(prediction.transcript)
    cells = [*names, *event_row(prediction.event).values(), "&".join(prediction.evidence) or None]
    return "|".join([alt, *map(_escape, cells)])


class InfoFields:
    """One model's keys. What an earlier run left under them is replaced."""

    def __init__(self, scorer: Scorer) -> None:
        conventions = scorer.runner.conventions
        key = self.key = conventions.key
        self._keys = [f"{key}{suffix}".encode() for suffix in ("", "_MAX", "_EVENT", "_REASON")]
        self.declaration = _declare(
            key,
            ".",
            "String",
            f"Splicing scores from {conventions.source}: delta scores (DS) and positions (DP) of "
            "acceptor gain (AG), acceptor loss (AL), donor gain (DG) and donor loss (DL). "
            f"Format: {FORMAT}",
        )
        settings = {
            "version": __version__,
            "model_sha256": scorer.runner.sha256,
            "annotation_sha256": file_sha256(scorer.annotation),
            "distance": scorer.distance,
            "mask": int(scorer.mask),
        }
        if scorer.chosen:
            chosen = "\n".join(sorted(scorer.chosen)).encode()
            settings["transcripts_sha256"] = hashlib.sha256(chosen).hexdigest()
        if not scorer.calls_events:
            settings["events"] = 0
        described = "; ".join(f"{name}={value}" for name, value in settings.items())
        self.run = f"##hgsi_{key}={described}".encode()

    def header(self, lines: list[bytes]) -> list[bytes]:
        stale = re.compile(rb"##INFO=<ID=(%b),|##hgsi_%b=" % (b"|".join(self._keys), self._keys[0]))
        event = f"The likeliest change of splicing, and any evidence code. Format: {EVENT_FORMAT}"
        return [
            *(line for line in lines[:-1] if not stale.match(line)),
            self.declaration,
            _declare(f"{self.key}_MAX", "A", "Float", "The highest delta score in any gene"),
            _declare(f"{self.key}_EVENT", ".", "String", event),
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
            info.append(self._predictions(result).encode())
        if reasons.count(".") < len(reasons):
            info.append(f"{self.key}_REASON={','.join(reasons)}".encode())
        return [*record[:INFO], b";".join(info) or b".", *record[SAMPLES:]]

    def _predictions(self, result: Result) -> str:
        scores, highest, events = [], [], []
        for alt, outcome in zip(result.alts, result.outcomes, strict=True):
            found = outcome.predictions if isinstance(outcome, Scored) else []
            scores += [score_entry(alt, result.start, each) for each in found]
            highest.append(f"{max(each.highest for each in found):.2f}" if found else ".")
            events += [event_entry(alt, each) for each in found if each.events or each.evidence]
        fields = {self.key: scores, f"{self.key}_MAX": highest, f"{self.key}_EVENT": events}
        return ";".join(f"{key}={','.join(values)}" for key, values in fields.items() if values)


def _escape(cell: Cell) -> str:
    return "." if cell is None else SEPARATOR.sub(lambda match: quote(match[0]), str(cell))


def _declare(key: str, number: str, kind: str, description: str) -> bytes:
    return f'##INFO=<ID={key},Number={number},Type={kind},Description="{description}">'.encode()
