"""How well a model tells variants that alter splicing from those that do not, as Markdown."""

import tempfile
from pathlib import Path

import click
import numpy as np
import polars as pl
from sklearn.metrics import average_precision_score, roc_auc_score

from hgsi.cli import main
from hgsi.cli.options import INPUT, models_option, seed_option, threads_option
from hgsi.variants.reading.vcf import COLUMNS, FILE_FORMAT
from hgsi.variants.writing.vcf import write_vcf

THRESHOLDS = (0.1, 0.2, 0.5, 0.8)
RESAMPLES = 200


def read_table(path: Path) -> pl.DataFrame:
    return pl.read_csv(path, separator="\t", infer_schema=False).rename(str.lower)


def highest_scores(variants: pl.DataFrame, arguments: list[str]) -> pl.Series:
    """Each variant's highest delta in any gene, or null if it has none."""
    with tempfile.TemporaryDirectory() as folder:
        source, table = Path(folder, "in.vcf"), Path(folder, "scores.tsv")
        with write_vcf(source, [FILE_FORMAT, COLUMNS]) as write:
            rows = variants.select("chrom", "pos", "id", "ref", "alt").iter_rows()
            write([field.encode() for field in (*row, ".", ".", ".")] for row in rows)
        files = [f"--input={source}", f"--output={folder}/out.vcf", f"--table={table}"]
        if status := main(["variants", *files, *arguments]):
            raise SystemExit(status)
        scores = read_table(table).group_by("id")
    highest = scores.agg(pl.col("ds_max").cast(pl.Float64, strict=False).max())
    return variants.join(highest, on="id", how="left", maintain_order="left")["ds_max"]


def row(name: str, method: str, labels: np.ndarray, scores: np.ndarray, seed: int) -> str:
    draws = np.random.default_rng(seed).integers(len(labels), size=(RESAMPLES, len(labels)))
    low, high = np.quantile([roc_auc_score(labels[i], scores[i]) for i in draws], [0.025, 0.975])
    cells = [name, method, f"{len(labels):,}", f"{labels.sum():,}"]
    cells.append(f"{roc_auc_score(labels, scores):.3f} ({low:.3f}-{high:.3f})")
    cells.append(f"{average_precision_score(labels, scores):.3f}")
    for threshold in THRESHOLDS:
        called = scores.round(2) >= threshold
        cells.append(f"{called[labels].mean():.2f} / {1 - called[~labels].mean():.2f}")
    return f"| {' | '.join(cells)} |"


@click.command()
@click.argument("measured", type=INPUT)
@click.option("-R", "--reference", type=INPUT, required=True, help="GRCh37.")
@click.option("-A", "--annotation", required=True)
@click.option("-D", "--distance", default=500, show_default=True)
@models_option
@seed_option
@threads_option
def measure(
    measured: Path,
    reference: Path,
    annotation: str,
    distance: int,
    models: tuple[str, ...],
    seed: int,
    threads: int | None,
) -> None:
    """MEASURED has the columns set, chrom, pos, ref, alt, label and spliceai."""
    variants = read_table(measured).with_columns(id=pl.int_range(pl.len()).cast(pl.String))
    arguments = [f"--reference={reference}", f"--annotation={annotation}", f"-D{distance}"]
    arguments += [f"--model={model}" for model in models] + [f"--threads={threads}"] * bool(threads)
    scores = highest_scores(variants, arguments)
    variants = variants.with_columns(
        pl.col("spliceai").cast(pl.Float64), score=scores.fill_null(0), label=pl.col("label") == "1"
    )
    columns = ["Set", "Scores", "Variants", "Altering", "AUROC (95% interval)", "AUC-PR"]
    columns += [f"At {threshold}" for threshold in THRESHOLDS]
    print(f"| {' | '.join(columns)} |\n" + "|---" * len(columns) + "|")
    for (name,), group in variants.group_by("set", maintain_order=True):
        for method, column in (("hgsi", "score"), ("SpliceAI, published", "spliceai")):
            if (known := group.drop_nulls(column)).height:
                print(row(name, method, known["label"].to_numpy(), known[column].to_numpy(), seed))
    print(
        "\nEach threshold shows sensitivity / specificity. "
        f"{scores.null_count()} variants that hgsi did not score count as 0."
    )


if __name__ == "__main__":
    measure()
