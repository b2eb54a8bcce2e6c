"""Arguments and options that several commands share."""

from pathlib import Path

import click

INPUT = click.Path(exists=True, dir_okay=False, path_type=Path)
INPUT_OR_STDIN = click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path)
INPUT_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
OUTPUT = click.Path(dir_okay=False, readable=False, path_type=Path)
OUTPUT_FOLDER = click.Path(file_okay=False, path_type=Path)

seed_option = click.option(
    "--seed", type=click.IntRange(min=0), default=42, help="Seed of every random choice."
)
threads_option = click.option(
    "--threads", type=click.IntRange(min=1), help="CPU threads.  [default: all available]"
)
