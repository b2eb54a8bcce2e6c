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
from hgsi.tables import find_delimiter, split_cells

GAF_COLUMNS = 15
MOST_UNKNOWN = 0.1  # of the annotations, whose file is often newer than the ontology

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
    unknown: list[Line] = []
    obsolete = total = 0
    for number, subjects, term in _annotation_rows(path):
        total += 1
        if term not in ontology.current:
            unknown.append((number, term))
        elif meaning := ontology.current[term]:
            for subject in filter(None, subjects):
                annotations[subject].add(meaning)
        else:
            obsolete += 1
    if unknown:
        number, term = unknown[0]
        found = f"{path}, line {number}: unknown class {term}"
        if len(unknown) > MOST_UNKNOWN * total:
            raise HgsiError(
                f"{found}. The ontology lacks the classes of {len(unknown):,} of {total:,} "
                f"annotations, which is over {MOST_UNKNOWN:.0%}. Is it the right one, and as new?"
            )
        log.warning("%s. Skipped %d annotations to classes the ontology lacks", found, len(unknown))
    if obsolete:
        log.warning("%s: skipped %d annotations to obsolete classes", path, obsolete)
    return Annotations(path, dict(annotations))


def _annotation_rows(path: Path) -> Iterator[tuple[int, list[str], str]]:
    """Each row's line number, names and class, leaving out GAF's negations."""
    for number, line in read_lines(path, comments=("!", "#")):
        # GAF has no quoting, and its descriptions may hold a stray quote.
        fields = [field.strip(' "') for field in line.split("\t")]
        if len(fields) >= GAF_COLUMNS and fields[4]:
            if "NOT" not in fields[3].split("|"):
                yield number, fields[1:3], fields[4]
            continue
        fields = split_cells(path, (number, line.strip()), find_delimiter(line) or " ", '"')
        fields = [field for field in fields if field]
        if len(fields) == 2:
            yield number, fields[:1], fields[1]
        elif fields:
            raise HgsiError(
                f"{path}, line {number}: {len(fields)} fields; expected a name and a class, "
                f"or GAF's {GAF_COLUMNS} or more"
            )
