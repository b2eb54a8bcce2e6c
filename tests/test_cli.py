"""What every command has in common."""

import signal
import subprocess
import sys
import time

from helpers import EXAMPLE

HGSI = [sys.executable, "-m", "hgsi"]
GENOME, ANNOTATION = EXAMPLE / "genome.fa.gz", EXAMPLE / "annotation.gtf.gz"


def test_help_imports_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "hgsi", "--help"]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in run.stderr.splitlines()}
    assert "click" in imported and not imported & {"numpy", "torch", "polars", "snakemake"}


def test_a_closed_pipe_ends_quietly():
    command = [*HGSI, "pairs", GENOME, ANNOTATION]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as run:
        assert run.stdout.readline().startswith(b"id\t")
        run.stdout.close()
        assert run.stderr.read() == b""


def test_ctrl_c_ends_quietly_and_leaves_nothing(tmp_path):
    with subprocess.Popen(
        [*HGSI, "predict", GENOME, "-o", tmp_path / "sites.bed"],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a shell's & ignores it
    ) as run:
        while not any(path.stat().st_size for path in tmp_path.glob(".hgsi-*/*")):
            assert run.poll() is None
            time.sleep(0.02)
        run.send_signal(signal.SIGINT)
        assert run.stderr.read().strip() == b""
    assert run.returncode == 130 and not list(tmp_path.iterdir())


def test_no_command_writes_over_its_input(junctions, fail, tmp_path):
    dataset, split = junctions
    assert "would replace the input" in fail("evaluate", dataset, split, "-o", split)
    (tmp_path / "alias").hardlink_to(split)
    assert "would replace the input" in fail("evaluate", dataset, split, "-o", tmp_path / "alias")
    assert "same name" in fail("motifs", GENOME, "-o", "x.txt", "--table", "./x.txt")
