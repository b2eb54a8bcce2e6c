"""Writing the page: one HTML file that holds its data, style and script."""

from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, PackageLoader

from hgsi import __version__
from hgsi.files import write_text
from hgsi.review.panels import Panel
from hgsi.review.shortlist import Shortlist
from hgsi.variants.alleles import LONGEST, Reason
from hgsi.variants.scorer import Scorer
from hgsi.variants.table import COLUMNS

MEANINGS = {
    Reason.NO_GENE: "in no gene of the annotation",
    Reason.UNKNOWN_CONTIG: "on a contig that the genome lacks",
    Reason.REF_MISMATCH: "the stated base is not the genome's",
    Reason.NO_SEQUENCE: "in a gap of the genome",
    Reason.NO_CHANGE: "the same as the genome",
    Reason.TOO_LONG: f"longer than {LONGEST:,} bases",
    Reason.SPANNING_DELETION: "a * allele, whose deletion has a record of its own",
    Reason.SYMBOLIC: "a symbolic allele, such as <DEL>",
    Reason.BREAKEND: "a breakend",
    Reason.INVALID_ALLELE: "not made of nucleotides",
    Reason.OTHER_BUILD: "on a sequence of another build",
    Reason.UNREADABLE_NAME: "not a name that can be read",
    Reason.UNKNOWN_TRANSCRIPT: "its gene or transcript is not in the annotation",
    Reason.INVALID_POSITION: "its transcript has no such position",
}


def write_page(
    shortlist: Shortlist, second: Scorer | None, panels: Sequence[Panel], title: str, path: Path
) -> None:
    scorer = shortlist.scorer
    if second:
        shortlist.add_second_opinion(second)
    data = {
        "columns": COLUMNS,
        "rows": shortlist.rows,
        "samples": shortlist.samples,
        "panels": panels,
        "symbols": sorted({gene.symbol for gene in scorer.genes}),
        "second": second is not None,
    }
    # Being in no gene is what a reader expects, so it comes last.
    reasons = sorted(shortlist.reasons, key=lambda reason: reason is Reason.NO_GENE)
    templates = Environment(loader=PackageLoader(__package__, "."), autoescape=True)
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    page = templates.get_template("page.html").render(
        title=title,
        data=data,
        shortlist=shortlist,
        scorer=scorer,
        second=second,
        reasons=[(reason, MEANINGS[reason]) for reason in reasons],
        version=__version__,
    )
    write_text(path, page)
