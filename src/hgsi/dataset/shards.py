"""Datasets on disk: memory-mapped shards of bases and labels, and a table of their records."""

import hashlib
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import polars as pl

from hgsi.dataset.example import CHANNELS, SITES, Example
from hgsi.dataset.pools import pools
from hgsi.errors import HgsiError
from hgsi.files import atomic, expecting, read_json, write_json
from hgsi.provenance import made_from
from hgsi.tables import write_table

FORMAT_VERSION = 1
SHARD_BASES = 1 << 26
MANIFEST = "dataset.json"
RECORDS = {
    **dict.fromkeys(["id", "gene", "chrom"], pl.String),
    **dict.fromkeys(["shard", "offset", "length", "flank", "sites"], pl.Int64),
}


def write_dataset(examples: Iterable[Example], task: str, folder: Path, **inputs: Path) -> None:
    if folder.exists() and any(folder.iterdir()) and not (folder / MANIFEST).exists():
        raise HgsiError(f"{folder} holds other files, and would be replaced. Name a new folder.")
    records, digest = [], hashlib.sha256()
    with atomic(folder) as scratch:
        scratch.mkdir()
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
            np.save(scratch / f"shard-{shard:04}.npy", rows)
            digest.update(rows.data)
        write_table(pl.DataFrame(records, RECORDS, orient="row"), scratch / "records.tsv")
        digest.update((scratch / "records.tsv").read_bytes())
        manifest = {"format": FORMAT_VERSION, "task": task, "sha256": digest.hexdigest()}
        write_json(scratch / MANIFEST, manifest | made_from(**inputs))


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
