"""The one way to open an input, and the one way to place an output.

An input may be a file, a pipe or "-", plain or compressed. An output file is whole or absent, and
what was there before survives a failure. A pipe, a device or "-" is written through.
"""

import codecs
import errno
import io
import json
import os
import shutil
import stat
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from functools import partial
from pathlib import Path
from typing import IO, Any, cast

from xopen import xopen

from hgsi.errors import HgsiError
from hgsi.formats import COMPRESSIONS

STANDARD_STREAM = Path("-")
BYTE_ORDER_MARK = codecs.BOM_UTF8
BGZF_END = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")
BUFFER = 1 << 17
LONGEST_LINE = 1 << 24
MOST_LINKS = 40
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)

Line = tuple[int, str]

_inputs: ContextVar[Sequence[Path]] = ContextVar("inputs", default=())
_outputs: ContextVar[Sequence[Path]] = ContextVar("outputs", default=())


@contextmanager
def open_input(path: Path) -> Iterator[IO[bytes]]:
    """The decompressed bytes of a file whose lines end in LF, without any byte-order mark."""
    with _decompressed(path) as file:
        head = file.peek()
        if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            raise HgsiError(f"{path} is UTF-16, not UTF-8 text. Save it as UTF-8.")
        if b"\r" in head[:-1] and b"\n" not in head:
            raise HgsiError(f"{path}: its lines end in CR alone. Save it with LF or CRLF.")
        if head.startswith(BYTE_ORDER_MARK):
            file.read(len(BYTE_ORDER_MARK))
        yield file


@contextmanager
def open_text(path: Path) -> Iterator[IO[str]]:
    with _decompressed(path) as file, io.TextIOWrapper(file, "utf-8-sig") as text:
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


def require_whole(path: Path) -> None:
    """Refuse a bgzipped file that stops between two blocks: it decompresses without complaint."""
    if path != STANDARD_STREAM and path.is_file():
        with path.open("rb") as file:
            head = file.read(len(BGZF_END))
            file.seek(-len(head), os.SEEK_END)
            _require_end_marker(path, head, file.read())


def is_bgzip(head: bytes) -> bool:
    """Whether a file that starts with these bytes is in bgzip's blocks."""
    return head[:4] == BGZF_END[:4] and head[12:14] == b"BC"


def _require_end_marker(path: Path, head: bytes, tail: bytes) -> None:
    if is_bgzip(head) and tail != BGZF_END:
        raise HgsiError(f"{path} is cut short: it lacks bgzip's end-of-file marker")


@contextmanager
def _decompressed(path: Path) -> Iterator[io.BufferedReader]:
    require_whole(path)
    with ExitStack() as stack:
        source = (
            sys.stdin.buffer if path == STANDARD_STREAM else stack.enter_context(path.open("rb"))
        )
        stored = io.BufferedReader(_StoredBytes(path, source), BUFFER)
        inflated = stack.enter_context(xopen(stored, "rb", threads=0))
        yield stack.enter_context(io.BufferedReader(_InflatedBytes(path, inflated), BUFFER))


class _Reader(io.RawIOBase):
    def __init__(self, path: Path, file: Any) -> None:
        self._path = path
        self._file = file

    def readable(self) -> bool:
        return True


class _StoredBytes(_Reader):
    """Watches for bgzip's end marker, since a pipe's end cannot be looked at in advance."""

    _head = _tail = b""

    def readinto(self, buffer: Any) -> int:
        count: int = self._file.readinto1(buffer)
        data, size = buffer[:count], len(BGZF_END)
        self._head = (self._head + data[:size])[:size]
        self._tail = (self._tail + data[-size:])[-size:]
        if not count:
            _require_end_marker(self._path, self._head, self._tail)
        return count


class _InflatedBytes(_Reader):
    """Blames the right file for damage, however many are open."""

    def readinto(self, buffer: Any) -> int:
        try:
            return cast(int, self._file.readinto1(buffer))
        except HgsiError:
            raise
        except Exception as error:  # each decompressor has exceptions of its own
            raise HgsiError(f"{self._path} is cut short or damaged: {error}") from error


@contextmanager
def open_output(path: Path) -> Iterator[IO[str]]:
    """`open_binary_output` for text."""
    if path == STANDARD_STREAM:
        with _open_stream(path):
            yield sys.stdout
    else:
        with open_binary_output(path) as file:
            text = io.TextIOWrapper(file, "utf-8")
            try:
                yield text
            finally:
                text.detach()


@contextmanager
def open_binary_output(path: Path, bgzip: bool = False) -> Iterator[IO[bytes]]:
    """Write bytes, compressed if the name says so. With `bgzip`, .gz means what .bgz does."""
    if path.suffix == ".bgz" or (bgzip and path.suffix == ".gz"):
        import pysam

        with atomic(path) as scratch, pysam.BGZFile(str(scratch), "wb", None) as blocks:
            yield cast(IO[bytes], blocks)
    elif is_stream(path) and path.suffix not in COMPRESSIONS:
        with _open_stream(path) as stream:
            yield stream
    else:
        with atomic(path) as scratch, xopen(scratch, "wb", threads=0) as file:
            yield file


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path, for a library that wants a name to write to.

    If the block succeeds, the scratch file takes the place of `path`, or is copied into it if that
    is a stream. The scratch file has `path`'s name and a folder to itself, which is then removed.
    """
    if is_stream(path):
        with _scratch(path, Path(tempfile.gettempdir())) as scratch:
            yield scratch
            with scratch.open("rb") as file, _open_stream(path) as stream:
                shutil.copyfileobj(file, stream)
        return
    target = Path(os.path.realpath(path))
    if is_among(target, _inputs.get()):
        raise HgsiError(f"the output would replace the input {path}")
    with _scratch(path, target.parent) as scratch:
        yield scratch
        if scratch.is_file():
            sync(scratch)
            if target.is_file():
                shutil.copymode(target, scratch)
        scratch.replace(target)


def sync(path: Path) -> None:
    """Wait until a file is on the disk. A network disk may say only now that it is full."""
    with path.open("rb") as file:
        os.fsync(file.fileno())


@contextmanager
def command_files(inputs: Sequence[Path], outputs: Sequence[Path]) -> Iterator[None]:
    """Declare a running command's files. No output, however it is named, may replace an input."""
    old_inputs, old_outputs = _inputs.set(inputs), _outputs.set(outputs)
    try:
        yield
    finally:
        _inputs.reset(old_inputs)
        _outputs.reset(old_outputs)


def in_pipeline() -> bool:
    """Whether the running command reads or writes a pipe, so that another may be waiting on it."""
    for paths, descriptor in ((_inputs.get(), 0), (_outputs.get(), 1)):
        for path in paths:
            with suppress(OSError):
                mode = (os.fstat(descriptor) if path == STANDARD_STREAM else path.stat()).st_mode
                if stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode):
                    return True
    return False


def is_among(path: Path, others: Sequence[Path]) -> bool:
    """Whether a file is one of `others`, under any of its names."""
    return path.exists() and any(other.exists() and path.samefile(other) for other in others)


def is_stream(path: Path) -> bool:
    """Whether an output is "-", an open descriptor, a pipe or a device, which nothing replaces."""
    if path == STANDARD_STREAM or _descriptor(path) is not None:
        return True
    return path.exists() and not path.is_file() and not path.is_dir()


def write_text(path: Path, text: str) -> None:
    with open_output(path) as file:
        file.write(text)


def write_json(path: Path, content: Any) -> None:
    write_text(path, json.dumps(content, indent=2) + "\n")


def concatenate(parts: list[Path], path: Path) -> None:
    """Each part is decompressed, and the whole is compressed as its own name says."""
    for number, part in enumerate(parts):
        if part.is_file() and is_among(part, parts[:number]):
            raise HgsiError(f"the part {part} is given twice")
    with open_binary_output(path) as whole:
        for part in parts:
            with open_input(part) as file:
                shutil.copyfileobj(file, whole)


def _descriptor(path: Path) -> int | None:
    """The number behind /dev/stdout or /dev/fd/3. Opening it anew would empty a redirected file."""
    for _ in range(MOST_LINKS):
        if path.name.isdecimal() and os.path.realpath(path.parent) == os.path.realpath("/dev/fd"):
            return int(path.name)
        if not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return None


@contextmanager
def _open_stream(path: Path) -> Iterator[IO[bytes]]:
    try:
        if path == STANDARD_STREAM:
            yield sys.stdout.buffer
            sys.stdout.flush()
        elif (descriptor := _descriptor(path)) is not None:
            with open(descriptor, "wb", closefd=False) as file:
                yield file
        else:
            with path.open("wb") as file:
                yield file
    except OSError as error:
        if error.errno not in NO_ROOM:
            raise
        raise _cannot_write(path, error) from error


@contextmanager
def _scratch(path: Path, parent: Path) -> Iterator[Path]:
    try:
        parent.mkdir(parents=True, exist_ok=True)
        temporary = tempfile.TemporaryDirectory(dir=parent, prefix=".hgsi-")
    except OSError as error:
        raise _cannot_write(path, error) from error
    with temporary as folder:
        scratch = Path(folder, path.name or "output")
        try:
            yield scratch
        except Exception as error:
            if cause := _lack_of_room(scratch):
                raise _cannot_write(path, cause) from error
            raise


def _lack_of_room(scratch: Path) -> OSError | None:
    """Libraries seldom say why a write failed, so try one more and see."""
    try:
        with scratch.open("ab") as file:
            file.write(os.urandom(BUFFER))  # zeros would fit on a disk that compresses
            os.fsync(file.fileno())
    except OSError as error:
        if error.errno in NO_ROOM:
            return error
    return None


def _cannot_write(path: Path, error: OSError) -> HgsiError:
    name = "to standard output" if path == STANDARD_STREAM else path
    return HgsiError(f"cannot write {name}: {error.strerror}")
