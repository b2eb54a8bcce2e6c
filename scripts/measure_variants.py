"""The model card's tables of variants. Scores are those that `hgsi variants` prints."""

import re
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.metrics import roc_auc_score

from hgsi.cli import main
from hgsi.dataset.example import SITES, Example, Place
from hgsi.dataset.shards import Dataset
from hgsi.distillation.mutation import is_stop, whole_codons
from hgsi.genome.alphabet import Bases, decode, reverse_complement
from hgsi.report import results

THRESHOLDS = (0.1, 0.2, 0.5, 0.8)
RESAMPLES = 200
CLEARANCE = 10  # bases between a mid-exon variant and every site
VCF_HEADER = "##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n"
HIGHEST = re.compile(r"_MAX=([\d.]*\d)")

Variant = tuple[str, int, str, str]


def markdown(columns: list[str], rows: Iterable[list[str]]) -> str:
    return results.markdown(pl.DataFrame(list(rows), columns, orient="row"))


def read_table(path: Path) -> pl.DataFrame:
    return pl.read_csv(path, separator="\t", infer_schema=False).rename(str.lower)


def with_scores(variants: pl.DataFrame, arguments: list[str]) -> pl.DataFrame:
    """Adds the highest `score` in any gene, or null if there is none, and `is_nonsense`."""
    variants = variants.with_columns(id=pl.int_range(pl.len()).cast(pl.String))
    with tempfile.TemporaryDirectory() as folder:
        source, table = Path(folder, "in.vcf"), Path(folder, "scores.tsv")
        rows = variants.select("chrom", "pos", "id", "ref", "alt").iter_rows()
        lines = ("\t".join(map(str, row)) + "\t.\t.\t.\n" for row in rows)
        source.write_text(VCF_HEADER + "".join(lines))
        files = [
            f"--input={source}",
            f"--output={folder}/out.vcf",
            f"--table={table}",
            "--no-events",
        ]
        if status := main(["variants", *files, *arguments]):
            raise SystemExit(status)
        written = (line.split("\t") for line in Path(folder, "out.vcf").read_text().splitlines())
        # Rounding the table's four decimals again would not always give the VCF's two.
        found = [(cells[2], HIGHEST.search(cells[7])) for cells in written if cells[0][0] != "#"]
        effects = read_table(table).group_by("id")
    scores = [(name, match and float(match[1])) for name, match in found]
    highest = pl.DataFrame(scores, {"id": pl.String, "score": pl.Float64}, orient="row").join(
        effects.agg(is_nonsense=(pl.col("coding_effect") == "stop_gained").any()), on="id"
    )
    return variants.join(highest, on="id", how="left", maintain_order="left")


def mid_exon_codons(example: Example) -> np.ndarray:
    """Codons between an acceptor and a donor of the gene's own, and clear of both."""
    sites = np.flatnonzero(example.labels & SITES)
    codons = whole_codons(example.labels)
    codons = codons[(codons >= example.flank) & (codons < len(example.bases) - example.flank)]
    following = np.searchsorted(sites, codons)
    inside = (following > 0) & (following < len(sites))
    codons, before, after = codons[inside], sites[following[inside] - 1], sites[following[inside]]
    internal = (example.labels[before] & 1 > 0) & (example.labels[after] & 2 > 0)
    return codons[internal & (codons - before >= CLEARANCE) & (after - codons >= CLEARANCE + 4)]


def on_genome(example: Example, start: int, end: int, alt: Bases) -> Variant:
    """The variant that puts `alt` in place of the example's bases from `start` to `end`."""
    place, ref = Place.of(example.id, example.chrom), example.bases[start:end]
    if place.strand == "+":
        return place.chrom, place.start - example.flank + start + 1, decode(ref), decode(alt)
    position = place.end + example.flank - end + 1
    return place.chrom, position, decode(reverse_complement(ref)), decode(reverse_complement(alt))


def random_coding_variants(dataset: Dataset, seed: int) -> Iterator[tuple[str, Variant]]:
    """An SNV and an indel in each mid-exon codon, in random order."""
    rng = np.random.default_rng(seed)
    examples = list(dataset.examples())
    codons = [(each, start) for each in examples for start in mid_exon_codons(each).tolist()]
    for index in rng.permutation(len(codons)):
        example, start = codons[index]
        codon, at = example.bases[start : start + 3].copy(), int(rng.integers(3))
        codon[at] = (codon[at] + rng.integers(1, 4)) % 4
        kind = "Stop gains" if is_stop(codon) else "Other SNVs"
        yield kind, on_genome(example, start + at, start + at + 1, codon[at : at + 1])

        size, is_deletion = int(rng.integers(1, 4)), rng.random() < 0.5
        end = start + 1 + size * is_deletion
        new = rng.integers(4, size=size * (not is_deletion), dtype=np.uint8)
        # An unchanged base on each side serves as the anchor on either strand.
        alt = np.concatenate([example.bases[[start]], new, example.bases[[end]]])
        kind = "Frameshifts" if size % 3 else "In-frame indels"
        yield kind, on_genome(example, start, end + 1, alt)


def coding_variants(dataset: Dataset, count: int, arguments: list[str], seed: int) -> str:
    rows = [(kind, *variant) for kind, variant in random_coding_variants(dataset, seed)]
    variants = pl.DataFrame(rows, ["kind", "chrom", "pos", "ref", "alt"], orient="row")
    variants = with_scores(variants.group_by("kind", maintain_order=True).head(count), arguments)
    table = []
    for kind in ("Stop gains", "Other SNVs", "Frameshifts", "In-frame indels"):
        scores = variants.filter(kind=kind)["score"].drop_nulls().to_numpy()
        table.append(
            [kind, f"{len(scores):,}", *(f"{(scores >= t).mean():.1%}" for t in (0.2, 0.5))]
        )
    return markdown(["In mid-exon", "Variants", "0.2 or more", "0.5 or more"], table)


def accuracy(labels: np.ndarray, scores: np.ndarray, seed: int) -> list[str]:
    draws = np.random.default_rng(seed).integers(len(labels), size=(RESAMPLES, len(labels)))
    mixed = [draw for draw in draws if 0 < labels[draw].sum() < len(draw)]
    low, high = np.quantile([roc_auc_score(labels[i], scores[i]) for i in mixed], [0.025, 0.975])
    cells = [f"{len(labels):,}, {labels.sum():,}"]
    cells.append(f"{roc_auc_score(labels, scores):.3f} ({low:.3f}-{high:.3f})")
    for threshold in THRESHOLDS:
        called = scores >= threshold
        cells.append(f"{called[labels].mean():.2f} / {1 - called[~labels].mean():.2f}")
    return cells


def measured_variants(
    path: Path, gtf: Path, arguments: list[str], unseen: list[str], seed: int
) -> str:
    """The table at `path` has the columns set, chrom, pos, ref, alt, label and spliceai."""
    variants = with_scores(read_table(path), arguments)
    # SpliceAI's table has no CDS, so only the GTF can tell a stop codon.
    effects = with_scores(read_table(path), [*arguments, f"--annotation={gtf}", "--distance=0"])
    unscored = variants["score"].null_count()
    variants = variants.with_columns(
        pl.col("score").fill_null(0), pl.col("spliceai").cast(pl.Float64), pl.col("label") == "1"
    )
    groups = variants.partition_by("set", as_dict=True)
    nonsense = variants.filter(effects["is_nonsense"]).partition_by("set", as_dict=True)
    groups |= {(f"{name}, nonsense only",): group for (name,), group in nonsense.items()}
    rows = []
    for (name,), group in groups.items():
        methods = {
            "hgsi": (group, "score"),
            "The same, test chromosomes": (group.filter(pl.col("chrom").is_in(unseen)), "score"),
            "SpliceAI, published": (group.drop_nulls("spliceai"), "spliceai"),
        }
        for method, (known, column) in methods.items():
            if known["label"].n_unique() == 2:
                cells = accuracy(known["label"].to_numpy(), known[column].to_numpy(), seed)
                rows.append([name, method, *cells])
    columns = ["Set", "Scores", "Variants, altering", "AUROC", *(f"At {t}" for t in THRESHOLDS)]
    return markdown(columns, rows) + f"\n{unscored} variants that got no score count as 0.\n"
