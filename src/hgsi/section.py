"""A part of the report. Any stage may write one; `hgsi report` joins them into a page."""

from dataclasses import asdict, dataclass, field
from pathlib import Path

from hgsi.files import expecting, read_json, write_json


@dataclass
class Exhibit:
    """A table (.tsv) or figure (.png or .svg), named relative to the section's file."""

    file: str
    caption: str


@dataclass
class Section:
    """Plain text only: the report escapes all of it."""

    title: str
    paragraphs: list[str] = field(default_factory=list)
    exhibits: list[Exhibit] = field(default_factory=list)

    def save(self, path: Path) -> None:
        write_json(path, asdict(self))

    @classmethod
    def load(cls, path: Path) -> "Section":
        content = read_json(path)
        with expecting(path, "a section of the report"):
            exhibits = [Exhibit(**exhibit) for exhibit in content["exhibits"]]
            return cls(content["title"], content["paragraphs"], exhibits)
