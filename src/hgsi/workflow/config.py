"""Refusing a config file that YAML would silently read as something else."""

from collections.abc import Iterator
from pathlib import Path

import yaml
from yaml.constructor import SafeConstructor

from hgsi.errors import HgsiError

INTEGER, TEXT, MERGE = (f"tag:yaml.org,2002:{name}" for name in ("int", "str", "merge"))


def check_config(path: Path) -> None:
    try:
        root = yaml.compose(path.read_text("utf-8-sig"), yaml.SafeLoader)
    except UnicodeDecodeError as error:
        raise HgsiError(f"{path} is not UTF-8 text. Save it as such.") from error
    except yaml.YAMLError:
        return  # Snakemake reads it as JSON, or says what is wrong
    for node, problem in _problems(root, set()):
        raise HgsiError(f"{path}, line {node.start_mark.line + 1}: {problem}")


def _problems(node: yaml.Node | None, visited: set[int]) -> Iterator[tuple[yaml.Node, str]]:
    if id(node) in visited:  # an alias
        return
    visited.add(id(node))
    if isinstance(node, yaml.MappingNode):
        names = set()
        for key, value in node.value:
            if isinstance(key, yaml.ScalarNode) and key.tag != MERGE:
                if key.value in names:
                    yield key, f"{key.value} is given twice, and the first would be lost"
                names.add(key.value)
                yield from _respelling(key)
            yield from _problems(value, visited)
    elif isinstance(node, yaml.SequenceNode):
        for item in node.value:
            yield from _problems(item, visited)
    elif isinstance(node, yaml.ScalarNode) and node.tag == INTEGER:
        # A contig may be named by digits. The schema refuses other values where it wants a name.
        yield from _respelling(node)


def _respelling(node: yaml.ScalarNode) -> Iterator[tuple[yaml.Node, str]]:
    """YAML reads 0123 as 83, 20_1 as 201, 1.10 as 1.1, and no as False."""
    if node.tag != TEXT:
        value = SafeConstructor().construct_object(node)
        if str(value) != node.value:
            advice = "Put a name in quotes, and write a number in plain digits."
            yield node, f"YAML reads {node.value} as {value}. {advice}"
