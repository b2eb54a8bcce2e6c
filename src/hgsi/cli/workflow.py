"""The command that runs the whole workflow."""

import os
import sys
from itertools import takewhile
from pathlib import Path

import click

from hgsi import bundle

CONFIG_OPTIONS = ("--configfile", "--configfiles")


@click.command(context_settings={"ignore_unknown_options": True})
@click.option("--example", is_flag=True, help="Run on the embedded example, with small models.")
@click.option("--slurm", is_flag=True, help="Submit the jobs through the SLURM profile.")
@click.argument("arguments", metavar="[SNAKEMAKE ARGUMENTS]", nargs=-1, type=click.UNPROCESSED)
def workflow(example: bool, slurm: bool, arguments: tuple[str, ...]) -> None:
    """Run the Snakemake workflow in the current folder."""
    from hgsi.workflow.config import check_config

    words: list[str] = []
    for word in arguments:
        option, equals, value = word.partition("=")
        words += [option, value] if equals and option in CONFIG_OPTIONS else [word]
    # Snakemake heeds only the last of these options.
    given = [at + 1 for at, word in enumerate(words) if word in CONFIG_OPTIONS][-1:]
    # It reads them before the Snakefile can, and ends in a traceback if one is not UTF-8.
    for word in takewhile(lambda word: word[:1] != "-", words[given[0] :] if given else []):
        if Path(word).is_file():
            check_config(Path(word))
    if example:
        words += [] if given else ["--configfile"]
        words.insert(given[0] if given else len(words), str(bundle.ROOT / "config/example.yaml"))
    options = ["--snakefile", str(bundle.ROOT / "workflow/Snakefile")]
    if slurm:
        options += ["--profile", str(bundle.ROOT / "workflow/profiles/slurm")]
    os.execv(sys.executable, [sys.executable, "-m", "snakemake", *options, *words])
