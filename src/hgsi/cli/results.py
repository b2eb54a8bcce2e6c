"""Commands that turn measurements into tables, figures and the report."""

from pathlib import Path

import click

from hgsi.cli.options import INPUT, INPUT_FOLDER, OUTPUT_FOLDER, Command, Output

folder_option = click.option(
    "-o", "--output", type=OUTPUT_FOLDER, required=True, help="The folder to write into."
)


@click.command(cls=Command)
@click.argument("folder", metavar="DATASET", type=INPUT_FOLDER)
@folder_option
@click.option("--summary", type=INPUT, help="From `hgsi pairs`; adds the audit of intron ends.")
def statistics(folder: Path, output: Path, summary: Path | None) -> None:
    """Draw Figures 5 to 8 for a junction dataset, and count it beside the paper's."""
    from hgsi.dataset.shards import Dataset
    from hgsi.evaluation.statistics import count
    from hgsi.files import read_json
    from hgsi.report.dataset import describe_dataset

    describe_dataset(count(Dataset(folder)), read_json(summary) if summary else None, output)


@click.command(cls=Command)
@click.argument("metrics", type=INPUT, nargs=-1, required=True)
@folder_option
def table(metrics: tuple[Path, ...], output: Path) -> None:
    """Write Table 2 and its curves from the outputs of `hgsi evaluate`."""
    from hgsi.report.results import describe_results

    describe_results(list(metrics), output)


@click.command(cls=Command)
@click.argument("sections", type=INPUT, nargs=-1, required=True)
@click.option(
    "-o", "--output", type=Output(".html", ".htm"), required=True, help="The HTML file to write."
)
@click.option("--title", default="Splice sites with hgsi")
@click.option("--note", default="", help="Shown in a box at the top.")
def report(sections: tuple[Path, ...], output: Path, title: str, note: str) -> None:
    """Join section.json files into one self-contained page."""
    from hgsi.report.page import write_report

    write_report(list(sections), title, note, output)


@click.command(cls=Command)
@click.argument("parts", type=INPUT, nargs=-1, required=True)
@click.option(
    "-o", "--output", type=Output(".bed", ".tsv"), required=True, help="The file to write."
)
def concatenate(parts: tuple[Path, ...], output: Path) -> None:
    """Join the BED files of `hgsi predict --part`, whole or not at all."""
    from hgsi.files import concatenate

    concatenate(list(parts), output)
