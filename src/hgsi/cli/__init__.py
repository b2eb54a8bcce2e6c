"""The command line. Commands import the library only when they run, so help is instant."""

import importlib
import io
import logging
import os
import pkgutil
import signal
import sys
from collections.abc import Sequence

import click

from hgsi import __version__
from hgsi.errors import HgsiError


@click.group(context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(__version__, prog_name="hgsi")
def hgsi() -> None:
    """Find splice sites and score splicing variants."""


for _module in pkgutil.iter_modules(__path__):
    for _value in vars(importlib.import_module(f"{__name__}.{_module.name}")).values():
        if isinstance(_value, click.Command):
            hgsi.add_command(_value)


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    log = logging.getLogger("hgsi")
    log.handlers = [logging.StreamHandler()]
    log.setLevel(logging.INFO)
    try:
        arguments = list(sys.argv[1:] if argv is None else argv)
        return int(hgsi.main(arguments, "hgsi", standalone_mode=False, obj=arguments) or 0)
    except click.ClickException as error:
        error.show()
        return error.exit_code
    except click.Abort:
        return 128 + signal.SIGINT
    except (HgsiError, OSError) as error:
        click.echo(f"hgsi: error: {error}", err=True)
        return 1


def run() -> None:
    # Unwinding on SIGTERM, as on Ctrl-C, removes half-written files.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    # Threads that spin while they wait starve other jobs on the same cores.
    os.environ.setdefault("GOMP_SPINCOUNT", "10000")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # as in files, whatever the locale
    sys.exit(main())
