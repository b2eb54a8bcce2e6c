"""Every figure of the model card, as Markdown.

usage: python scripts/measure_model.py FOLDER [--model MODEL] [--validation] [--only PART]

FOLDER holds GRCh37.fa, annotation.gtf.gz, canonical.tsv and measured-variants.tsv.gz. Designs are
to be compared with --validation, which reads neither test chromosomes nor measured variants.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import click
import numpy as np
from measure_variants import coding_variants, markdown, measured_variants

from hgsi.cli.options import INPUT_FOLDER, models_option, seed_option, threads_option
from hgsi.dataset.example import SITES, site_labels
from hgsi.dataset.genes import site_examples
from hgsi.dataset.shards import Dataset, write_dataset
from hgsi.dataset.splits import all_test
from hgsi.distillation.mutation import Consensus, mutated_copy
from hgsi.evaluation.evaluate import evaluate_scores
from hgsi.hardware import prepare_cpu
from hgsi.inference.predictor import Predictor, Span, sigmoid
from hgsi.models.loading import load_models
from hgsi.training.calibration import Labelled, labelled_scores

TEST, VALIDATION = "3,5,7,9", "4,10,12,16"
EDGES = [0.01, 0.1, 0.2, 0.5, 0.8, 0.95, 1.0]
THRESHOLDS = (0.1, 0.2, 0.5, 0.8)
PARTS = ["sites", "shifts", "between", "coding", "measured"]

Scored = list[Labelled]


def scored(predictor: Predictor, dataset: Dataset) -> Scored:
    return list(labelled_scores(predictor, dataset, np.arange(len(dataset))))


def accuracy(name: str, scores: Scored, dataset: Dataset, seed: int) -> list[str]:
    result = evaluate_scores(scores, None, dataset, all_test(dataset), seed)
    metrics = (result["metrics"][metric] for metric in ("top_k", "auc_pr"))
    cells = ["{value:.3f} ({low:.3f}-{high:.3f})".format(**each) for each in metrics]
    called = sum((each >= 0).sum() for each, _ in scores)
    found = sum((each[truth] >= 0).sum() for each, truth in scores)
    sites = result["split"]["test_sites"]
    return [name, f"{sites:,}", *cells, f"{found / called:.2f}", f"{found / sites:.2f}"]


def calibration(scores: Scored) -> Iterator[list[str]]:
    lowest = np.log(EDGES[0] / (1 - EDGES[0]))
    probabilities = sigmoid(np.concatenate([each[each >= lowest] for each, _ in scores]))
    truths = np.concatenate([truth[each >= lowest] for each, truth in scores])
    bins = np.digitize(probabilities, EDGES[1:-1])
    for number in np.unique(bins):
        chosen = bins == number
        means = (f"{each[chosen].mean():.3f}" for each in (probabilities, truths))
        yield [f"{EDGES[number]} to {EDGES[number + 1]:g}", f"{chosen.sum():,}", *means]


def shifts(predictor: Predictor, dataset: Dataset) -> str:
    spans, truths = [], []
    for example in dataset.examples():
        _, start, end = Span.of(example)
        sites = start + np.flatnonzero(example.labels[start:end] & SITES)
        # Only the neighbourhoods of sites need scoring.
        for group in np.split(sites, np.flatnonzero(np.diff(sites) > 2 * predictor.context) + 1):
            if len(group):
                spans.append(Span(example.bases, group[0], group[-1] + 1))
                truths.append(site_labels(example.labels[group[0] : group[-1] + 1], 2))
    scores = []
    for by in range(6):
        moved = [Span(bases[by:], start - by, end - by) for bases, start, end in spans]
        found = zip(predictor.probabilities(moved), truths, strict=True)
        scores.append(np.concatenate([probabilities[truth] for probabilities, truth in found]))
    moves = np.abs(np.array(scores[1:]) - scores[0]).max(axis=0)
    return (
        f"Moving the input by 1 to 5 bases changes {(moves > 0.1).sum()} of {len(moves):,} sites "
        f"({(moves > 0.1).mean():.2%}) by over 0.1, and none by over {moves.max():.2f}."
    )


def between_genes(predictor: Predictor, dataset: Dataset, every: int) -> str:
    """Calls on both strands, for each megabase of the genome. A piece's strands are neighbours."""
    numbers = [number for number in range(len(dataset)) if number // 2 % every == 0]
    calls, bases = np.zeros(len(THRESHOLDS)), 0
    for probabilities in predictor.probabilities(map(Span.of, dataset.examples(numbers))):
        calls += [(probabilities >= threshold).sum() for threshold in THRESHOLDS]
        bases += len(probabilities)
    megabases = bases / 2e6
    rates = (f"{n / megabases:.0f} at {at}" for n, at in zip(calls, THRESHOLDS, strict=True))
    return f"Calls a megabase, in {megabases:.1f} Mb between genes: {', '.join(rates)}."


def agreement(predictor: Predictor, teachers: Predictor, dataset: Dataset, seed: int) -> str:
    rng = np.random.default_rng(seed)
    bases = mutated_copy(dataset.examples(), Consensus.of(dataset.examples()), rng).bases
    span = Span(bases, teachers.context, len(bases) - teachers.context)
    (ours,), (theirs,) = predictor.probabilities([span]), teachers.probabilities([span])
    either = np.maximum(ours, theirs) >= 0.1
    return (
        f"In a mutated copy, at the {either.sum():,} places where either reaches 0.1, the model "
        f"differs from the teachers' mean by {np.abs(ours - theirs)[either].mean():.3f} on average."
    )


@click.command()
@click.argument("folder", type=INPUT_FOLDER)
@models_option
@click.option("--validation", is_flag=True, help=f"Use chromosomes {VALIDATION}, not {TEST}.")
@click.option("--chromosomes", help="Use these instead.")
@click.option("--only", "parts", type=click.Choice(PARTS), multiple=True, default=PARTS)
@click.option("--teacher", "teachers", multiple=True, help="Also measure agreement with these.")
@click.option("--between", default="20", help="The chromosome for calls between genes.")
@click.option("--every", default=1, help="Take one in this many pieces between genes.")
@click.option("--variants", "count", default=1000, help="Coding variants of each kind.")
@seed_option
@threads_option
def measure(
    folder: Path,
    models: tuple[str, ...],
    validation: bool,
    chromosomes: str | None,
    parts: tuple[str, ...],
    teachers: tuple[str, ...],
    between: str,
    every: int,
    count: int,
    seed: int,
    threads: int | None,
) -> None:
    prepare_cpu(threads)
    predictor = Predictor(load_models(models))
    genome, gtf, table = (folder / n for n in ("GRCh37.fa", "annotation.gtf.gz", "canonical.tsv"))
    chosen = (chromosomes or (VALIDATION if validation else TEST)).split(",")
    scoring = [f"--reference={genome}", f"--annotation={table}", "--distance=500"]
    scoring += [f"--model={model}" for model in models] + [f"--threads={threads}"] * bool(threads)

    with tempfile.TemporaryDirectory() as scratch:

        def dataset(name: str, annotation: Path, names: list[str], **options: bool) -> Dataset:
            examples = site_examples([(genome, annotation)], names, **options)
            write_dataset(examples, "site", Path(scratch, name))
            return Dataset(Path(scratch, name))

        canonical = dataset("canonical", table, chosen, own_sites=True)
        isoforms = dataset("isoforms", gtf, chosen)
        if "sites" in parts:
            rows = [
                accuracy("One transcript a gene", scored(predictor, canonical), canonical, seed)
            ]
            scores = scored(predictor, isoforms)
            rows.append(accuracy("Every isoform", scores, isoforms, seed))
            columns = ["True sites", "Sites", "Top-k", "AUC-PR", "Precision", "Recall"]
            print(markdown(columns, rows))
            columns = ["Probability", "Positions", "Mean probability", "Share that are sites"]
            print(markdown(columns, calibration(scores)))
        if "shifts" in parts:
            print(shifts(predictor, canonical), end="\n\n")
        if "between" in parts:
            pieces = dataset("between", gtf, [between], between=True)
            print(between_genes(predictor, pieces, every), end="\n\n")
        if teachers:
            print(
                agreement(predictor, Predictor(load_models(teachers)), isoforms, seed), end="\n\n"
            )
        if "coding" in parts:
            print(coding_variants(isoforms, count, scoring, seed))
        if "measured" in parts and not validation:
            print(
                measured_variants(folder / "measured-variants.tsv.gz", gtf, scoring, chosen, seed)
            )


if __name__ == "__main__":
    measure()
