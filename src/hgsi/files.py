"""Opening inputs, and writing outputs that are whole or absent."""

import io
import json
import os
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from gzip import BadGzipFile
from pathlib import Path
from typing import IO, Any

from isal.isal_zlib import error as inflate_error
from xopen import xopen

from hgsi.errors import HgsiError

STANDARD_STREAM = Path("-")
BYTE_ORDER_MARK = b"\xef\xbb\xbf"
DAMAGE: Any = (EOFError, BadGzipFile, inflate_error, zlib.error)
LONGEST_LINE = 1 << 24

Line = tuple[int, str]


@contextmanager
def open_input(path: Path) -> Iterator[IO[bytes]]:
    """Open a plain or compressed file, or standard input for "-"."""
    try:
        with xopen(sys.stdin.buffer if path == STANDARD_STREAM else path, "rb", threads=0) as file:
            yield file
    except DAMAGE as error:
        raise HgsiError(f"{path} is cut short or damaged: {error}") from error


@contextmanager
def open_text(path: Path) -> Iterator[IO[str]]:
    with open_input(path) as file, io.TextIOWrapper(file, "utf-8-sig") as text:
        try:
            yield text
        except UnicodeDecodeError as error:
            raise HgsiError(f"{path} is not UTF-8 text. Save it as such.") from error


def read_lines(path: Path, comments: tuple[str, ...] = ()) -> Iterator[Line]:
    """Numbered lines, without the blank ones and the comments."""
    with open_text(path) as file:
        for number, line in enumerate(iter(partial(file.readline, LONGEST_LINE), ""), 1):
            if len(line) == LONGEST_LINE:
                raise HgsiError(f"{path}, line {number}: over {LONGEST_LINE:,} characters long")
            if not line.isspace() and not line.lstrip().startswith(comments):
                yield number, line.rstrip("\n")


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` only if the block succeeds."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".hgsi-") as folder:
        scratch = Path(folder, path.name)
        yield scratch
        if scratch.is_dir() and path.is_dir():
            path.rename(Path(folder, f"{path.name}.old"))
        elif scratch.is_file():
            with scratch.open("rb") as file:
                os.fsync(file.fileno())
        scratch.replace(path)


@contextmanager
def open_output(path: Path) -> Iterator[IO[str]]:
    """Write text atomically, compressed if the name says so; "-" is standard output."""
    if path == STANDARD_STREAM:
        yield sys.stdout
    elif path.exists() and not path.is_file():
        # A device or a pipe cannot be replaced.
        with path.open("w", encoding="utf-8") as file:
            yield file
    else:
        with atomic(path) as scratch, xopen(scratch, "wt", encoding="utf-8", threads=0) as text:
            yield text


def write_text(path: Path, text: str) -> None:
    with open_output(path) as file:
        file.write(text)


def write_json(path: Path, content: Any) -> None:
    write_text(path, json.dumps(content, indent=2) + "\n")


def read_json(path: Path) -> Any:
    try:
        with open_text(path) as file:
            return json.load(file)
    except (ValueError, RecursionError) as error:
        raise HgsiError(f"{path} is not valid JSON: {error}") from error


@contextmanager
def expecting(path: Path, kind: str) -> Iterator[None]:
    """Around the unpacking of a stored file, where a missing or odd field is the file's fault."""
    try:
        yield
    except (KeyError, TypeError, ValueError) as error:
        raise HgsiError(f"{path} is damaged, or is not {kind}: {error!r}") from error


def concatenate(parts: list[Path], path: Path) -> None:
    with atomic(path) as scratch, scratch.open("wb") as whole:
        for part in parts:
            with part.open("rb") as file:
                shutil.copyfileobj(file, whole)
