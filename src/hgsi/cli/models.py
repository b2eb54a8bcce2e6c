"""Commands that train, test and run models."""

from pathlib import Path

import click

from hgsi.cli.options import (
    INPUT,
    INPUT_FOLDER,
    INPUT_OR_STDIN,
    JSON_OUTPUT,
    OUTPUT,
    OUTPUT_FOLDER,
    Command,
    Output,
    gpus_option,
    models_option,
    part_option,
    seed_option,
    threads_option,
)

TENSORS = Output(".safetensors", has_neighbours=True)


@click.command(cls=Command)
@click.argument("folder", metavar="DATASET", type=INPUT_FOLDER)
@click.argument("split_file", metavar="SPLIT", type=INPUT)
@click.option("-o", "--output", type=TENSORS, required=True, help="The lesson to write.")
@click.option(
    "--teacher",
    "teachers",
    metavar="MODEL",
    multiple=True,
    required=True,
    help="A model, or a folder of them. Repeat it for more.",
)
@click.option(
    "--kind",
    type=click.Choice(["genes", "opposite", "between", "mutated"]),
    default="genes",
    help="The training genes, their opposite strand, what lies between them, or a mutated copy.",
)
@click.option("--copy", type=click.IntRange(min=1), default=1, help="Which mutated copy to make.")
@click.option("--between", type=INPUT_FOLDER, help="A dataset from `hgsi genes --between`.")
@part_option
@seed_option
@gpus_option
@threads_option
def lesson(
    folder: Path,
    split_file: Path,
    output: Path,
    teachers: tuple[str, ...],
    kind: str,
    copy: int,
    between: Path | None,
    part: tuple[int, int] | None,
    seed: int,
    gpus: int,
    threads: int | None,
) -> None:
    """Have teachers label sequence of a split's training part, for `hgsi train --lesson`."""
    from hgsi.dataset.shards import Dataset
    from hgsi.dataset.splits import Split
    from hgsi.distillation.teaching import make_lesson
    from hgsi.hardware import one_device
    from hgsi.models.loading import load_models

    dataset = Dataset(folder)
    with one_device(gpus, threads) as device:
        made = make_lesson(
            dataset,
            Split.load(dataset, split_file),
            load_models(teachers),
            kind,
            copy=copy,
            part=part or (1, 1),
            between=Dataset(between) if between else None,
            seed=seed,
            device=device,
        )
    made.save(output)
    click.echo(f"Labelled {len(made.bases):,} bases", err=True)


@click.command(cls=Command)
@click.argument("folder", metavar="DATASET", type=INPUT_FOLDER)
@click.argument("split_file", metavar="SPLIT", type=INPUT)
@click.option("-o", "--output", type=TENSORS, required=True, help="The .safetensors file to write.")
@click.option(
    "--backbone", default="horizon", help="horizon, fcn, tcn, gru, lstm, transformer or spliceai."
)
@click.option("--set", "settings", multiple=True, metavar="KEY=VALUE", help="Change a setting.")
@click.option(
    "--lesson",
    "lessons",
    type=INPUT,
    multiple=True,
    help="Learn from this output of `hgsi lesson`. Repeat it for more.",
)
@click.option(
    "--checkpoint-seconds",
    type=float,
    default=60,
    envvar="HGSI_CHECKPOINT_SECONDS",
    show_envvar=True,
    help="Time between checkpoints.",
)
@gpus_option
@threads_option
@click.pass_obj
def train(
    arguments: list[str],
    folder: Path,
    split_file: Path,
    output: Path,
    backbone: str,
    settings: tuple[str, ...],
    lessons: tuple[Path, ...],
    checkpoint_seconds: float,
    gpus: int,
    threads: int | None,
) -> None:
    """Train a backbone. If it is stopped, the same command carries on."""
    from hgsi.dataset.shards import Dataset
    from hgsi.dataset.splits import Split
    from hgsi.training.distributed import training_device
    from hgsi.training.fit import fit
    from hgsi.training.settings import parse_assignments

    given, dataset = parse_assignments(settings), Dataset(folder)
    split = Split.load(dataset, split_file)
    checkpoint = output.with_name(f"{output.name}.checkpoint")
    with training_device(gpus, threads, arguments) as device:
        if device is None:
            return
        model = fit(
            dataset, split, backbone, given, device, checkpoint, checkpoint_seconds, lessons
        )
        if model is not None:
            model.save(output)
            checkpoint.unlink(missing_ok=True)


@click.command(cls=Command)
@click.argument("folder", metavar="DATASET", type=INPUT_FOLDER)
@click.argument("split_file", metavar="[SPLIT]", type=INPUT, required=False)
@click.option("-o", "--output", type=JSON_OUTPUT, required=True, help="The JSON file to write.")
@click.option("--model", default="human", help='As for predict, or "lookup" for the baseline.')
@seed_option
@gpus_option
@threads_option
def evaluate(
    folder: Path,
    split_file: Path | None,
    output: Path,
    model: str,
    seed: int,
    gpus: int,
    threads: int | None,
) -> None:
    """Measure a model on a split's test part, or without a split, on a whole dataset."""
    from hgsi.dataset.shards import Dataset
    from hgsi.dataset.splits import Split, all_test
    from hgsi.evaluation.evaluate import evaluate_lookup, evaluate_model
    from hgsi.files import write_json
    from hgsi.hardware import one_device
    from hgsi.inference.predictor import Predictor
    from hgsi.models.loading import load_models

    dataset = Dataset(folder)
    split = Split.load(dataset, split_file) if split_file else all_test(dataset)
    if model == "lookup":
        result = evaluate_lookup(dataset, split, seed)
    else:
        with one_device(gpus, threads) as device:
            result = evaluate_model(Predictor(load_models([model]), device), dataset, split, seed)
    write_json(output, result)
    for name, metric in result["metrics"].items():
        click.echo("{:18} {value:.4f} ({low:.4f}-{high:.4f})".format(name, **metric), err=True)
    if (exposure := result.get("exposure")) and exposure["seen"]:
        click.echo(
            "The model has learnt from {seen:,} of these {tested:,} sequences.".format(**exposure),
            err=True,
        )
    elif exposure and not exposure["known"]:
        click.echo("The model does not record what it learnt from: it may know these.", err=True)


@click.command(cls=Command)
@click.argument("fasta", type=INPUT_OR_STDIN)
@click.option("-o", "--output", type=OUTPUT, default="-", help="The BED file to write.")
@models_option
@click.option(
    "--threshold", type=click.FloatRange(0, 1), default=0.5, help="The lowest probability to call."
)
@click.option("--strand", type=click.Choice(["+", "-", "both"]), default="both")
@click.option("--region", "regions", multiple=True, help="CONTIG or CONTIG:START-END, 1-based.")
@click.option("--regions", "bed", type=INPUT, help="A BED file of regions.")
@click.option("--bigwig", metavar="PREFIX", type=OUTPUT, help="Also write probability tracks.")
@click.option("--spsc", type=OUTPUT, help="Also write splice scores for minimap2 --spsc.")
@part_option
@gpus_option
@threads_option
def predict(
    fasta: Path,
    output: Path,
    models: tuple[str, ...],
    threshold: float,
    strand: str,
    regions: tuple[str, ...],
    bed: Path | None,
    bigwig: Path | None,
    spsc: Path | None,
    part: tuple[int, int] | None,
    gpus: int,
    threads: int | None,
) -> None:
    """Find donors and acceptors in a FASTA file.

    With a junction model, write each spliced sequence with "-" at its junctions.
    """
    from hgsi.genome.regions import parse_region, read_bed
    from hgsi.hardware import one_device
    from hgsi.inference.predict import predict_junctions, predict_sites
    from hgsi.inference.predictor import Predictor
    from hgsi.models.loading import load_models

    wanted = [*map(parse_region, regions), *(read_bed(bed) if bed else [])]
    if bed and not wanted:
        raise click.UsageError(f"{bed} lists no regions")
    with one_device(gpus, threads) as device:
        predictor = Predictor(load_models(models), device)
        if predictor.task == "site":
            strands = "+-" if strand == "both" else strand
            predict_sites(predictor, fasta, output, threshold, strands, wanted, part, bigwig, spsc)
        elif wanted or part or bigwig or spsc or strand == "-":
            raise click.UsageError("regions, strands and tracks need a site model")
        else:
            predict_junctions(predictor, fasta, output, threshold)


@click.command(cls=Command)
@click.argument("name")
@click.option("-o", "--output", type=OUTPUT_FOLDER, required=True, help="The folder to write.")
def pretrained(name: str, output: Path) -> None:
    """Save a pretrained ESM from Hugging Face, for machines without internet."""
    from hgsi.models.transformer import save_pretrained

    save_pretrained(name, output)
