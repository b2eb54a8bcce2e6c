"""The rows of a GTF or GFF3 file, as two tables that no longer show which it was."""

from collections.abc import Iterator
from pathlib import Path
from typing import IO
from urllib.parse import unquote

import polars as pl

from hgsi.errors import HgsiError

BLOCK = 16 << 20
LONGEST_LINE = 1 << 20
LARGEST_COORDINATE = 1 << 34
COLUMNS = ["chrom", "source", "type", "start", "end", "score", "strand", "phase", "attributes"]
EXON, CDS, STOP_CODON, UTR = range(4)
PIECES = {
    "exon": EXON,
    "pseudogenic_exon": EXON,
    "CDS": CDS,
    "stop_codon": STOP_CODON,
    **dict.fromkeys(["UTR", "5UTR", "3UTR", "five_prime_utr", "three_prime_utr"], UTR),
    **dict.fromkeys(["five_prime_UTR", "three_prime_UTR"], UTR),
}
PLACE = ["key", "chrom", "strand"]

_attributes = pl.col("attributes")
_is_piece = pl.col("type").is_in(list(PIECES))
_partial = _attributes.str.contains(r"cds_(?:start|end)_NF")
_canonical = _attributes.str.contains(r"Ensembl_canonical|RefSeq[_ ]Select")
_mane = _attributes.str.contains(r"MANE[_ ]Select")


def read_gff(path: Path, file: IO[bytes], head: bytes) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return the pieces (exon, CDS and UTR rows) of each `PLACE`, and its names by `key`.

    The names are id, gene, symbol, partial, canonical and mane; and version, biotype and
    gene_biotype, which are null if unstated. `head` is what has been read of the file already.
    """
    pieces, features = [], []
    is_gff3 = None
    for rows in _read_rows(path, file, head):
        if is_gff3 is None and rows.height:
            is_gff3 = rows["attributes"].str.contains(r"(?:^|;) *(?:ID|Parent)=").any()
        key = _gff3("Parent").str.split(",") if is_gff3 else _gtf("transcript_id")
        keyed = rows.filter(_is_piece & pl.col("strand").is_in(["+", "-"])).with_columns(key=key)
        _refuse(path, keyed, pl.col("key").is_null(), "it names no transcript_id or Parent")
        keyed = keyed.with_columns(gene=pl.lit(None, pl.String) if is_gff3 else _gtf("gene_id"))
        pieces.append(_group_pieces(keyed.explode("key") if is_gff3 else keyed))
        features.append(_gff3_features(rows) if is_gff3 else _gtf_features(keyed, rows))
    if not any(table.height for table in pieces):
        raise HgsiError(f"{path} has no exon or CDS rows. Is it GTF, GFF3, genePred or BED12?")
    all_pieces = pl.concat(table for table in pieces if table.height)
    all_features = pl.concat(table for table in features if table.height or table is features[-1])
    if is_gff3:
        return all_pieces, _gff3_names(all_pieces["key"].unique(), all_features)
    names = _gtf_names(_keyed_by_gene(all_features.with_columns(id="key"), all_features))
    return _keyed_by_gene(all_pieces, all_features), names


def _keyed_by_gene(rows: pl.DataFrame, features: pl.DataFrame) -> pl.DataFrame:
    """Add the gene to each key, since NCBI gives several genes one placeholder transcript_id."""
    # A row without a gene_id belongs to the gene that its transcript's other rows name.
    named = features.drop_nulls("gene").unique("key", keep="first").select("key", usual="gene")
    return (
        rows.join(named, on="key", how="left", maintain_order="left")
        .with_columns(gene=pl.coalesce("gene", "usual"))
        .with_columns(key=pl.concat_str("key", "gene", separator="\t", ignore_nulls=True))
    )


def _read_rows(path: Path, file: IO[bytes], head: bytes) -> Iterator[pl.DataFrame]:
    header = "\t".join(COLUMNS).encode() + b"\n"
    line = 1
    while block := head + file.read(BLOCK):
        head = b""
        rest = file.readline(LONGEST_LINE)
        if len(rest) == LONGEST_LINE:
            raise HgsiError(f"{path}: a line after line {line} is over {LONGEST_LINE} bytes long")
        rows = pl.read_csv(
            b"".join([header, block, rest]),
            separator="\t",
            quote_char=None,
            infer_schema=False,
            truncate_ragged_lines=True,
            encoding="utf8-lossy",
        ).with_row_index("line", line)
        line += rows.height
        sequences = rows["chrom"].str.starts_with(">").arg_true()
        yield _checked(path, rows[: sequences[0]] if len(sequences) else rows)
        if len(sequences):
            return


def _checked(path: Path, rows: pl.DataFrame) -> pl.DataFrame:
    chrom, start, end = pl.col("chrom").fill_null(""), pl.col("start"), pl.col("end")
    blank = (chrom.str.strip_chars() == "") & start.is_null()
    remark = chrom.str.contains(r"^(?:#|track |browser )")
    rows = rows.filter(~blank & ~remark).with_columns(
        pl.col("start", "end").cast(pl.Int64, strict=False), _attributes.fill_null("")
    )
    _refuse(
        path, rows, pl.col("phase").is_null() | (chrom == ""), "expected 9 tab-separated columns"
    )
    _refuse(path, rows, start.is_null() | end.is_null(), "start and end must be whole numbers")
    backwards = (start < 1) | (end < start) | (end > LARGEST_COORDINATE)
    _refuse(path, rows, _is_piece & backwards, "start and end are not an interval")
    _refuse(path, rows, ~pl.col("strand").is_in(list("+-.?")), "the strand must be + or -")
    return rows


def _refuse(path: Path, rows: pl.DataFrame, wrong: pl.Expr, reason: str) -> None:
    lines = rows.select(pl.col("line").filter(wrong))["line"]
    if len(lines):
        raise HgsiError(f"{path}, line {lines[0]}: {reason}")


def _group_pieces(rows: pl.DataFrame) -> pl.DataFrame:
    # Grouping block by block keeps each name once, and lets go of the block's text.
    return rows.group_by(*PLACE, "gene", maintain_order=True).agg(
        kind=pl.col("type").replace_strict(PIECES, return_dtype=pl.Int8),
        start=pl.col("start") - 1,
        end="end",
        phase=pl.col("phase").cast(pl.Int8, strict=False).fill_null(0),
    )


def _gtf(*names: str) -> pl.Expr:
    values = (_attributes.str.extract(rf'(?-u:\b){name} +"*([^";]+)') for name in names)
    return pl.coalesce(values)


def _gff3(*names: str) -> pl.Expr:
    return pl.coalesce(_attributes.str.extract(rf"(?:^|;) *{name}=([^;]+)") for name in names)


def _gtf_features(pieces: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
    transcripts = rows.filter(pl.col("type").is_in(["transcript", "mRNA"]))
    transcripts = transcripts.with_columns(key=_gtf("transcript_id"), gene=_gtf("gene_id"))
    identity = ["key", "gene"]
    return (
        pl.concat([transcripts, pieces.unique(identity, keep="first")])
        .unique(identity, keep="first", maintain_order=True)
        .select(
            "key",
            "source",
            "gene",
            symbol=_gtf("gene_name", "gene_symbol", "ref_gene_name", "gene"),
            version=_gtf("transcript_version"),
            biotype=_gtf("transcript_biotype", "transcript_type"),
            gene_biotype=_gtf("gene_biotype", "gene_type"),
            partial=_partial,
            canonical=_canonical,
            mane=_mane,
        )
    )


def _gtf_names(features: pl.DataFrame) -> pl.DataFrame:
    # Up to release 75, Ensembl gave a transcript's biotype in the source column.
    source = pl.when((pl.col("source") == "protein_coding").any()).then("source")
    return features.unique("key", keep="first").select(
        "key",
        "partial",
        "canonical",
        "mane",
        "id",
        "version",
        "gene_biotype",
        gene=pl.coalesce("gene", "symbol", "id"),
        symbol=pl.coalesce("symbol", "gene", "id"),
        biotype=pl.coalesce("biotype", source),
    )


def _gff3_features(rows: pl.DataFrame) -> pl.DataFrame:
    return (
        rows.filter(~_is_piece)
        .with_columns(key=_gff3("ID"))
        .drop_nulls("key")
        .select(
            "key",
            "type",
            parent=_gff3("Parent").str.split(",").list.first(),
            id=_gff3("transcript_id"),
            gene=_gff3("gene_id", "geneID"),
            symbol=_gff3("gene_name", "gene"),
            name=_gff3("Name"),
            biotype=_gff3("biotype", "transcript_type", "transcript_biotype"),
            gene_biotype=_gff3("gene_biotype"),
            version=_gff3("version"),
            partial=_partial,
            canonical=_canonical,
            mane=_mane,
        )
    )


def _gff3_names(keys: pl.Series, features: pl.DataFrame) -> pl.DataFrame:
    def bare(column: str) -> pl.Expr:
        return pl.col(column).str.replace(r"^(?:(?:gene|transcript):|(?:gene|rna)-)", "")

    features = features.unique("key", keep="first")
    gene = pl.coalesce("gene_up", "gene", bare("parent"), bare("key"))
    return (
        keys.to_frame()
        .join(features, on="key", how="left")
        # TAIR makes each CDS row a child of the protein as well as of the mRNA.
        .filter(~pl.col("key").str.ends_with("-Protein"))
        .join(features, left_on="parent", right_on="key", how="left", suffix="_up")
        .select(
            "key",
            "version",
            "biotype",
            pl.col("partial", "canonical", "mane").fill_null(False),
            id=pl.coalesce("id", bare("key")),
            gene=gene,
            symbol=pl.coalesce("symbol_up", "name_up", "symbol", gene),
            gene_biotype=pl.coalesce("gene_biotype", "biotype_up", "gene_biotype_up"),
        )
        .with_columns(pl.col("id", "gene", "symbol").map_batches(_unescaped, pl.String))
    )


def _unescaped(names: pl.Series) -> pl.Series:
    return pl.Series([unquote(name) for name in names], dtype=pl.String)
