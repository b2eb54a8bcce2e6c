"""Commands that score and explain variants."""

from contextlib import ExitStack
from pathlib import Path

import click

from hgsi.cli.options import (
    INPUT,
    INPUT_OR_STDIN,
    OUTPUT,
    Command,
    gpus_option,
    models_option,
    part_option,
    refuse_overwriting,
    threads_option,
)

genome_option = click.option(
    "-R", "--reference", "genome", type=INPUT, required=True, help="The genome's FASTA."
)
annotation_option = click.option(
    "-A",
    "--annotation",
    required=True,
    help="GTF, GFF3 or SpliceAI's table; or grch37 or grch38 for an installed SpliceAI's.",
)
distance_option = click.option(
    "-D",
    "--distance",
    type=click.IntRange(0, 4999),
    default=50,
    help="Bases to search beyond each end of an allele.",
)


@click.command(cls=Command)
@click.option("-I", "--input", "source", type=INPUT_OR_STDIN, help="VCF or BCF.  [default: -]")
@click.option("-O", "--output", type=OUTPUT, default="-", help="A .vcf, .vcf.gz or .bcf file.")
@genome_option
@annotation_option
@distance_option
@click.option(
    "-M",
    "--mask",
    type=click.IntRange(0, 1),
    default=0,
    help="1 ignores gains at annotated sites, and losses elsewhere.",
)
@models_option
@click.option(
    "--saturate",
    "regions",
    multiple=True,
    metavar="CONTIG:START-END",
    help="Score every SNV of this region, in place of -I. May be repeated.",
)
@click.option("--table", type=OUTPUT, help="Also write a TSV with REF and ALT probabilities.")
@click.option("--vep", metavar="PREFIX", type=OUTPUT, help="Also write the VEP plugin's files.")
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
    regions: tuple[str, ...],
    table: Path | None,
    vep: Path | None,
    part: tuple[int, int] | None,
    gpus: int,
    threads: int | None,
) -> None:
    """Score what variants do to splicing. With --model spliceai, the scores are SpliceAI's."""
    from hgsi.files import STANDARD_STREAM
    from hgsi.genome.gene import Genes
    from hgsi.genome.reference import Reference
    from hgsi.genome.regions import parse_region
    from hgsi.hardware import one_device
    from hgsi.models.loading import load_models
    from hgsi.variants.placement import Placer
    from hgsi.variants.reading.saturation import saturate
    from hgsi.variants.reading.vcf import read_vcf
    from hgsi.variants.scorer import Scorer
    from hgsi.variants.writing.annotate import annotate, read_part
    from hgsi.variants.writing.vep import vep_paths

    if source and regions:
        raise click.UsageError("give -I or --saturate, not both")
    source = source or STANDARD_STREAM
    if vep:
        refuse_overwriting(click.get_current_context(), *vep_paths(vep))
    with ExitStack() as stack:
        reference = stack.enter_context(Reference(genome))
        placer = Placer(reference, Genes(annotation, reference))
        if regions:
            vcf = saturate(reference, [*map(parse_region, regions)], part or (1, 1))
        else:
            vcf = stack.enter_context(read_part(source, part, placer) if part else read_vcf(source))
        device = stack.enter_context(one_device(gpus, threads))
        scorer = Scorer(load_models(models), reference, distance, bool(mask), device)
        annotate(vcf, placer, scorer, output, table, vep)


@click.command("merge-variants", cls=Command)
@click.argument("parts", nargs=-1, required=True, type=INPUT)
@click.option("-o", "--output", type=OUTPUT, required=True, help="A .vcf, .vcf.gz or .bcf file.")
def merge_variants(parts: tuple[Path, ...], output: Path) -> None:
    """Join the files of `hgsi variants --part`, in the order given."""
    from hgsi.variants.writing.vcf import merge_vcfs

    merge_vcfs(parts, output)


@click.command(cls=Command)
@click.argument("subject", metavar="CONTIG:POS[:REF:ALT]")
@click.option("-o", "--output", type=OUTPUT, required=True, help="A .png, .svg or .pdf file.")
@genome_option
@annotation_option
@distance_option
@models_option
@click.option("--gene", help="The gene's symbol.  [default: the one with the highest score]")
@click.option(
    "--flank", type=click.IntRange(1, 200), default=30, help="Bases to mutate beside the site."
)
@click.option("--table", type=OUTPUT, help="Also write the mutagenesis as a TSV.")
@gpus_option
@threads_option
def explain(
    subject: str,
    output: Path,
    genome: Path,
    annotation: str,
    distance: int,
    models: tuple[str, ...],
    gene: str | None,
    flank: int,
    table: Path | None,
    gpus: int,
    threads: int | None,
) -> None:
    """Draw what a variant does, or what makes a site, and the bases that drive it."""
    from hgsi.genome.gene import Genes
    from hgsi.genome.reference import Reference
    from hgsi.hardware import one_device
    from hgsi.models.loading import load_models
    from hgsi.tables import write_table
    from hgsi.variants.explain.drawing import draw
    from hgsi.variants.explain.explanation import explain_subject
    from hgsi.variants.scorer import Scorer

    if output.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise click.UsageError("the figure's name must end in .png, .svg or .pdf")
    with Reference(genome) as reference, one_device(gpus, threads) as device:
        scorer = Scorer(load_models(models), reference, distance, device=device)
        explanation = explain_subject(subject, scorer, Genes(annotation, reference), gene, flank)
    draw(explanation, output)
    if table:
        write_table(explanation.mutagenesis, table)
    click.echo(explanation.summary, err=True)
