"""The report's section on protein function."""

from pathlib import Path

import numpy as np

from hgsi.figures import figure
from hgsi.files import write_text
from hgsi.function.metrics import precisions
from hgsi.function.study import Study
from hgsi.section import Exhibit, Section

PREDICTIONS_SHOWN = 15
CURVE_POINTS = 1_000


def write_section(study: Study, path: Path) -> None:
    """Write the section to `path`, and its exhibits beside it."""
    model, summary, proteins = study.model, study.summary, study.problem.proteins
    counts = proteins["part"][proteins["counted"]].value_counts()
    learner = "One fuzzy tree" if model.trees == 1 else f"A forest of {model.trees} fuzzy trees"
    section = Section("Protein function")
    section.paragraphs.append(
        f"{learner} (after VR-BFDT) learnt {len(model.classes_):,} classes from "
        f"{counts['train']:,} training and {counts['valid']:,} validation proteins. Validation "
        f"chose beta {model.beta:g} and an F-test level of {model.level:g}."
        + (" No gene has proteins in more than one part." if "gene" in proteins else "")
    )
    if study.labels.any():
        section.paragraphs.append(
            f"On {counts['test']:,} test proteins, average precision over all protein-class pairs "
            f"is {summary['average_precision']:.3f}. Class frequencies alone reach "
            f"{summary['class_frequency_baseline']:.3f}."
        )
        curves = Exhibit("precision_recall.png", "Test precision and recall, all pairs pooled.")
        _draw_curves(study, path.with_name(curves.file))
        section.exhibits.append(curves)

    strongest = Exhibit(
        "strongest_predictions.tsv",
        "Held-out proteins that score furthest above a class's base rate, each with the rule that "
        "adds most to its score. Conditions are soft: a protein near a threshold goes both ways.",
    )
    table = study.predictions
    table = table.iloc[np.argsort(table["base_rate"] - table["score"], kind="stable")]
    table = table.drop_duplicates("gene" if "gene" in table else "protein").head(PREDICTIONS_SHOWN)
    write_text(
        path.with_name(strongest.file), table.to_csv(sep="\t", index=False, float_format="%.3g")
    )
    section.exhibits.append(strongest)
    section.save(path)


def _draw_curves(study: Study, path: Path) -> None:
    curves = {
        "VR-BFDT": (study.scores, study.summary["average_precision"]),
        "Class frequencies": (study.baseline, study.summary["class_frequency_baseline"]),
    }
    with figure(path, 5, 3.5) as canvas:
        axes = canvas.subplots()
        for name, (scores, area) in curves.items():
            precision = precisions(study.labels, scores)
            recall = np.arange(1, len(precision) + 1) / len(precision)
            step = len(precision) // CURVE_POINTS + 1
            axes.step(recall[::step], precision[::step], label=f"{name} ({area:.3f})")
        axes.set(xlabel="Recall", ylabel="Precision", xlim=(0, 1), ylim=(0, 1.02))
        axes.legend(title="Average precision")
