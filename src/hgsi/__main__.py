from hgsi.cli import run

run()
