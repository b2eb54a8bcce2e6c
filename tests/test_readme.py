"""The manual: its commands run, and its links lead somewhere."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from helpers import EXAMPLE, ROOT

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "config/README.md"]


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text("utf-8"))


def test_the_readmes_commands(tmp_path):
    for name in ("Makefile", "config", "workflow"):
        (tmp_path / name).symlink_to(ROOT / name)
    (tmp_path / ".venv").symlink_to(sys.prefix)
    shutil.copytree(EXAMPLE, tmp_path / "resources/example")
    script = "".join(blocks(ROOT / "README.md", "sh"))
    # These two are only planned: one would download a genome, and the other is running now.
    script = script.replace("snakemake ", "snakemake --dry-run ")
    script = script.replace("make test", "make --dry-run test")
    run = subprocess.run(
        ["bash", "-eo", "pipefail", "-c", script],
        cwd=tmp_path, capture_output=True, text=True,
        env=os.environ | {"MAKEFLAGS": "INSTALLED="},
    )  # fmt: skip
    assert run.returncode == 0, run.stderr[-3000:]
    assert "download_genome" in run.stdout

    results = tmp_path / "results/example"
    assert (results / "report.html").stat().st_size > 100_000
    paper = pd.read_csv(results / "junction/paper/table2.tsv", sep="\t")
    assert len(paper) == 8 and (paper["auc_pr"] > 0.01).all()  # chance is 0.006
    assert pd.read_csv(results / "site/unseen/table.tsv", sep="\t")["top_k"][0] > 0.5
    assert "373396\t373397\tdonor" in (tmp_path / "sites.bed").read_text()
    scores = dict(
        re.findall(r"\t\d+\t(\S+)\t.*HGSI_MAX=([\d.]+)", (tmp_path / "scored.vcf").read_text())
    )
    assert float(scores["donor_deleted"]) > 0.8 > 0.1 > float(scores["deep_intronic"])
    assert "c.931C\\u003eG" in (results / "variants/trio.html").read_text()
    assert (tmp_path / "explain.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=str)
def test_the_python_examples(page):
    names = {}
    exec("".join(blocks(page, "python")), names)
    assert "model" in names


def test_links():
    def anchors(page):
        titles = re.findall(r"(?m)^#+ (.*)", page.read_text("utf-8"))
        return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}

    for page in PAGES:
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = Path(page.parent, file) if file else page
            assert target.exists() and (not anchor or anchor in anchors(target)), (page, file)
