"""The command that runs the whole workflow."""

import os
import sys

import click

from hgsi import bundle


@click.command(context_settings={"ignore_unknown_options": True})
@click.option("--example", is_flag=True, help="Run on the embedded example, with small models.")
@click.option("--slurm", is_flag=True, help="Submit the jobs through the SLURM profile.")
@click.argument("arguments", metavar="[SNAKEMAKE ARGUMENTS]", nargs=-1, type=click.UNPROCESSED)
def workflow(example: bool, slurm: bool, arguments: tuple[str, ...]) -> None:
    """Run the Snakemake workflow in the current folder."""
    words = list(arguments)
    if example:
        # Snakemake heeds only the last --configfile, so ours must join the user's.
        given = [at for at, word in enumerate(words) if word in ("--configfile", "--configfiles")]
        words += [] if given else ["--configfile"]
        words.insert(
            given[-1] + 1 if given else len(words), str(bundle.ROOT / "config/example.yaml")
        )
    options = ["--snakefile", str(bundle.ROOT / "workflow/Snakefile")]
    if slurm:
        options += ["--profile", str(bundle.ROOT / "workflow/profiles/slurm")]
    os.execv(sys.executable, [sys.executable, "-m", "snakemake", *options, *words])
