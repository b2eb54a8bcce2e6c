"""Tune on valid, refit on train and valid, then score and explain the proteins held out."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl

from hgsi.files import open_output
from hgsi.function.classifier import FuzzyTreeClassifier
from hgsi.function.hierarchy import Floats
from hgsi.function.metrics import average_precision
from hgsi.function.problem import Problem

# Proteins predicted at a time, so that memory does not grow with their number.
BLOCK = 4_096
CLASSES_PER_PROTEIN = 10


class Study:
    def __init__(self, problem: Problem, trees: int, seed: int) -> None:
        self.problem = problem
        self.model = FuzzyTreeClassifier(problem.hierarchy, trees, seed=seed)
        everything = problem.examples("train", "valid")
        self.model.check(*everything)  # before minutes go on tuning
        self.model.tune(*problem.examples("train"), *problem.examples("valid"))
        self.model.fit(*everything)
        features, self.labels = problem.examples("test")
        self.scores = self.model.predict_proba(features)
        self.baseline = np.broadcast_to(self.model.base_rates_, self.scores.shape)

    @cached_property
    def summary(self) -> dict[str, float]:
        """Settings, and the test set's average precision if it has labels."""
        summary = {
            "trees": self.model.trees,
            "beta": self.model.beta,
            "smallest_leaf": self.model.smallest_leaf,
            "level": self.model.level,
            "classes": len(self.model.classes_),
            "test_proteins": len(self.labels),
        }
        if self.labels.any():
            summary["average_precision"] = round(average_precision(self.labels, self.scores), 4)
            summary["class_frequency_baseline"] = round(
                average_precision(self.labels, self.baseline), 4
            )
        return summary

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """For each protein, the classes that score furthest above their base rates."""
        return pd.concat([self._explained(*block) for block in self._blocks()], ignore_index=True)

    def write_predictions(self, path: Path) -> None:
        with open_output(path) as file:
            self.predictions.to_csv(file, sep="\t", index=False, float_format="%.4g")

    def write_scores(self, path: Path) -> None:
        """A row for each held-out protein, in order, and a column for each class."""
        with open_output(path) as file:
            for block, (proteins, _, scores) in enumerate(self._blocks()):
                table = pl.DataFrame(scores, self.problem.hierarchy.classes, orient="row")
                if "gene" in proteins:  # ARFF rows have no names
                    table.insert_column(0, pl.Series("protein", proteins["protein"].tolist()))
                file.write(table.write_csv(separator="\t", include_header=not block))

    def _blocks(self) -> Iterator[tuple[pd.DataFrame, pd.DataFrame, Floats]]:
        held_out = np.flatnonzero(self.problem.proteins["part"].isin(["test", "unannotated"]))
        for rows in np.split(held_out, range(BLOCK, len(held_out), BLOCK)):
            features = self.problem.features.iloc[rows]
            # Every test protein is held out, so equal counts mean the very proteins just scored.
            scored = len(rows) == len(held_out) == len(self.scores)
            scores = self.scores if scored else self.model.predict_proba(features)
            yield self.problem.proteins.iloc[rows], features, scores

    def _explained(
        self, proteins: pd.DataFrame, features: pd.DataFrame, scores: Floats
    ) -> pd.DataFrame:
        # The highest scores alone would list the same few broad classes for every protein.
        columns = np.argsort(self.model.base_rates_ - scores, kind="stable")
        columns = columns[:, :CLASSES_PER_PROTEIN]
        rules, contributions = self.model.explain(features, columns)
        table = proteins.loc[proteins.index.repeat(columns.shape[1])].filter(
            ["protein", "gene", "part"]
        )
        classes = self.model.classes_[columns]
        table["class"] = classes.ravel()
        table["name"] = [self.problem.class_names.get(name, "") for name in classes.flat]
        table["score"] = np.take_along_axis(scores, columns, axis=1).ravel()
        table["base_rate"] = self.model.base_rates_[columns].ravel()
        table["annotated"] = np.concatenate(
            [
                np.isin(row, list(self.problem.hierarchy.lineage(known))).astype(int)
                for row, known in zip(classes, proteins["classes"], strict=True)
            ]
        )
        table["rule_contribution"], table["rule"] = contributions, rules
        return table
