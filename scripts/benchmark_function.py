"""Score one tree and a forest on the yeast benchmarks of Vens et al. (2008), as Markdown."""

import time
from pathlib import Path

import click
from threadpoolctl import threadpool_limits

from hgsi.cli.options import INPUT_FOLDER, seed_option
from hgsi.function.problem import from_arff
from hgsi.function.study import Study

SETS = ("eisen_FUN", "derisi_FUN", "cellcycle_FUN", "seq_FUN", "eisen_GO", "derisi_GO")


@click.command()
@click.argument("folder", type=INPUT_FOLDER)
@click.argument("sets", nargs=-1)
@click.option("--trees", type=int, multiple=True, default=(1, 100), help="May be repeated.")
@seed_option
def benchmark(folder: Path, sets: tuple[str, ...], trees: tuple[int, ...], seed: int) -> None:
    """FOLDER holds SET.train.arff.gz, SET.valid.arff.gz and SET.test.arff.gz."""
    print("| Set | Trees | Beta | Leaf | Level | Baseline | Average precision | CPU s |")
    print("|---" * 8 + "|")
    for name in sets or SETS:
        paths = [folder / f"{name}.{part}.arff.gz" for part in ("train", "valid", "test")]
        for count in trees:
            start = time.process_time()
            with threadpool_limits(1):
                summary = Study(from_arff(*paths), count, seed).summary
            settings = [summary[key] for key in ("trees", "beta", "smallest_leaf", "level")]
            print(
                f"| {name} | {' | '.join(f'{value:g}' for value in settings)} "
                f"| {summary['class_frequency_baseline']:.4f} | {summary['average_precision']:.4f} "
                f"| {time.process_time() - start:.1f} |",
                flush=True,
            )


if __name__ == "__main__":
    benchmark()
