"""Commands that get and prepare data."""

from pathlib import Path

import click

from hgsi.cli.options import (
    INPUT,
    INPUT_FOLDER,
    JSON_OUTPUT,
    OUTPUT,
    OUTPUT_FOLDER,
    TABLE_OUTPUT,
    Command,
    seed_option,
)

DIVISIONS = ["vertebrates", "plants", "fungi", "metazoa", "protists"]


@click.command(cls=Command)
@click.argument("kind", type=click.Choice(["genome", "annotation"]))
@click.option("-o", "--output", type=OUTPUT, required=True, help="The .fa.gz or .gtf.gz to write.")
@click.option("--species", default="homo_sapiens", help="As in Ensembl's folder names.")
@click.option("--release", type=int, default=112)
@click.option("--build", help="The assembly to insist on. GRCh37 picks Ensembl's GRCh37 branch.")
@click.option("--division", type=click.Choice(DIVISIONS), default=DIVISIONS[0])
@click.option(
    "--mirror", metavar="URL", envvar="HGSI_MIRROR", help="Stands for https://ftp.ensembl.org/pub."
)
def download(
    kind: str,
    output: Path,
    species: str,
    release: int,
    build: str | None,
    division: str,
    mirror: str | None,
) -> None:
    """Download a genome or annotation from Ensembl. Run it again to resume."""
    from hgsi.genome.download import Release, download

    download(Release(species, release, build or None, division, mirror or None), kind, output)


@click.command(cls=Command)
@click.argument("genome", type=INPUT)
@click.option("-o", "--output", type=OUTPUT, required=True, help="The plain FASTA to write.")
def index(genome: Path, output: Path) -> None:
    """Copy any FASTA to a plain, indexed one, for jobs that each read a part."""
    from hgsi.genome.reference import write_indexed

    write_indexed(genome, output)


@click.command(cls=Command)
@click.argument("genome", type=INPUT)
@click.argument("annotation", type=INPUT)
@click.option("-o", "--output", type=TABLE_OUTPUT, default="-", help="The table to write.")
@click.option("--summary", type=JSON_OUTPUT, help="Also write the counts, as JSON.")
@click.option("--keep-incomplete", is_flag=True, help="Keep a CDS whatever its codons.")
def pairs(
    genome: Path, annotation: Path, output: Path, summary: Path | None, keep_incomplete: bool
) -> None:
    """Write each complete coding sequence, with "-" at its junctions."""
    from hgsi.dataset.coding import CodingSequences
    from hgsi.dataset.pairs import write_pairs
    from hgsi.files import write_json
    from hgsi.provenance import made_from

    sequences = CodingSequences(genome, annotation, keep_incomplete)
    write_pairs(sequences, output)
    if summary:
        origin = made_from(genome=genome, annotation=annotation)
        write_json(summary, sequences.summary() | {"keep_incomplete": keep_incomplete} | origin)
    click.echo(sequences.describe(), err=True)


@click.command(cls=Command)
@click.argument("table", metavar="PAIRS", type=INPUT)
@click.option("-o", "--output", type=OUTPUT_FOLDER, required=True, help="The dataset to write.")
def shards(table: Path, output: Path) -> None:
    """Make a junction dataset from a table of pairs: TSV, CSV or Arrow."""
    from hgsi.dataset.pairs import read_pairs
    from hgsi.dataset.shards import write_dataset

    write_dataset((pair.example() for pair in read_pairs(table)), "junction", output, pairs=table)


@click.command(cls=Command)
@click.argument("genome", type=INPUT)
@click.argument("annotation", type=INPUT)
@click.option("-o", "--output", type=OUTPUT_FOLDER, required=True, help="The dataset to write.")
@click.option("--chromosome", "chromosomes", multiple=True, help="Take only these.")
@click.option("--own-sites", is_flag=True, help="Leave overlapping genes' sites unlabelled.")
@click.option(
    "--also",
    type=INPUT,
    nargs=2,
    multiple=True,
    metavar="GENOME ANNOTATION",
    help="Add another genome's genes.",
)
@click.option("--between", is_flag=True, help="Take the sequence between genes instead.")
def genes(
    genome: Path,
    annotation: Path,
    output: Path,
    chromosomes: tuple[str, ...],
    own_sites: bool,
    also: tuple[tuple[Path, Path], ...],
    between: bool,
) -> None:
    """Make a site dataset: unspliced genes, with acceptors and donors."""
    from hgsi.dataset.genes import site_examples
    from hgsi.dataset.shards import write_dataset

    inputs = {"genome": genome, "annotation": annotation}
    for number, (other_genome, other_annotation) in enumerate(also, 2):
        inputs |= {f"genome{number}": other_genome, f"annotation{number}": other_annotation}
    examples = site_examples([(genome, annotation), *also], chromosomes, own_sites, between)
    write_dataset(examples, "site", output, **inputs)


@click.command(cls=Command)
@click.argument("folder", metavar="DATASET", type=INPUT_FOLDER)
@click.option("-o", "--output", type=JSON_OUTPUT, required=True, help="The JSON file to write.")
@click.option("--method", type=click.Choice(["unseen", "paper"]), default="unseen")
@click.option("--test", metavar="CHROMOSOMES", default="", help="Such as 3,5,7; else drawn.")
@click.option("--valid", metavar="CHROMOSOMES", default="", help="The same, for validation.")
@click.option(
    "--avoid",
    "avoided",
    metavar="MODEL",
    multiple=True,
    help="Test on nothing that this model has seen, because it is to be fine-tuned.",
)
@seed_option
def split(
    folder: Path,
    output: Path,
    method: str,
    test: str,
    valid: str,
    avoided: tuple[str, ...],
    seed: int,
) -> None:
    """Divide a dataset into training, validation and test parts."""
    from hgsi.dataset.shards import Dataset
    from hgsi.dataset.splits import paper_split, unseen_split

    if method == "paper" and (test or valid):
        raise click.UsageError("the paper's split is random, and takes no chromosomes")
    dataset = Dataset(folder)
    if method == "paper":
        chosen = paper_split(dataset, seed)
    else:
        seen = None
        if avoided:
            from hgsi.models.loading import seen_by

            seen = seen_by(avoided)
        tested, validated = (names.replace(",", " ").split() for names in (test, valid))
        chosen = unseen_split(dataset, seed, tested, validated, seen)
    chosen.save(dataset, output)
    for name, value in chosen.summary.items():
        click.echo(f"{name.replace('_', ' ')}: {value}", err=True)
