# Paths and functions that the rules share.

import json
import shlex
import sys

from snakemake.settings.types import DeploymentMethod

from hgsi.bundle import SHIPPED_MODEL

RESULTS = Path(config["results"])
ENVIRONMENT = str(ROOT / "envs/hgsi.yaml")

# In a rule, `hgsi` is this very copy of the package, whether or not it is on the PATH.
if DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method:
    HGSI = f"PYTHONPATH={shlex.quote(str(ROOT / 'src'))} python -m hgsi"
else:
    HGSI = f"{shlex.quote(sys.executable)} -m hgsi"
# The mirror is no parameter: changing it changes no file, and must not start everything again.
MIRROR = shlex.quote(config["ensembl"]["mirror"] or "")
VARIABLES = f"HGSI_MIRROR={MIRROR}"
# Given `--resources gpu=N`, training must not take to the CPU because CUDA cannot start.
if "gpu" in workflow.resource_settings.resources.keys():
    VARIABLES += " HGSI_GPUS_ALLOTTED=1"
shell.prefix('set -euo pipefail; hgsi() {{ {VARIABLES} {HGSI} "$@"; }}; ')

# Snakemake cannot see changes to the package. Raise a stage's number when its output changes.
VERSIONS = {
    "pairs": 1,
    "dataset": 1,
    "split": 2,
    "train": 2,
    "evaluate": 2,
    "report": 1,
    "scan": 1,
    "variants": 2,
    "function": 1,
    "motifs": 1,
}

ENSEMBL = config["ensembl"]
RELEASE = ".".join(str(ENSEMBL[key]) for key in ("species", "build", "release") if ENSEMBL[key])
RELEASE = RELEASE.rpartition("/")[2]  # without the collection that a species may be in
EXAMPLE = ROOT / "resources/example"
if config["example"]:
    GENOME, ANNOTATION = EXAMPLE / "genome.fa.gz", EXAMPLE / "annotation.gtf.gz"
else:
    GENOME = config["genome"] or f"resources/{RELEASE}.fa.gz"
    ANNOTATION = config["annotation"] or f"resources/{RELEASE}.gtf.gz"
PAIRS = config["pairs"] or RESULTS / "junction/pairs.tsv"
INDEXED_GENOME = RESULTS / "genome/genome.fa"

# A run is a task on a split. "reproduction" is the paper's split with nothing changed.
RUNS = [f"junction/{split}" for split in config["junction"]["splits"]]
if not config["junction"]["backbones"]:
    RUNS = []
if config["site"]["backbones"] and (config["genome"] or not config["pairs"]):
    RUNS.append("site/unseen")
PAPER_BACKBONES = ["spliceai", "tcn", "fcn", "lstm", "gru", "transformer"]
PAPER_SEED = 42
MOST_PARTS = 8


wildcard_constraints:
    task="junction|site",
    split="unseen|paper|reproduction",
    backbone="(?!lookup)[a-z0-9]+",
    part=r"\d+",


def memory(megabytes):
    """Ask for as much again on each retry."""
    return lambda wildcards, attempt: megabytes * attempt


def count_parts(setting, path, least_bytes):
    """A job takes seconds to start, so a small file gets fewer. One yet to come may be large."""
    if setting or not path or not Path(path).is_file():
        return int(setting or MOST_PARTS)
    return min(1 + Path(path).stat().st_size // least_bytes, MOST_PARTS)


def options(values):
    """Command-line words for those values that are set."""
    return [f"--{name}={value}" for name, value in values.items() if value not in (None, "")]


def seed(wildcards):
    return PAPER_SEED if wildcards.split == "reproduction" else config["seed"]


def split_options(wildcards):
    if wildcards.split != "unseen":
        return options({"method": "paper", "seed": seed(wildcards)})
    parts = {part: ",".join(map(str, names)) for part, names in sorted(config["unseen"].items())}
    return options(parts | {"seed": seed(wildcards)})


def configured(wildcards):
    settings = config[wildcards.task]["settings"]
    return settings.get("all", {}) | settings.get(wildcards.backbone, {})


def gpus(wildcards):
    return int(configured(wildcards).get("gpus", config["gpus"]))


def training_settings(wildcards):
    settings = {"seed": seed(wildcards)} | configured(wildcards)
    settings.pop("gpus", None)
    if wildcards.split == "reproduction":
        settings = {"seed": PAPER_SEED}
    if wildcards.backbone == "transformer" and not settings.get("start_from"):
        name = config["pretrained"]
        if name and not Path(name).is_dir():
            name = f"resources/pretrained/{name}"
        settings["pretrained"] = name
    return settings


def training_options(wildcards):
    return [
        f"--set={key}={value if isinstance(value, str) else json.dumps(value)}"
        for key, value in sorted(training_settings(wildcards).items())
    ]


def starting_weights(wildcards):
    settings = training_settings(wildcards)
    return model_files([settings.get("start_from"), settings.get("pretrained")])


def model_files(names):
    """The models' files and folders. Installing gives the shipped one a date that means nothing."""
    return [
        ancient(SHIPPED_MODEL) if name == "human" else name
        for name in names
        if name not in (None, "spliceai")
    ]


def scored_parts(wildcards):
    for file, path in enumerate(VCFS[wildcards.name]):
        parts = count_parts(config["variants"]["parts"], path, 50_000)
        yield from expand(
            rules.variants_part.output,
            name=wildcards.name,
            file=file,
            part=range(1, parts + 1),
            parts=parts,
        )


def backbones(task, split):
    return PAPER_BACKBONES if split == "reproduction" else config[task]["backbones"]


def run_metrics(wildcards):
    methods = [*backbones(wildcards.task, wildcards.split), "lookup"]
    return [RESULTS / wildcards.task / wildcards.split / f"metrics/{each}.json" for each in methods]


def every_step(runs):
    """Snakemake makes a lost file again only if a target names it, or another job needs it."""
    for run in runs:
        task, split = run.split("/")
        folder = RESULTS / run
        yield from [RESULTS / task / "dataset", folder / "split.json", folder / "section.json"]
        if task == "junction":
            yield PAIRS
        elif LESSONS:
            yield from [*LESSONS, RESULTS / "site/between"]
        yield folder / "metrics/lookup.json"
        for backbone in backbones(task, split):
            yield folder / f"models/{backbone}.safetensors"
            yield folder / f"metrics/{backbone}.json"


def report_note(wildcards):
    """The note describes the configured models, which the reproduction does not use."""
    return options({"note": config["note"]}) if wildcards.page == "report" else []


def report_sections(wildcards):
    if wildcards.page == "reproduce-paper":
        folders = ["junction/statistics", "junction/reproduction"]
    else:
        folders = ["junction/statistics"] * any(run.startswith("junction") for run in RUNS) + RUNS
        folders += ["function"] * bool(config["function"]["ontology"])
        folders += ["motifs"] * bool(config["motifs"]["fasta"] or config["motifs"]["sites"])
    return [RESULTS / folder / "section.json" for folder in folders]
