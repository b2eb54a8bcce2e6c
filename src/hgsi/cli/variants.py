"""Commands that score and explain variants."""

from contextlib import ExitStack
from pathlib import Path

import click

from hgsi.cli.options import (
    FIGURE_OUTPUT,
    INPUT,
    INPUT_OR_STDIN,
    OUTPUT,
    Command,
    Output,
    gpus_option,
    models_option,
    part_option,
    refuse_overwriting,
    threads_option,
)
from hgsi.formats import FIGURE

TABLE = Output(".tsv", ".csv")

genome_option = click.option(
    "-R", "--reference", "genome", type=INPUT, required=True, help="The genome's FASTA."
)
annotation_option = click.option(
    "-A",
    "--annotation",
    required=True,
    help="GTF, GFF3, genePred, BED12 or SpliceAI's table; or grch37 or grch38 for an installed "
    "SpliceAI's.",
)
distance_option = click.option(
    "-D",
    "--distance",
    type=click.IntRange(0, 4999),
    default=50,
    help="Bases to search beyond each end of an allele.",
)
mask_option = click.option(
    "-M",
    "--mask",
    type=click.IntRange(0, 1),
    default=0,
    help="1 ignores gains at the chosen transcript's sites, and losses elsewhere.",
)
transcripts_option = click.option(
    "--transcripts",
    type=INPUT,
    help="Transcripts to choose for their genes, an id on each line.  "
    "[default: MANE Select, else the canonical one, else the longest CDS]",
)


@click.command(cls=Command)
@click.option(
    "-I",
    "--input",
    "source",
    type=INPUT_OR_STDIN,
    help="VCF, BCF, or names such as CFTR:c.2657+5G>A, one a line or in a CSV.  [default: -]",
)
@click.option(
    "-O",
    "--output",
    type=Output(".vcf", ".bcf", ".tsv", ".csv"),
    default="-",
    help="A .vcf, .vcf.gz or .bcf file, or .tsv or .csv for the table.",
)
@genome_option
@annotation_option
@distance_option
@mask_option
@models_option
@transcripts_option
@click.option(
    "--saturate",
    "regions",
    multiple=True,
    metavar="CONTIG:START-END",
    help="Score every SNV of this region, in place of -I. May be repeated.",
)
@click.option("--table", type=TABLE, help="Also write the table, with events and HGVS names.")
@click.option(
    "--haplotypes", type=TABLE, help="Also score each sample's close alleles together, as a table."
)
@click.option("--vep", metavar="PREFIX", type=OUTPUT, help="Also write the VEP plugin's files.")
@click.option("--events/--no-events", default=True, help="Say what happens to the transcript.")
@part_option
@gpus_option
@threads_option
def variants(
    source: Path | None,
    output: Path,
    genome: Path,
    annotation: str,
    distance: int,
    mask: int,
    models: tuple[str, ...],
    transcripts: Path | None,
    regions: tuple[str, ...],
    table: Path | None,
    haplotypes: Path | None,
    vep: Path | None,
    events: bool,
    part: tuple[int, int] | None,
    gpus: int,
    threads: int | None,
) -> None:
    """Score what variants do to splicing. With --model spliceai, the scores are SpliceAI's."""
    if source and regions:
        raise click.UsageError("give -I or --saturate, not both")
    if haplotypes and part:
        raise click.UsageError("--part could cut a haplotype in two, so --haplotypes cannot use it")

    from hgsi.files import STANDARD_STREAM
    from hgsi.genome.regions import parse_region
    from hgsi.hardware import one_device
    from hgsi.variants.parts import label_part, open_part
    from hgsi.variants.reading.saturation import saturate
    from hgsi.variants.scorer import Scorer
    from hgsi.variants.writing.annotate import annotate
    from hgsi.variants.writing.vep import vep_paths

    source = source or STANDARD_STREAM
    if vep:
        refuse_overwriting(click.get_current_context(), *vep_paths(vep))
    with ExitStack() as stack:
        scorer = Scorer(
            genome,
            annotation,
            model=models,
            distance=distance,
            mask=bool(mask),
            transcripts=transcripts or (),
            events=events,
            device=stack.enter_context(one_device(gpus, threads)),
        )
        stack.enter_context(scorer)
        if regions:
            vcf = saturate(scorer.reference, [*map(parse_region, regions)], part or (1, 1))
            vcf = label_part(vcf, part, " ".join(regions).encode()) if part else vcf
        elif part:
            vcf = stack.enter_context(open_part(scorer, source, part))
        else:
            vcf = stack.enter_context(scorer.open(source))
        annotate(scorer, vcf, output, table, vep, haplotypes)


@click.command("merge-variants", cls=Command)
@click.argument("parts", nargs=-1, required=True, type=INPUT)
@click.option(
    "-o",
    "--output",
    type=Output(".vcf", ".bcf"),
    required=True,
    help="A .vcf, .vcf.gz or .bcf file.",
)
def merge_variants(parts: tuple[Path, ...], output: Path) -> None:
    """Join the files of `hgsi variants --part`. None may be missing or repeated."""
    from hgsi.variants.parts import merge_parts

    merge_parts(parts, output)


@click.command(cls=Command)
@click.argument("subject", metavar="VARIANT")
@click.option(
    "-o", "--output", type=FIGURE_OUTPUT, required=True, help="A .png, .svg or .pdf file."
)
@genome_option
@annotation_option
@distance_option
@models_option
@transcripts_option
@click.option(
    "--gene", help="The gene's symbol.  [default: the coding gene with the highest score]"
)
@click.option(
    "--flank", type=click.IntRange(1, 200), default=30, help="Bases to mutate beside the site."
)
@click.option("--sites", type=TABLE, help="Also write nearby sites' REF and ALT probabilities.")
@click.option("--table", type=TABLE, help="Also write the mutagenesis.")
@gpus_option
@threads_option
def explain(
    subject: str,
    output: Path,
    genome: Path,
    annotation: str,
    distance: int,
    models: tuple[str, ...],
    transcripts: Path | None,
    gene: str | None,
    flank: int,
    sites: Path | None,
    table: Path | None,
    gpus: int,
    threads: int | None,
) -> None:
    """Draw what a variant does to its transcript, and the bases that drive it.

    VARIANT is a name such as CFTR:c.2657+5G>A or 7:117242922:G:A, or a site as CONTIG:POS.
    """
    if output.suffix.lower() not in FIGURE:
        raise click.UsageError("the figure's name must end in .png, .svg or .pdf")

    from hgsi.hardware import one_device
    from hgsi.variants.scorer import Scorer
    from hgsi.variants.writing.table import write_frame

    with (
        one_device(gpus, threads) as device,
        Scorer(
            genome,
            annotation,
            model=models,
            distance=distance,
            transcripts=transcripts or (),
            device=device,
        ) as scorer,
    ):
        explanation = scorer.explain(subject, gene, flank)
        explanation.save(output)
        if sites:
            write_frame(explanation.sites, sites)
        if table:
            write_frame(explanation.mutagenesis, table)
        click.echo("\n".join(explanation.summary), err=True)
