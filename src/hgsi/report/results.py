"""The report's section on one split: Table 2 in three formats, and the curves behind it."""

from datetime import timedelta
from pathlib import Path
from typing import Any

import polars as pl

from hgsi.errors import HgsiError
from hgsi.files import read_json, write_text
from hgsi.report import curves
from hgsi.report.published import METRICS, TABLE_2
from hgsi.section import Exhibit, Section
from hgsi.tables import write_table

Result = dict[str, Any]

TASKS = {"junction": "Junctions in spliced sequences", "site": "Splice sites in genomic DNA"}
SPLITS = {"paper": "the paper's split", "unseen": "unseen genes", "all": "a separate test set"}


def describe_results(paths: list[Path], folder: Path) -> None:
    results = [read_json(path) for path in paths]
    for path, result in zip(paths, results, strict=True):
        if not isinstance(result, dict) or "metrics" not in result:
            raise HgsiError(f"{path} is not the output of `hgsi evaluate`")
        if result["inputs"] != results[0]["inputs"]:
            raise HgsiError(f"{path} and {paths[0]} were not measured on the same test set")
    task, split = results[0]["task"], results[0]["split"]
    published = TABLE_2 if task == "junction" else {}
    name = "table2" if published else "table"
    genes, cautions = _exposure(results)
    notes = [*cautions, *_notes(task, split)]
    shown = _shown(results, published)
    write_table(_numbers(results, published), folder / f"{name}.tsv")
    write_table(shown, folder / "shown.tsv")
    write_text(folder / f"{name}.md", markdown(shown) + "".join(f"\n{note}\n" for note in notes))
    write_text(folder / f"{name}.tex", latex(shown, " ".join(notes)))
    curves.precision_recall(results, folder / "pr_curves.png")
    exhibits = [
        Exhibit("shown.tsv", "Table 2." if published else "Means of acceptors and donors."),
        Exhibit("pr_curves.png", "Precision and recall over every test position."),
    ]
    if trained := [result for result in results if "curve" in result.get("model", {})]:
        curves.training(trained, folder / "training_curves.png")
        write_table(_models(trained), folder / "models.tsv")
        exhibits += [
            Exhibit("training_curves.png", "Loss per base: training (solid), validation (dashed)."),
            Exhibit("models.tsv", "The models, as they were trained."),
        ]
    Section(f"{TASKS[task]}: {genes}", notes, exhibits).save(folder / "section.json")


def markdown(table: pl.DataFrame) -> str:
    rows = [table.columns, ["---"] * table.width, *table.rows()]
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def latex(table: pl.DataFrame, caption: str) -> str:
    special = {letter: f"\\{letter}" for letter in "%&_#${}"}
    special |= {"\\": r"\textbackslash{}", "^": r"\^{}", "~": r"\~{}"}
    escapes = str.maketrans(special)
    header, *body = (
        " & ".join(cell.translate(escapes) for cell in row) + r" \\"
        for row in [table.columns, *table.rows()]
    )
    lines = [
        r"% Needs the booktabs and graphicx packages.",
        r"\begin{table}",
        rf"\caption{{{caption.translate(escapes)}}}",
        r"\resizebox{\linewidth}{!}{\begin{tabular}{l" + "r" * (table.width - 1) + "}",
        *(r"\toprule", header, r"\midrule", *body, r"\bottomrule"),
        r"\end{tabular}}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _exposure(results: list[Result]) -> tuple[str, list[str]]:
    """What to call the test genes, and a note for each model that may have learnt from them."""
    method = results[0]["split"]["method"]
    if method == "paper":  # which never claims to be unseen
        return SPLITS[method], []
    seen, unknown = [], []
    for result in results:
        name, exposure = result["method"], result.get("exposure")
        if exposure and exposure["seen"]:
            seen.append(
                f"{name} had learnt from {exposure['seen']:,} of the {exposure['tested']:,} "
                "test genes."
            )
        if exposure and not exposure["known"]:
            unknown.append(f"The file of {name} does not record all that it learnt from.")
    if seen:
        return "genes that a model has seen", seen + unknown
    return "genes that a model may have seen" if unknown else SPLITS[method], unknown


def _notes(task: str, split: dict[str, Any]) -> list[str]:
    data = f"Held out: {split['held_out']}, with {split['test_sites']:,} test sites."
    if "near_copies" in split:
        data += f" Near-copies of training sequences removed: {split['near_copies']:,}."
    if "leak_share" in split:
        data += f" Leak share: {split['leak_share']:.1%} of the test sites also occur in training."
    reading = (
        "Lookup learns nothing: it calls a site wherever the 10 + 10 bases around a training site "
        "recur. Brackets hold 95% intervals from a bootstrap over genes."
    )
    if task == "junction":
        reading += " Published values are for the paper's own data and random split."
    return [data, reading]


def _numbers(results: list[Result], published: dict[str, tuple[float, ...]]) -> pl.DataFrame:
    rows = []
    for result in results:
        metrics = result["metrics"]
        row = {"method": result["method"]} | {name: metrics[name]["value"] for name in METRICS}
        row |= {"leak_share": result["split"].get("leak_share"), "parameters": result["parameters"]}
        row |= {f"{name}_{end}": metrics[name][end] for name in METRICS for end in ("low", "high")}
        values = published.get(result["method"], ())
        row |= {f"published_{name}": value for name, value in zip(METRICS, values, strict=False)}
        rows.append(row)
    return pl.DataFrame(rows).with_columns(pl.col(pl.Float64).round(4))


def _shown(results: list[Result], published: dict[str, tuple[float, ...]]) -> pl.DataFrame:
    rows = []
    for result in results:
        cells = [
            "{value:.3f} ({low:.3f}-{high:.3f})".format(**result["metrics"][m]) for m in METRICS
        ]
        rows.append([result["method"], *cells])
        if values := published.get(result["method"]):
            rows.append(["(published)", *(f"{value:.3f}" for value in values)])
    return pl.DataFrame(rows, ["Method", *METRICS.values()], orient="row")


def _models(results: list[Result]) -> pl.DataFrame:
    rows = []
    for result in results:
        model = result["model"]
        training, sizes = model["training"], model["settings"].items()
        rows.append(
            {
                "Method": result["method"],
                "Parameters": f"{result['parameters']:,}",
                "Epochs": f"{training['epochs']:g}",
                "Batch": training["batch_size"],
                "Rate": f"{training['learning_rate']:g}",
                "Seed": training["seed"],
                "Time": str(timedelta(seconds=round(model["curve"][-1]["seconds"]))),
                "Network": ", ".join(f"{key} {value}" for key, value in sizes if key != "esm"),
            }
        )
    return pl.DataFrame(rows)
