"""Arguments and options that several commands share."""

import os
from pathlib import Path
from typing import Any

import click

from hgsi.errors import HgsiError
from hgsi.formats import FIGURE, dataset_files, require_format


class Output(click.Path):
    """A file to write. Given the endings of its format, it refuses a name that says another."""

    def __init__(self, *suffixes: str, has_neighbours: bool = False) -> None:
        super().__init__(dir_okay=False, readable=False, path_type=Path)
        self.suffixes = suffixes
        self.has_neighbours = has_neighbours  # other outputs go beside it

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        from hgsi.files import is_stream

        path = super().convert(value, param, ctx)
        if self.has_neighbours and is_stream(Path(value)):
            self.fail(f"{value} is not a file, so nothing can be written beside it", param, ctx)
        if self.suffixes:
            try:
                require_format(Path(value), *self.suffixes)
            except HgsiError as error:
                self.fail(str(error), param, ctx)
        return path


INPUT = click.Path(exists=True, dir_okay=False, path_type=Path)
INPUT_OR_STDIN = click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path)
INPUT_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
OUTPUT = Output()
FIGURE_OUTPUT = Output(*FIGURE)
JSON_OUTPUT = Output(".json")
SECTION_OUTPUT = Output(".json", has_neighbours=True)
TABLE_OUTPUT = Output(".tsv")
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


class Command(click.Command):
    """A command that cannot write over one of its own inputs, or write one file twice."""

    def invoke(self, ctx: click.Context) -> Any:
        from hgsi.files import command_files

        refuse_overwriting(ctx)
        with command_files(*_named_files(ctx)):
            return super().invoke(ctx)


def refuse_overwriting(context: click.Context, *more_outputs: Path) -> None:
    """Refuse now, before any work, what `hgsi.files` would refuse on writing."""
    from hgsi.files import STANDARD_STREAM, is_among, is_stream

    inputs, outputs = _named_files(context)
    outputs += more_outputs
    if outputs.count(STANDARD_STREAM) > 1:
        raise click.UsageError("two outputs would go to standard output. Name a file for one.")
    # A device, such as /dev/null, may take any number of outputs.
    files = [path.resolve() for path in outputs if not is_stream(path)]
    for path in files:
        if is_among(path, inputs):
            raise click.UsageError(f"the output would replace the input {path}")
        if files.count(path) > 1:
            raise click.UsageError(f"two outputs have the same name, {path.name}")


def _named_files(context: click.Context) -> tuple[list[Path], list[Path]]:
    """A command's inputs and its outputs."""
    inputs: list[Path] = []
    outputs: list[Path] = []
    for parameter in context.command.params:
        value = context.params.get(parameter.name or "")
        for each in value if isinstance(value, tuple) else [value]:
            if parameter.type is INPUT_OR_STDIN:
                inputs.append(each or Path("-"))
            elif not isinstance(each, str | Path):
                continue
            elif isinstance(parameter.type, Output):
                outputs.append(Path(each))
            elif parameter.type is INPUT_FOLDER:
                inputs += dataset_files(Path(each))
            elif os.path.exists(each):  # noqa: PTH110  (Path.exists raises on a long text)
                inputs.append(Path(each))
    return inputs, outputs
