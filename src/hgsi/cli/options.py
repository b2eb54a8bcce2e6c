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
gpus_option = click.option(
    "--gpus",
    type=click.IntRange(min=0),
    default=1,
    help="GPUs to wait for and use, if there are any. 0 keeps to the CPU.",
)
models_option = click.option(
    "--model",
    "models",
    multiple=True,
    metavar="MODEL",
    help='A model file, "spliceai", or a folder of SpliceAI\'s Keras files. Repeat it for an '
    "ensemble.  [default: the shipped human model]",
)


def _parse_part(_: click.Context, __: click.Parameter, text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    number, _slash, count = text.partition("/")
    if not (number.isdecimal() and count.isdecimal() and 1 <= int(number) <= int(count)):
        raise click.BadParameter("expected a part and a number of parts, such as 2/8")
    return int(number), int(count)


part_option = click.option(
    "--part", metavar="N/M", callback=_parse_part, help="Do only the Nth of M parts of the work."
)


def refuse_overwriting(output: Path | None, *inputs: Path) -> None:
    for path in inputs:
        if output and output.is_file() and path.is_file() and output.samefile(path):
            raise click.UsageError(f"the output would replace the input {path}")
