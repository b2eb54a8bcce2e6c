"""Stretches of a genome, from BED files and from `contig:start-end`."""

import re
from pathlib import Path
from typing import NamedTuple

from hgsi.errors import HgsiError
from hgsi.files import read_lines

WHOLE = 1 << 62


class Region(NamedTuple):
    """0-based, with an exclusive end."""

    contig: str
    start: int = 0
    end: int = WHOLE
    name: str = "."
    strand: str = "."


def parse_region(text: str) -> Region:
    """Read `contig` or `contig:start-end`, 1-based and inclusive as in samtools."""
    match = re.fullmatch(r"(.+):(\d[\d,]{0,24})-(\d[\d,]{0,24})", text)
    if not match:
        return Region(text)
    start, end = (int(number.replace(",", "")) for number in match.group(2, 3))
    if not 1 <= start <= end:
        raise HgsiError(f"region {text}: the start must be at least 1, and not after the end")
    return Region(match[1], start - 1, end)


def read_bed(path: Path) -> list[Region]:
    regions = []
    for number, line in read_lines(path, comments=("#",)):
        if re.match(r"track\b|browser\b", line):
            continue
        fields = line.strip().split("\t") if "\t" in line else line.split()
        try:
            start, end = int(fields[1]), int(fields[2])
        except (IndexError, ValueError):
            raise HgsiError(f"{path}, line {number}: expected contig, start and end") from None
        if not 0 <= start <= end:
            raise HgsiError(f"{path}, line {number}: {start} to {end} is not an interval")
        name, _, strand = [*fields[3:], ".", ".", "."][:3]
        regions.append(Region(fields[0], start, end, name, strand))
    return regions


def merge_regions(regions: list[Region]) -> list[Region]:
    """Sort one contig's regions, and join those that touch."""
    merged: list[Region] = []
    for region in sorted(regions, key=lambda region: region.start):
        if merged and region.start <= merged[-1].end:
            merged[-1] = merged[-1]._replace(end=max(merged[-1].end, region.end))
        else:
            merged.append(region)
    return merged
