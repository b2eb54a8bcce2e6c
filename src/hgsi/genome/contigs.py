"""Matching contig names between files: `chr1` is `1`, and `chrM` is `MT`."""

import re
from collections.abc import Iterable

from hgsi.errors import HgsiError

_HUMAN_REFSEQ = {
    **{f"nc_{number:06}": str(number) for number in range(1, 23)},
    "nc_000023": "x",
    "nc_000024": "y",
    "nc_012920": "m",
}


def plain_name(name: str) -> str:
    """The spelling that all of a contig's aliases share."""
    plain = re.sub("^chr", "", name.lower())
    return "m" if plain == "mt" else _HUMAN_REFSEQ.get(plain.split(".")[0], plain)


def is_organelle(name: str) -> bool:
    return plain_name(name) in ("m", "mito", "mitochondrion_genome", "c", "pt")


class ContigNames:
    """Finds a file's own spelling of a contig. An exact match wins over an alias."""

    def __init__(self, names: Iterable[str]) -> None:
        self.names = dict.fromkeys(names)
        self._aliases = {plain_name(name): name for name in reversed(self.names)}

    def resolve(self, name: str) -> str | None:
        return name if name in self.names else self._aliases.get(plain_name(name))

    def require(self, name: str, owner: str) -> str:
        if (found := self.resolve(name)) is None:
            raise HgsiError(f"{owner} has no contig {name}. It has: {self.examples()}")
        return found

    def examples(self) -> str:
        return ", ".join(list(self.names)[:3]) + (", ..." if len(self.names) > 3 else "")
