"""The command that predicts protein function."""

from pathlib import Path

import click

from hgsi.cli.options import INPUT, SECTION_OUTPUT, TABLE_OUTPUT, Command, seed_option


@click.command(cls=Command)
@click.option("--train", type=INPUT, help="ARFF file to learn from.")
@click.option("--valid", type=INPUT, help="ARFF file to tune on, and then learn from too.")
@click.option("--test", type=INPUT, help="ARFF file to predict.")
@click.option("--proteins", type=INPUT, help="Protein FASTA.")
@click.option("--cds", type=INPUT, help="Table of coding sequences: id, gene and seq.")
@click.option("--features", type=INPUT, help="Table of names, features and optionally gene.")
@click.option("--symbols", type=INPUT, help="GTF or GFF3 that gives each gene its symbol.")
@click.option("--ontology", type=INPUT, help="OBO file, such as go-basic.obo.")
@click.option("--annotations", type=INPUT, help="GAF file, or two columns: name and class.")
@click.option(
    "-o", "--output", type=TABLE_OUTPUT, help="Scores: a row a protein, a column a class."
)
@click.option(
    "--predictions", type=TABLE_OUTPUT, help="Each protein's best classes, with their rules."
)
@click.option(
    "--section", type=SECTION_OUTPUT, help="Report section (JSON); exhibits go beside it."
)
@click.option("--trees", type=click.IntRange(1, 1000), default=1, help="Above 1, a bagged forest.")
@click.option(
    "--fewest-members",
    type=click.IntRange(min=1),
    default=5,
    help="Leave out OBO classes with fewer training proteins.",
)
@seed_option
def function(
    train: Path | None,
    valid: Path | None,
    test: Path | None,
    proteins: Path | None,
    cds: Path | None,
    features: Path | None,
    symbols: Path | None,
    ontology: Path | None,
    annotations: Path | None,
    output: Path | None,
    predictions: Path | None,
    section: Path | None,
    trees: int,
    fewest_members: int,
    seed: int,
) -> None:
    """Predict protein function with fuzzy decision trees.

    Give --train, --valid and --test; or --ontology, --annotations and one of --proteins, --cds and
    --features, which are then split by gene. Test and unannotated proteins are predicted.
    """
    from threadpoolctl import threadpool_limits  # type: ignore[import-untyped]

    from hgsi.files import is_stream
    from hgsi.function.ontology import read_annotations, read_obo
    from hgsi.function.problem import from_annotations, from_arff
    from hgsi.function.proteins import add_symbols, read_cds, read_features, read_proteins
    from hgsi.function.study import Study

    readers = [(read_proteins, proteins), (read_cds, cds), (read_features, features)]
    sources = [(read, path) for read, path in readers if path]
    if train and valid and test and not (sources or ontology or annotations):
        problem = from_arff(train, valid, test)
    elif len(sources) == 1 and ontology and annotations and not (train or valid or test):
        [(read, path)] = sources
        terms = read_obo(ontology)
        known = read_annotations(annotations, terms)
        given = read(path)
        if symbols:
            add_symbols(given, symbols)
        problem = from_annotations(given, terms, known, fewest_members, seed)
    else:
        raise click.UsageError(
            "Give --train, --valid and --test; or --ontology, --annotations and one of "
            "--proteins, --cds and --features."
        )

    # The matrix products are too small to repay a second thread.
    with threadpool_limits(1):
        study = Study(problem, trees, seed)
        if output:
            study.write_scores(output)
        if predictions:
            study.write_predictions(predictions)
        if section:
            from hgsi.function.report import write_section

            write_section(study, section)
    streaming = any(path and is_stream(path) for path in (output, predictions))
    for name, value in study.summary.items():
        click.echo(f"{name}\t{value:g}", err=streaming)
