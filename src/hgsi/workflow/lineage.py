"""Making Snakemake rerun whatever was made from other inputs or settings.

Snakemake compares dates, and each job's own parameters. So it misses an input that is replaced by
an older file, and any change behind a file that is gone: a temporary part, or the output of a job
that failed. Each job therefore gets one more parameter, a hash of all that lies behind it.
"""

import hashlib
import json
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import Any

from hgsi.provenance import file_sha256

# Larger files are known by size and date. Smaller ones, such as the shipped model and the example,
# by content, so that installing the same version again reruns nothing.
LARGEST_HASHED = 32 << 20

Rule = Any  # Snakemake's own, which is not typed


def track_lineage(rules: Iterable[Rule]) -> None:
    """Call this after the last rule."""
    producers = [rule for rule in rules if rule.output]

    @cache
    def describe(path: str) -> str:
        """A file of the workflow's by how it is made, and any other by what it is."""
        for rule in producers:
            if rule.is_producer(path):
                # These parameters include the rule's own lineage, and so all earlier steps.
                return _digest([path, _parameters(rule, rule.get_wildcards(path))])
        return _digest(fingerprint(Path(path)))

    def lineage_of(rule: Rule) -> Callable[[Any], str]:
        # Snakemake would not compare a parameter whose function took `input`.
        def lineage(wildcards: Any) -> str:
            inputs = rule.expand_input(dict(wildcards.items()))[0]
            return _digest([describe(str(path)) for path in inputs])

        return lineage

    for rule in producers:
        if rule.input:
            rule.set_params(lineage=lineage_of(rule))


def fingerprint(path: Path) -> object:
    if path.is_dir():
        files = sorted(each for each in path.rglob("*") if each.is_file())
        return [(str(each.relative_to(path)), fingerprint(each)) for each in files]
    if not path.is_file():
        return None
    status = path.stat()
    if status.st_size > LARGEST_HASHED:
        return status.st_size, int(status.st_mtime)
    return file_sha256(path)


def _parameters(rule: Rule, wildcards: dict[str, str]) -> object:
    """Those that Snakemake compares: not the ones derived from threads or resources."""
    inputs, outputs = rule.expand_input(wildcards)[0], rule.expand_output(wildcards)[0]
    _, compared = rule.expand_params(wildcards, inputs, outputs, job=None)
    return compared


def _digest(content: object) -> str:
    return hashlib.sha256(json.dumps(content, default=str).encode()).hexdigest()[:16]
