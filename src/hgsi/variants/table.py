"""The table: its columns, and its rows as plain values, with None for what does not apply."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from hgsi.genome.gene import versioned_id
from hgsi.variants.alleles import Reason
from hgsi.variants.consequences.events import Event
from hgsi.variants.haplotypes import HaplotypeResult
from hgsi.variants.prediction import Prediction, Result
from hgsi.variants.reading.names import NamedRecord
from hgsi.variants.reading.vcf import CHROM, ID, REF
from hgsi.variants.scores import KINDS

if TYPE_CHECKING:
    import pandas as pd

Cell = str | int | float | None
Row = dict[str, Cell]

DECIMALS = 4
SCORE_COLUMNS = [
    *("SYMBOL", "STRAND", "DS_MAX"),
    *(f"{measure}_{kind}" for kind in KINDS for measure in ("DS", "DP", "REF", "ALT")),
]
EVENT_COLUMNS = ["EVENT", "EVENT_EXON", "EVENT_SITE", "EVENT_SIZE"]
EVENT_COLUMNS += ["FRAME", "NMD", "HGVS_R", "HGVS_P"]
PREDICTION_COLUMNS = [
    *SCORE_COLUMNS,
    *("TRANSCRIPT", "BIOTYPE", "HGVS_C", "CODING_EFFECT"),
    *EVENT_COLUMNS,
    *("OTHER_EVENTS", "EVIDENCE"),
]
COLUMNS = ["CHROM", "POS", "ID", "REF", "ALT", "REASON", *PREDICTION_COLUMNS]
HAPLOTYPE_COLUMNS = ["SAMPLE", "VARIANTS", *PREDICTION_COLUMNS, "DS_MAX_ALONE"]


def result_rows(result: Result) -> Iterator[Row]:
    """A row for each allele and gene, or for an allele's reason. Absent columns are None."""
    for alt, outcome in zip(result.alts, result.outcomes, strict=True):
        site = site_row(result, alt)
        if isinstance(outcome, Reason):
            yield site | {"REASON": outcome.value}
        else:
            yield from (site | prediction_row(each, result.start) for each in outcome.predictions)


def site_row(result: Result, alt: str) -> Row:
    """The VCF's own columns. A name that could not be placed has only its ID."""
    record = result.record
    contig, name, ref = (record[field].decode(errors="replace") for field in (CHROM, ID, REF))
    site: Row = {"ID": None if name == "." else name}
    if isinstance(record, NamedRecord) and record.reason:
        return site
    return site | {"CHROM": contig, "POS": result.start + 1, "REF": ref, "ALT": alt}


def haplotype_row(result: HaplotypeResult) -> Row:
    row: Row = {"SAMPLE": result.sample, "VARIANTS": ",".join(result.variants)}
    row |= prediction_row(result.prediction, result.start)
    return row | {"DS_MAX_ALONE": round(result.highest_alone, DECIMALS)}


def prediction_row(prediction: Prediction, start: int) -> Row:
    """PREDICTION_COLUMNS, with positions counted from the 0-based `start`."""
    gene, transcript = prediction.gene, prediction.transcript
    scores: list[Cell] = [gene.symbol, gene.strand, round(prediction.highest, DECIMALS)]
    for peak in prediction.peaks:
        scores += [round(peak.delta, DECIMALS), peak.position - start]
        scores += [round(peak.ref, DECIMALS), round(peak.alt, DECIMALS)]
    row = dict(zip(SCORE_COLUMNS, scores, strict=True))
    row["TRANSCRIPT"], row["BIOTYPE"] = versioned_id(transcript), transcript.biotype or None
    row["HGVS_C"], row["CODING_EFFECT"] = prediction.hgvs_c, prediction.coding_effect.value
    if prediction.events is not None:
        row |= event_row(prediction.event)
        row["OTHER_EVENTS"] = ",".join(map(_in_brief, prediction.events[1:])) or None
        row["EVIDENCE"] = ",".join(prediction.evidence) or None
    return row


def event_row(event: Event) -> Row:
    """EVENT_COLUMNS"""
    product = event.product
    cells: list[Cell] = [event.kind.value, event.exon, event.site]
    cells.append(event.size if event.exon or event.size else None)
    cells.append({True: "frameshift", False: "in_frame", None: None}[product.frameshift])
    cells.append({True: "yes", False: "no", None: None}[product.decay])
    return dict(zip(EVENT_COLUMNS, [*cells, event.hgvs_r, product.name], strict=True))


def to_frame(rows: Iterable[Row], columns: list[str]) -> "pd.DataFrame":
    """Each column has the same type however many of its values are missing."""
    import pandas as pd

    values: dict[str, list[Cell]] = {column: [] for column in columns}
    for row in rows:
        for column, cells in values.items():
            cells.append(row.get(column))
    typed = {column: pd.array(cells, _dtype(column)) for column, cells in values.items()}  # type: ignore[call-overload]
    return pd.DataFrame(typed, copy=False)


def _in_brief(event: Event) -> str:
    """EVENT:EXON:SITE:SIZE"""
    return f"{event.kind}:{event.exon}:{event.site or '.'}:{event.size}"


def _dtype(column: str) -> str:
    if column.startswith(("DS_", "REF_", "ALT_")):
        return "float64"
    return "Int64" if column.startswith(("POS", "DP_", "EVENT_")) else "string"
