import os
from pathlib import Path

import pytest
from helpers import Mirror, cut_genes, succeed
from hypothesis import settings

from hgsi.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

# Tests compare to more decimals than bfloat16 keeps, so they must not get it by chance.
os.environ["HGSI_FLOAT32"] = "1"

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def shared():
    """Real data that cannot be shipped. Tests that need it are skipped in a bare clone."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("../shared/data is absent")
    return folder


@pytest.fixture(scope="session", autouse=True)
def one_thread():
    import torch

    torch.set_num_threads(1)


@pytest.fixture(autouse=True)
def denormals():
    """Commands turn them off for speed, and Hypothesis then refuses to draw floats."""
    import torch

    torch.set_flush_denormal(False)


@pytest.fixture(scope="session")
def genes(tmp_path_factory):
    """A few short genes of the example, each on a contig of its own: (FASTA, GTF)."""
    return cut_genes(tmp_path_factory.mktemp("genes"), 24)


@pytest.fixture(scope="session")
def junctions(genes, tmp_path_factory):
    """A junction dataset and its unseen split."""
    folder = tmp_path_factory.mktemp("junctions")
    succeed("pairs", *genes, "-o", folder / "pairs.tsv")
    succeed("shards", folder / "pairs.tsv", "-o", folder / "dataset")
    succeed("split", folder / "dataset", "-o", folder / "split.json")
    return folder / "dataset", folder / "split.json"


@pytest.fixture(scope="session")
def sites(genes, tmp_path_factory):
    """A site dataset and its unseen split."""
    folder = tmp_path_factory.mktemp("sites")
    succeed("genes", *genes, "-o", folder / "dataset")
    succeed("split", folder / "dataset", "-o", folder / "split.json")
    return folder / "dataset", folder / "split.json"


@pytest.fixture
def fail(capsys):
    """Run a command that must be refused, and return its message."""

    def run(*arguments):
        capsys.readouterr()
        assert main([str(each) for each in arguments]) != 0
        return capsys.readouterr().err

    return run


@pytest.fixture
def mirror(tmp_path):
    with Mirror(tmp_path / "pub") as server:
        yield server
