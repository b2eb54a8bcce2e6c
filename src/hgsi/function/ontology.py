"""OBO ontologies, and annotations as GAF or two columns."""

import logging
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from hgsi.errors import HgsiError
from hgsi.files import Line, read_lines
from hgsi.function.hierarchy import Hierarchy

GAF_COLUMNS = 15

log = logging.getLogger(__name__)


@dataclass
class Ontology:
    hierarchy: Hierarchy
    names: dict[str, str]
    # Every identifier that may be cited, and the term it now means; None if it is obsolete.
    current: dict[str, str | None]


class Annotations(NamedTuple):
    path: Path
    classes: dict[str, set[str]]


def read_obo(path: Path) -> Ontology:
    """Follow is_a and part_of, the two relations along which an annotation always holds."""
    names: dict[str, str] = {}
    current: dict[str, str | None] = {}
    links: dict[str, list[Line]] = {}
    for start, tags in _terms(path):
        if not tags["id"]:
            raise HgsiError(f"{path}, line {start}: a term has no id")
        term = tags["id"][0][1].split()[0]
        obsolete = any(value.startswith("true") for _, value in tags["is_obsolete"])
        for _, value in tags["id"] + tags["alt_id"]:
            identifier = value.split()[0]
            current[identifier] = current.get(identifier) or (None if obsolete else term)
        if not obsolete:
            names[term] = tags["name"][0][1] if tags["name"] else ""
            links.setdefault(term, []).extend(
                (number, value.split()[0]) for number, value in tags["is_a"] + tags["part_of"]
            )
    if not links:
        raise HgsiError(f"{path} is not an OBO ontology: it has no [Term] in use")
    for above in links.values():
        for number, parent in above:
            if parent not in links:
                raise HgsiError(f"{path}, line {number}: unknown class {parent}")
    parents = {term: sorted({parent for _, parent in above}) for term, above in links.items()}
    return Ontology(Hierarchy(parents, str(path)), names, current)


def _terms(path: Path) -> Iterator[tuple[int, defaultdict[str, list[Line]]]]:
    """Each [Term] stanza's first line, and its values by tag."""
    start, tags = 0, defaultdict[str, list[Line]](list)
    for number, line in chain(read_lines(path, comments=("!",)), [(0, "[End]")]):
        if line.startswith("["):
            if start:
                yield start, tags
            start, tags = number if line.strip() == "[Term]" else 0, defaultdict(list)
        else:
            tag, _, value = map(str.strip, line.partition(":"))
            if tag == "relationship":
                tag, _, value = value.partition(" ")
            if value:
                tags[tag].append((number, value))


def read_annotations(path: Path, ontology: Ontology) -> Annotations:
    """The classes of each protein or gene. A GAF row counts for its identifier and its symbol."""
    annotations = defaultdict(set)
    obsolete = 0
    for number, line in read_lines(path, comments=("!", "#")):
        fields = [field.strip() for field in line.split("\t" if "\t" in line else None)]
        if len(fields) >= GAF_COLUMNS:
            if "NOT" in fields[3].split("|"):
                continue
            subjects, term = fields[1:3], fields[4]
        elif len(fields) == 2:
            subjects, term = fields[:1], fields[1]
        else:
            raise HgsiError(
                f"{path}, line {number}: {len(fields)} fields; expected a name and a class, "
                f"or GAF's {GAF_COLUMNS} or more"
            )
        if term not in ontology.current:
            raise HgsiError(f"{path}, line {number}: unknown class {term}")
        if meaning := ontology.current[term]:
            for subject in filter(None, subjects):
                annotations[subject].add(meaning)
        else:
            obsolete += 1
    if obsolete:
        log.warning("%s: skipped %d annotations to obsolete classes", path, obsolete)
    return Annotations(path, dict(annotations))
