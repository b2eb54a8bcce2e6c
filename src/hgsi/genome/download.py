"""Fetching a genome and its annotation from Ensembl, or from a mirror of it."""

import logging
import re
import shutil
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from http import HTTPStatus
from pathlib import Path, PurePosixPath
from typing import TypeVar

import requests
import tenacity
from tqdm import tqdm

from hgsi.errors import HgsiError
from hgsi.files import atomic, is_stream
from hgsi.formats import COMPRESSIONS, FASTA, KNOWN, require_format
from hgsi.provenance import file_sha256

log = logging.getLogger(__name__)
T = TypeVar("T")

ATTEMPTS = 6
FIRST_WAIT_SECONDS = 1.0
TIMEOUT_SECONDS = 60
FOLDERS = {"genome": "fasta/{species}/dna", "annotation": "gtf/{species}"}
SUFFIXES = {"genome": FASTA, "annotation": (".gtf",)}
# In order of preference. `toplevel` adds haplotypes and patches where there are any.
ENDINGS = {
    "genome": [r"\.dna\.primary_assembly\.fa\.gz$", r"\.dna\.toplevel\.fa\.gz$"],
    "annotation": [r"\.\d+\.gtf\.gz$"],
}


class CorruptError(Exception):
    """A file arrived, but it is not the one that CHECKSUMS describes."""


@dataclass(frozen=True)
class Release:
    species: str  # its folder, which for many fungi and protists is COLLECTION/NAME
    number: int
    build: str | None = None
    division: str = "vertebrates"
    mirror: str | None = None  # stands for the server's /pub

    def folder(self, kind: str) -> str:
        if self.division == "vertebrates":
            root, branch = "https://ftp.ensembl.org/pub", "/grch37" * (self.build == "GRCh37")
        else:
            root, branch = "https://ftp.ensemblgenomes.ebi.ac.uk/pub", f"/{self.division}"
        folder = FOLDERS[kind].format(species=self.species.lower().replace(" ", "_"))
        return f"{(self.mirror or root).rstrip('/')}{branch}/release-{self.number}/{folder}"


def download(release: Release, kind: str, path: Path) -> None:
    """Save the "genome" or "annotation" at `path`, which appears only once it is verified."""
    require_format(path, *SUFFIXES[kind])
    if path.suffix != ".gz" and path.suffix.lower() in (*KNOWN, *COMPRESSIONS):
        raise HgsiError(f"Ensembl's files are gzipped, so the name of {path} must end in .gz")
    listing = f"{release.folder(kind)}/CHECKSUMS"
    checksums = parse_checksums(_retry(listing, partial(_get_text, listing)))
    name = _choose(list(checksums), kind, release)
    url = f"{release.folder(kind)}/{name}"
    with atomic(path) as scratch:
        # Beside the output, a part outlives a failure, and the next run resumes from it.
        part = (scratch if is_stream(path) else path).with_name(f"{path.name}.part")
        _retry(url, partial(_get_verified, url, part, checksums[name], set()))
        shutil.move(part, scratch)
    log.info("Downloaded and verified %s", url)


def parse_checksums(text: str) -> dict[str, tuple[int, int]]:
    """File name to (BSD checksum, size in KiB)."""
    rows = re.findall(r"^\s*(\d+)\s+(\d+)\s+(?:\S+[ \t]+)*(\S+)\s*$", text, re.MULTILINE)
    return {PurePosixPath(name).name: (int(total), int(size)) for total, size, name in rows}


def bsd_sum(path: Path) -> tuple[int, int]:
    # The system's `sum` is 60 times faster than the same loop in Python.
    with path.open("rb") as file:
        fields = subprocess.run(["sum"], stdin=file, capture_output=True, check=True).stdout.split()
    return int(fields[0]), int(fields[1])


def _choose(names: list[str], kind: str, release: Release) -> str:
    for ending in ENDINGS[kind]:
        found = [name for name in names if re.search(ending, name)]
        for name in found:
            if release.build is None or f".{release.build}." in name:
                return name
        if found:
            raise HgsiError(f"release {release.number} has {found[0]}, not build {release.build}")
    raise HgsiError(f"{release.folder(kind)}/CHECKSUMS lists no {kind} file")


def _get_text(url: str) -> str:
    with requests.get(url, timeout=TIMEOUT_SECONDS) as response:
        response.raise_for_status()
        return response.text


def _get_verified(url: str, part: Path, checksum: tuple[int, int], rejected: set[str]) -> None:
    """`rejected` gathers the hashes of the downloads that did not match."""
    _get_file(url, part, size=checksum[1] * 1024)
    if bsd_sum(part) == checksum:
        return
    sha256 = file_sha256(part)
    part.unlink()
    if sha256 in rejected:
        raise HgsiError(
            f"{url} came twice with the same bytes, and does not match CHECKSUMS, which may be out "
            "of date. Download it yourself, and set `genome` or `annotation` in the config to it."
        )
    rejected.add(sha256)
    raise CorruptError("the file does not match CHECKSUMS")


def _get_file(url: str, part: Path, size: int) -> None:
    done = part.stat().st_size if part.exists() else 0
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={done}-"} if done else {})
    with requests.get(url, headers=headers, stream=True, timeout=TIMEOUT_SECONDS) as response:
        if response.status_code != HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
            response.raise_for_status()
            done *= response.status_code == HTTPStatus.PARTIAL_CONTENT
            bar = tqdm(desc=part.stem, initial=done, total=size, unit="B", unit_scale=True)
            with bar, part.open("ab" if done else "wb") as file:
                for block in response.iter_content(1 << 16):
                    bar.update(file.write(block))


def _retry(url: str, action: Callable[[], T]) -> T:
    def report(state: tenacity.RetryCallState) -> None:
        error = state.outcome and state.outcome.exception()
        log.warning("Attempt %d of %d failed: %s", state.attempt_number, ATTEMPTS, error)

    retrying = tenacity.Retrying(
        retry=tenacity.retry_if_exception(_may_pass),
        stop=tenacity.stop_after_attempt(ATTEMPTS),
        wait=tenacity.wait_exponential(FIRST_WAIT_SECONDS),
        before_sleep=report,
        reraise=True,
    )
    try:
        return retrying(action)
    except (requests.RequestException, CorruptError) as error:
        if _may_pass(error):
            raise HgsiError(f"could not download {url}: {error}") from error
        raise HgsiError(
            f"{url} does not exist. Check the species, release and division. "
            "A species in a collection is named as in fungi_ascomycota1_collection/NAME."
        ) from error


def _may_pass(error: BaseException) -> bool:
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return error.response.status_code != HTTPStatus.NOT_FOUND
    return isinstance(error, requests.RequestException | CorruptError)
