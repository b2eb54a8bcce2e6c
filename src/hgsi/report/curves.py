"""Precision-recall curves and training curves, with one colour for each method."""

from pathlib import Path
from typing import Any

from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from hgsi.figures import COLOURS, figure


def precision_recall(results: list[dict[str, Any]], path: Path) -> None:
    channels = list(results[0]["channels"])
    with figure(path) as canvas:
        panels = canvas.subplots(1, len(channels), sharey=True, squeeze=False)[0]
        for axes, channel in zip(panels, channels, strict=True):
            for number, result in enumerate(results):
                measured = result["channels"][channel]
                style = {"color": COLOURS[number % len(COLOURS)], "label": result["method"]}
                if result["parameters"]:
                    axes.plot(measured["curve"]["recall"], measured["curve"]["precision"], **style)
                else:
                    # Yes-or-no scores make a point, not a curve.
                    point = measured["fixed_recall"], measured["fixed_precision"]
                    axes.plot(*point, "D", clip_on=False, **style)
            axes.set(xlabel="Recall", xlim=(0, 1), ylim=(0, 1.02), title=f"{channel.title()}s")
        panels[0].set_ylabel("Precision")
        canvas.legend(*panels[0].get_legend_handles_labels(), loc="outside right center")


def training(results: list[dict[str, Any]], path: Path) -> None:
    with figure(path) as canvas:
        axes = canvas.subplots()
        for number, result in enumerate(results):
            curve, colour = result["model"]["curve"], COLOURS[number % len(COLOURS)]
            epochs = [point["epoch"] for point in curve]
            losses = [point["train_loss"] for point in curve]
            axes.plot(epochs, losses, color=colour, label=result["method"])
            if "valid_loss" in curve[0]:
                axes.plot(epochs, [point["valid_loss"] for point in curve], "--", color=colour)
        axes.set(xlabel="Epoch", ylabel="Cross-entropy", yscale="log")
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 3, 5)))
        axes.yaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
        axes.yaxis.set_minor_formatter(NullFormatter())
        canvas.legend(loc="outside right center")
