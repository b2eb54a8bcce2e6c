"""The command that writes a page to review."""

from pathlib import Path

import click

from hgsi.cli.options import (
    INPUT,
    INPUT_OR_STDIN,
    Command,
    Output,
    gpus_option,
    models_option,
    threads_option,
)
from hgsi.cli.variants import (
    annotation_option,
    distance_option,
    genome_option,
    mask_option,
    transcripts_option,
)


@click.command(cls=Command)
@click.option(
    "-I",
    "--input",
    "source",
    type=INPUT_OR_STDIN,
    default="-",
    help="VCF, BCF, or names such as CFTR:c.2657+5G>A. Scores from `hgsi variants` are reused.",
)
@click.option(
    "-o", "-O", "--output", type=Output(".html", ".htm"), required=True, help="The page to write."
)
@genome_option
@annotation_option
@distance_option
@mask_option
@models_option
@transcripts_option
@click.option(
    "--threshold", type=click.FloatRange(0, 1), default=0.1, help="The lowest score to list."
)
@click.option("--second-model", metavar="MODEL", help="Also score the listed rows with this.")
@click.option(
    "--panel",
    "panels",
    type=INPUT,
    multiple=True,
    help="Gene symbols to offer as a filter. May be repeated.",
)
@click.option("--title", help="[default: the input's name]")
@gpus_option
@threads_option
def review(
    source: Path,
    output: Path,
    genome: Path,
    annotation: str,
    distance: int,
    mask: int,
    models: tuple[str, ...],
    transcripts: Path | None,
    threshold: float,
    second_model: str | None,
    panels: tuple[Path, ...],
    title: str | None,
    gpus: int,
    threads: int | None,
) -> None:
    """Write a ranked shortlist of variants as one HTML page, which needs no network."""
    from hgsi.hardware import one_device
    from hgsi.review.page import write_page
    from hgsi.review.panels import read_panel
    from hgsi.review.shortlist import Shortlist
    from hgsi.variants.scorer import Scorer

    filters = [read_panel(path) for path in panels]
    with (
        one_device(gpus, threads) as device,
        Scorer(
            genome,
            annotation,
            model=models,
            distance=distance,
            mask=bool(mask),
            transcripts=transcripts or (),
            device=device,
        ) as scorer,
        scorer.open(source) as vcf,
    ):
        second = scorer.with_model(second_model) if second_model else None
        shortlist = Shortlist(scorer, vcf, threshold)
        name = "Variants" if source.name == "-" else source.name
        write_page(shortlist, second, filters, title or name, output)
    counts = shortlist.scored, len(shortlist.rows), shortlist.reasons.total()
    click.echo("Alleles scored: {:,}. Rows: {:,}. Not scored: {:,}.".format(*counts), err=True)
