"""Datasets on disk: memory-mapped shards of bases and labels, and a table of their records."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

import numpy as np
import polars as pl

from hgsi.dataset.example import SITES, Example
from hgsi.errors import HgsiError
from hgsi.files import atomic, expecting, read_json, sync
from hgsi.formats import dataset_files
from hgsi.pools import pools
from hgsi.provenance import made_from
from hgsi.tasks import CHANNELS

FORMAT_VERSION = 1
SHARD_BASES = 1 << 26
MANIFEST = "dataset.json"
RECORDS = {
    **dict.fromkeys(["id", "gene", "chrom"], pl.String),
    **dict.fromkeys(["shard", "offset", "length", "flank", "sites"], pl.Int64),
}


def write_dataset(examples: Iterable[Example], task: str, folder: Path, **inputs: Path) -> None:
    """Write a dataset in place of any that `folder` holds, and leave its other files alone."""
    old_files = _replaceable_files(folder)
    is_new = not folder.exists()
    try:
        with atomic(folder / MANIFEST) as manifest:
            # The manifest goes first and comes back last, so a mix of two datasets never opens.
            with ExitStack() as files:
                sha256, written = _write_examples(examples, folder, files)
                content = {"format": FORMAT_VERSION, "task": task, "sha256": sha256}
                manifest.write_text(json.dumps(content | made_from(**inputs), indent=2) + "\n")
                (folder / MANIFEST).unlink(missing_ok=True)
            for path in set(old_files).difference(written):
                path.unlink(missing_ok=True)
    except BaseException:
        if is_new:
            with suppress(OSError):
                folder.rmdir()
        raise


def _replaceable_files(folder: Path) -> list[Path]:
    files = dataset_files(folder)
    if files and not _holds_dataset(folder):
        raise HgsiError(
            f"{files[0]} is not part of a dataset, and would be replaced. Name another folder."
        )
    return files


def _holds_dataset(folder: Path) -> bool:
    try:
        manifest = read_json(folder / MANIFEST)
    except HgsiError:
        return False
    except FileNotFoundError:
        # A job that was killed while it moved the files into place has left its records.
        records = folder / "records.tsv"
        return records.is_file() and records.read_bytes().startswith("\t".join(RECORDS).encode())
    return isinstance(manifest, dict) and {"format", "task", "sha256"} <= manifest.keys()


def _write_examples(
    examples: Iterable[Example], folder: Path, files: ExitStack
) -> tuple[str, list[Path]]:
    """Return the hash and the names of the shards and records, which appear when `files` closes."""
    records, written, digest = [], [], hashlib.sha256()
    for shard, group in enumerate(pools(examples, SHARD_BASES)):
        offset = 0
        for example in group:
            length, flank = len(example.bases), example.flank
            sites = np.count_nonzero(example.labels[flank : length - flank] & SITES)
            records.append(
                (example.id, example.gene, example.chrom, shard, offset, length, flank, sites)
            )
            offset += length
        rows = np.empty((2, offset), np.uint8)
        np.concatenate([example.bases for example in group], out=rows[0])
        np.concatenate([example.labels for example in group], out=rows[1])
        written.append(folder / f"shard-{shard:04}.npy")
        scratch = files.enter_context(atomic(written[-1]))
        np.save(scratch, rows)
        sync(scratch)  # now, while a failure still leaves the old dataset whole
        digest.update(rows.data)
    table = pl.DataFrame(records, RECORDS, orient="row").write_csv(separator="\t").encode()
    written.append(folder / "records.tsv")
    files.enter_context(atomic(written[-1])).write_bytes(table)
    digest.update(table)
    return digest.hexdigest(), written


class Dataset:
    """Examples by number. Nothing is read until it is used."""

    def __init__(self, folder: Path) -> None:
        if not (folder / MANIFEST).exists():
            raise HgsiError(
                f"{folder} is not a dataset. Make one with `hgsi shards` or `hgsi genes`."
            )
        manifest = read_json(folder / MANIFEST)
        with expecting(folder, "a dataset"):
            if manifest["format"] > FORMAT_VERSION:
                raise HgsiError(f"{folder} was written by a newer hgsi. Please upgrade.")
            self.task: str = manifest["task"]
            self.sha256: str = manifest["sha256"]
            self.channels = len(CHANNELS[self.task])
        try:
            self.records = pl.read_csv(
                (folder / "records.tsv").read_bytes(), separator="\t", schema=RECORDS
            ).fill_null("")
            self._shards = [
                np.asarray(np.load(folder / f"shard-{shard:04}.npy", mmap_mode="r"))
                for shard in range(self.records["shard"].n_unique())
            ]
        except (ValueError, EOFError, pl.exceptions.PolarsError) as error:
            raise HgsiError(f"the dataset {folder} is damaged: {error}") from error
        self._rows = self.records.rows()

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, number: int) -> Example:
        name, gene, chrom, shard, offset, length, flank, _ = self._rows[number]
        bases, labels = self._shards[shard][:, offset : offset + length]
        return Example(name, gene, chrom, bases, labels, flank)

    def examples(self, numbers: Iterable[int] | None = None) -> Iterator[Example]:
        return (self[number] for number in (range(len(self)) if numbers is None else numbers))
