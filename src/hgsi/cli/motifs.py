"""`hgsi motifs` and `hgsi learn-motifs`."""

from pathlib import Path

import click

from hgsi.cli.options import (
    FIGURE_OUTPUT,
    INPUT,
    INPUT_OR_STDIN,
    JSON_OUTPUT,
    SECTION_OUTPUT,
    TABLE_OUTPUT,
    Command,
    Output,
    seed_option,
)
from hgsi.formats import FASTA


@click.command(cls=Command)
@click.argument("fasta", type=INPUT_OR_STDIN)
@click.option(
    "-o", "--output", type=Output(".dbn", *FASTA), default="-", help="Dot-bracket structures."
)
@click.option(
    "--table", type=TABLE_OUTPUT, help="Motifs, with support and compensatory changes (TSV)."
)
@click.option("--arcs", type=FIGURE_OUTPUT, help="Arc diagram (.png, .svg or .pdf).")
@click.option(
    "--section", type=SECTION_OUTPUT, help="Report section; the table and diagram go beside it."
)
@click.option("--sites", type=INPUT, help="Use windows around these BED6 sites; FASTA is a genome.")
@click.option("--flank", type=click.IntRange(min=1), default=50, help="Bases each side of a site.")
@click.option(
    "-k",
    "--support",
    type=click.IntRange(min=2),
    help="Sequences that must share a stem.  [default: half]",
)
@click.option("--weights", type=INPUT, help="From learn-motifs.  [default: the shipped ones]")
@seed_option
def motifs(
    fasta: Path,
    output: Path,
    table: Path | None,
    arcs: Path | None,
    section: Path | None,
    sites: Path | None,
    flank: int,
    support: int | None,
    weights: Path | None,
    seed: int,
) -> None:
    """Find the stems that unaligned RNAs share, pseudoknots included.

    Takes 2 to 50 sequences of up to 500 bases, and 6,000 bases in all.
    """
    from hgsi.motifs.inputs import read_molecules, read_windows

    if section and (table or arcs):
        raise click.UsageError(
            "--section writes its own table and diagram: drop --table and --arcs"
        )
    molecules = read_windows(fasta, sites, flank) if sites else read_molecules(fasta)

    from hgsi.motifs import outputs
    from hgsi.motifs.discovery import discover
    from hgsi.motifs.weights import SHIPPED, load_weights

    found = discover(list(molecules.values()), load_weights(weights or SHIPPED), support, seed)
    outputs.write_structures(output, molecules, found)
    if section:
        table, arcs = section.with_name(outputs.TABLE), section.with_name(outputs.ARCS)
    if table:
        outputs.write_table(table, list(molecules), found)
    if arcs:
        from hgsi.motifs.arcs import draw_arcs

        draw_arcs(arcs, molecules, found)
    if section:
        outputs.write_section(section, len(molecules), found)


@click.command("learn-motifs", cls=Command)
@click.argument("families", type=INPUT)
@click.option("-o", "--output", type=JSON_OUTPUT, required=True, help="Weights (JSON).")
@click.option("--folds", type=click.IntRange(min=2), default=5, help="Of whole families.")
@click.option("--population", type=click.IntRange(min=4), default=32, help="Weight vectors.")
@click.option("--generations", type=click.IntRange(min=1), default=30, help="Rounds of breeding.")
@click.option(
    "--f1-share",
    type=click.FloatRange(0, 1),
    default=0.8,
    help="Base-pair F1's share of the fitness. The rest is PPV, speed and clique count.",
)
@seed_option
def learn_motifs(
    families: Path,
    output: Path,
    folds: int,
    population: int,
    generations: int,
    f1_share: float,
    seed: int,
) -> None:
    """Evolve the motif search's weights on RNA families of known structure.

    FAMILIES is a TSV with the columns family, replicate, sequence and structure.
    """
    from hgsi.motifs.learning import Settings, learn, prepare
    from hgsi.motifs.weights import save_weights

    settings = Settings(folds, population, generations, f1_share, seed)
    save_weights(output, *learn(prepare(families, settings), settings), settings._asdict())
