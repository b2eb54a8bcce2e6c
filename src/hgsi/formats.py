"""What a file's name says that it holds."""

from pathlib import Path

from hgsi.errors import HgsiError

COMPRESSIONS = (".gz", ".bgz", ".bz2", ".xz", ".zst")
FASTA = (".fa", ".fasta", ".fna", ".fas")
FIGURE = (".png", ".svg", ".pdf")
# Any other ending, such as .txt or none, makes no promise.
KNOWN = {
    *FASTA,
    *FIGURE,
    *(".vcf", ".bcf", ".bed", ".bw", ".bigwig", ".wig", ".bedgraph", ".sam", ".bam", ".cram"),
    *(".gtf", ".gff", ".gff3", ".fastq", ".fq", ".2bit", ".sto", ".stk"),
    *(".tsv", ".csv", ".xls", ".xlsx", ".parquet", ".arrow", ".json", ".yaml", ".yml"),
    *(".html", ".htm", ".zip", ".safetensors", ".h5", ".pt", ".pth", ".onnx"),
}
# These are binary, and their readers would not look inside a compressed file.
NEVER_COMPRESSED = {*FIGURE, ".bcf", ".bw", ".safetensors"}


def format_suffix(path: Path) -> str:
    """The ending that names the format, in lower case: .vcf for x.vcf and for x.VCF.gz."""
    if path.suffix in COMPRESSIONS:
        path = path.with_suffix("")
    return path.suffix.lower()


def require_format(path: Path, *suffixes: str) -> None:
    """Refuse an output whose name promises another format than those of `suffixes`."""
    suffix = format_suffix(path)
    # A figure takes its format from its name, so there any ending is a request.
    is_promise = suffix in KNOWN or (suffix and suffixes == FIGURE)
    if is_promise and suffix not in suffixes:
        raise HgsiError(
            f"{path} would not be {suffix}: its name must end in {' or '.join(suffixes)}"
        )
    written = suffix if suffix in suffixes else suffixes[0]
    if path.suffix in COMPRESSIONS and written in NEVER_COMPRESSED:
        raise HgsiError(f"{path} would not be compressed: its name must end in {written}")


def dataset_files(folder: Path) -> list[Path]:
    """The files in a folder that are named as a dataset's are."""
    patterns = ("dataset.json", "records.tsv", "shard-[0-9][0-9][0-9][0-9].npy")
    return [path for pattern in patterns for path in sorted(folder.glob(pattern))]
