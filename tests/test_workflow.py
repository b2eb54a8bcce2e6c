"""The workflow, run as users run it."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
import tomllib
import zipfile
from dataclasses import asdict

import pandas as pd
import pytest
import yaml
from helpers import EXAMPLE, ROOT, TINY, succeed, tiny_esm

from hgsi import HgsiError
from hgsi.bundle import SHIPPED_MODEL
from hgsi.models.model import Model
from hgsi.training.settings import resolve
from hgsi.workflow.config import check_config

WORKFLOW = [sys.executable, "-m", "hgsi", "workflow"]


def workflow(folder, config, *arguments, succeeds=True, environment=None):
    # As saved on Windows.
    (folder / "my config.yaml").write_text(yaml.safe_dump(config), "utf-8-sig", newline="\r\n")
    command = [*WORKFLOW, *arguments, "--cores=2", "--configfile", "my config.yaml"]
    run = subprocess.run(command, cwd=folder, capture_output=True, text=True, env=environment)
    assert (run.returncode == 0) == succeeds, run.stdout + run.stderr
    return run.stdout + run.stderr


def planned(folder, config, *arguments, **options):
    """How many jobs of each rule would run."""
    output = workflow(folder, config, *arguments, "--dry-run", "--quiet=rules", **options)
    return {rule: int(count) for rule, count in re.findall(r"(?m)^([\w-]+) +(\d+)$", output)}


def small(backbone, **settings):
    return {
        "results": "my results",
        "threads": 1,
        "junction": {
            "splits": ["unseen"],
            "backbones": [backbone],
            "settings": {backbone: TINY[backbone] | settings},
        },
        "site": {"backbones": []},
    }


def test_the_default_run_plans_every_model(tmp_path):
    jobs = planned(tmp_path, {"seed": 42}, "--resources", "gpu=8")
    assert jobs["train"] == jobs["evaluate"] == 2 * 7 + 2
    assert (
        jobs["download_genome"] == jobs["download_annotation"] == jobs["download_pretrained"] == 1
    )


def test_a_species_of_a_collection_trained_on_four_gpus_of_one_node(tmp_path):
    species = "fungi_ascomycota1_collection/a_b"
    config = small("gru", gpus=4) | {"ensembl": {"species": species, "division": "fungi"}}
    output = workflow(tmp_path, config, "--dry-run", "--printshellcmds")
    assert re.search(f"download genome --species={species} .* -o resources/a_b.112.fa.gz", output)
    (resources,) = re.findall("resources: .*gpu=4.*", output)
    assert "nodes=1" in resources


def test_reproduce_paper_ignores_changed_settings(tmp_path):
    config = small("gru", epochs=1) | {"seed": 7}
    output = workflow(tmp_path, config, "reproduce-paper", "--dry-run", "--printshellcmds")
    commands = re.findall(r"hgsi train .*", output)
    assert len(commands) == 6
    settings = {each for command in commands for each in re.findall(r"--set=(\S+)", command)}
    pretrained = "resources/pretrained/InstaDeepAI/nucleotide-transformer-500m-human-ref"
    assert settings == {"seed=42", f"pretrained={pretrained}"}
    assert re.search("hgsi split .* --method=paper --seed=42", output)


@pytest.mark.parametrize("config", [{"sead": 1}, {"junction": {"settings": {"gru": {"heads": 1}}}}])
def test_a_misspelt_key_is_rejected(tmp_path, config):
    assert re.search(
        "'(sead|heads)' was unexpected", workflow(tmp_path, config, "-n", succeeds=False)
    )


def test_from_a_mirror_to_the_report_and_only_what_changed_again(mirror, genes, tmp_path):
    mirror.add_human(*genes)
    tiny_esm(tmp_path / "my esm")
    config = small("lstm", epochs=1, learning_rate="1e-2") | {
        "ensembl": {"mirror": mirror.url},
        "pretrained": "my esm",
        "note": "$(touch injected) {results} <b>",
        "scan": {"parts": 2},
    }
    config["junction"]["backbones"].append("transformer")
    config["junction"]["settings"]["transformer"] = {"epochs": 1}
    config["site"] = {
        "backbones": ["horizon"],
        "settings": {"horizon": {"start_from": "human", "epochs": 0.2}},
    }
    workflow(tmp_path, config, "all", "scan", "--resources", "gpu=8")

    results = tmp_path / "my results"
    table = pd.read_csv(results / "junction/unseen/table2.tsv", sep="\t")
    assert table["method"].tolist() == ["H-GSI-LSTM", "H-GSI-Transformer", "Lookup"]
    assert pd.read_csv(results / "site/unseen/table.tsv", sep="\t")["top_k"][0] > 0.5
    page = (results / "report.html").read_text()
    assert page.count('src="data:image/png') == page.count("src=") == 8
    assert "$(touch injected) {results} &lt;b&gt;" in page
    recorded = json.loads((results / "junction/unseen/metrics/lstm.json").read_text())
    assert recorded["model"]["training"]["learning_rate"] == 0.01
    assert recorded["model"]["inputs"].items() >= recorded["inputs"].items()
    succeed("predict", genes[0], "-o", tmp_path / "whole.bed")
    merged, whole = (
        pd.read_csv(path, sep="\t", header=None, usecols=[0, 1, 3, 5])
        for path in (results / "scan/sites.bed", tmp_path / "whole.bed")
    )
    assert merged.equals(whole)

    config |= {"threads": 2, "gpus": 0, "ensembl": {"mirror": None}}
    assert planned(tmp_path, config) == {}
    config["junction"]["settings"]["lstm"]["epochs"] = 2
    assert planned(tmp_path, config) == {
        "train": 1,
        "evaluate": 1,
        "table2": 1,
        "html": 1,
        "all": 1,
        "total": 5,
    }
    config["junction"]["settings"]["lstm"]["epochs"] = 1
    assert planned(tmp_path, config | {"note": "other"}) == {"html": 1, "all": 1, "total": 2}
    assert planned(tmp_path, config | {"scan": {"parts": 2, "threshold": 0.9}}, "scan")["scan_part"]
    # As after a failed attempt with new settings, whose old metrics must not stand.
    (results / "junction/unseen/models/lstm.safetensors").unlink()
    assert planned(tmp_path, config)["evaluate"] == 1


def test_the_companion_targets_join_the_report(genes, junctions, tmp_path):
    pairs = pd.read_csv(junctions[0].parent / "pairs.tsv", sep="\t")
    terms = [f"[Term]\nid: X:{n}\nname: class {n}\nis_a: X:9\n" for n in range(2)]
    (tmp_path / "x.obo").write_text("\n".join([*terms, "[Term]\nid: X:9\nname: any\n"]))
    rows = [f"{gene}\tX:{n % 2}\n" for n, gene in enumerate(pairs["gene"].unique())]
    (tmp_path / "x.tsv").write_text("".join(rows))
    (tmp_path / "s.bed").write_text("".join(f"{n}\t500\t501\tdonor\t0\t+\n" for n in (1, 2, 3)))
    config = {
        "genome": str(genes[0]),
        "annotation": str(genes[1]),
        "junction": {"backbones": []},
        "site": {"backbones": []},
        "function": {"ontology": "x.obo", "annotations": "x.tsv", "fewest_members": 2},
        "motifs": {"sites": "s.bed"},
    }
    workflow(tmp_path, config)
    assert (tmp_path / "results/report.html").read_text().count("<h2") == 2
    assert len((tmp_path / "results/motifs/structures.dbn").read_text().splitlines()) == 9
    assert "set motifs.fasta" in workflow(tmp_path, {"results": "other"}, "motifs", succeeds=False)


def test_an_older_input_or_a_lost_step_hides_no_change(genes, tmp_path):
    """Jobs are only marked as done, so that no model need run."""
    calls, model = tmp_path / "calls.vcf", tmp_path / "package/hgsi/models/human.safetensors"
    calls.write_text("old")
    shutil.copytree(ROOT / "src/hgsi", tmp_path / "package/hgsi")
    for folder in ("workflow", "config", "envs"):
        shutil.copytree(ROOT / folder, tmp_path / "package/hgsi/bundled" / folder)
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "package")}
    config = small("lstm") | {"genome": str(genes[0]), "annotation": str(genes[1])}
    config["variants"] = {"vcfs": {"calls": "calls.vcf"}}
    targets = ["scan", "variants", "my results/junction/unseen/table2.tsv"]
    for line in workflow(tmp_path, config, *targets, "--summary").splitlines():
        if line.startswith("my results/"):
            output = tmp_path / line.split("\t")[0]
            output.parent.mkdir(parents=True, exist_ok=True)
            output.mkdir() if output.name == "dataset" else output.touch()
    workflow(tmp_path, config, *targets, "--touch", "--forceall", environment=environment)
    workflow(tmp_path, config, *targets, "--delete-temp-output", environment=environment)
    model.touch()
    assert planned(tmp_path, config, *targets, environment=environment) == {}

    def replace(path):
        path.write_text("new")
        os.utime(path, (0, 0))

    replace(calls)
    # As after a job that failed with new settings, and so lost its old model.
    (tmp_path / "my results/junction/unseen/models/lstm.safetensors").unlink()
    config["junction"]["settings"]["lstm"]["epochs"] = 2
    jobs = planned(tmp_path, config, *targets, environment=environment)
    assert {"variants_part", "variants_merge", "train", "evaluate", "table2"} <= jobs.keys()
    assert not {"scan_part", "index", "split"} & jobs.keys()
    replace(model)
    assert "scan_part" in planned(tmp_path, config, "scan", environment=environment)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b"variants:\n  vcfs: {0123: a.vcf}", "line 2: YAML reads 0123 as 83"),
        (b"variants: {vcfs: {NO: a.vcf}}", "YAML reads NO as False"),
        (b"variants: {vcfs: {1.10: a.vcf}}", "YAML reads 1.10 as 1.1"),
        (b"unseen: {test: [20_2515253]}", "YAML reads 20_2515253 as 202515253"),
        (b"variants:\n  vcfs:\n    7: a.vcf\n    '7': b.vcf", "line 4: 7 is given twice"),
        ("note: M\xfcller".encode("cp1252"), "is not UTF-8"),
    ],
)
def test_a_config_that_yaml_would_change_is_refused(tmp_path, text, message):
    (tmp_path / "c.yaml").write_bytes(text)
    with pytest.raises(HgsiError, match=message):
        check_config(tmp_path / "c.yaml")


def test_both_ways_to_start_check_the_config(tmp_path):
    (tmp_path / "c.yaml").write_text("seed: 1\nseed: 2\n")
    snakemake = [sys.executable, "-m", "snakemake", "-s", ROOT / "workflow/Snakefile"]
    for command in (WORKFLOW, snakemake):
        run = subprocess.run(
            [*command, "-n", "--configfile=c.yaml"], cwd=tmp_path, capture_output=True, text=True
        )
        assert run.returncode and "seed is given twice" in run.stdout + run.stderr


def test_names_in_quotes_and_aliases_pass(tmp_path):
    text = "results: &r 'x'\nnote: *r\nvariants: {vcfs: {'0123': a.vcf, 7: a.vcf}}\n"
    (tmp_path / "c.yaml").write_text(text)
    (tmp_path / "a.vcf").touch()
    command = [*WORKFLOW, "variants", "-n", "--example", "--configfile=c.yaml"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "x/variants/0123.vcf.gz" in run.stdout and "x/variants/7.vcf.gz" in run.stdout


def test_small_files_get_fewer_jobs(tmp_path):
    config = {"variants": {"vcfs": {"calls": str(EXAMPLE / "variants.vcf")}}}
    downloaded = planned(tmp_path, config, "scan", "variants")
    assert (downloaded["scan_part"], downloaded["variants_part"]) == (8, 1)
    assert planned(tmp_path, {"example": True}, "scan")["scan_part"] == 1


def test_a_killed_workflow_carries_on(junctions, tmp_path):
    config = small("lstm", epochs=100) | {"pairs": str(junctions[0].parent / "pairs.tsv")}
    (tmp_path / "c.yaml").write_text(yaml.safe_dump(config))
    target = "my results/junction/unseen/models/lstm.safetensors"
    environment = os.environ | {"HGSI_CHECKPOINT_SECONDS": "0"}
    with subprocess.Popen(
        [*WORKFLOW, target, "--cores=1", "--configfile=c.yaml"],
        cwd=tmp_path, env=environment, start_new_session=True, stderr=subprocess.DEVNULL,
    ) as run:  # fmt: skip
        while not (tmp_path / f"{target}.checkpoint").exists():
            assert run.poll() is None
            time.sleep(0.02)
        os.killpg(run.pid, signal.SIGKILL)
    assert not (tmp_path / target).exists()
    workflow(tmp_path, config, "--unlock")
    assert "Resuming from step" in workflow(tmp_path, config, target)
    assert Model.load(tmp_path / target).provenance["curve"][-1]["epoch"] == 100


def test_a_wheel_runs_the_example_anywhere(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    assert (tmp_path / "site/hgsi/models/human.safetensors").exists()
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    target = "results/example/junction/pairs.tsv"
    output = workflow(tmp_path, {"seed": 1}, target, "--example", environment=environment)
    assert "site/hgsi/bundled/resources/example/genome.fa.gz" in output
    assert len(pd.read_csv(tmp_path / target, sep="\t")) > 500


def test_the_conda_environment_has_the_pinned_dependencies():
    def name(requirement):
        return re.split("[=>]", requirement)[0].lower()

    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    pins = yaml.safe_load((ROOT / "envs/hgsi.yaml").read_text())["dependencies"][-1]["pip"]
    needed = {name(each) for each in project["dependencies"] if "snakemake" not in each}
    assert set(map(name, pins)) == needed
    assert set(pins) <= set((ROOT / "envs/constraints.txt").read_text().splitlines())


def test_teachers_add_lessons_as_parallel_jobs(genes, tmp_path):
    student = TINY["horizon"] | {"reader": 8, "epochs": 0.1, "window": 768}
    config = {
        "genome": str(genes[0]),
        "annotation": str(genes[1]),
        "threads": 1,
        "junction": {"backbones": []},
        "distil": {"teachers": ["human"], "copies": 1, "parts": 1},
        "site": {"backbones": ["horizon"], "settings": {"horizon": student}},
    }
    model = "results/site/unseen/models/horizon.safetensors"
    workflow(tmp_path, config, model)
    kinds = [kind for kind, *_ in Model.load(tmp_path / model).provenance["lessons"]]
    assert kinds == ["genes", "opposite", "between", "mutated"]
    config["distil"]["copies"] = 3
    assert planned(tmp_path, config, model) == {"lesson": 2, "train": 1, "total": 3}


def test_the_shipped_model_was_made_by_its_config():
    config = yaml.safe_load((ROOT / "config/human-model.yaml").read_text())
    model = Model.load(SHIPPED_MODEL)
    training, sizes = resolve("horizon", config["site"]["settings"]["horizon"])
    assert model.provenance["training"] == asdict(training)
    assert model.network.settings.items() >= sizes.items()
    assert len(model.provenance["lessons"]) == 3 + config["distil"]["copies"]
    assert model.provenance["split"]["held_out"].startswith("chromosomes 3, 5, 7, 9 (test)")
