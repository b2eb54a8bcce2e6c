"""Users' proteins and their features, from FASTA, coding sequences or a ready-made table."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
from Bio.Data.IUPACData import protein_letters
from Bio.Seq import translate
from Bio.SeqUtils.ProtParam import ProteinAnalysis
from Bio.SeqUtils.ProtParamData import kd

from hgsi.errors import HgsiError
from hgsi.files import read_lines
from hgsi.function.cells import MISSING, check_count, collect_cells, parse_numbers, refuse
from hgsi.genome.annotation import read_annotation
from hgsi.genome.fasta import read_fasta
from hgsi.tables import read_table

HEADER = re.compile(r"^>\s*(\S+)(.*)")
# As Ensembl, NCBI and UniProt write it.
GENE_IN_HEADER = re.compile(r"\b(?:gene_symbol:|gene[:=]|GN=)([^\s\]]+)")
NAME_COLUMNS = ["id", "protein", "name"]
GENE_COLUMNS = ["gene", "symbol"]
UNCOMMON = str.maketrans("", "", "BJOUXZ*")
TERMINUS = 30  # residues: about a signal or transit peptide
MEMBRANE_SPAN = 19
MEMBRANE_HYDROPATHY = 1.6  # Kyte and Doolittle's threshold for a window of that width


@dataclass
class Proteins:
    features: pd.DataFrame  # indexed by name
    genes: list[list[str]]  # each protein's gene, then any other names of that gene
    sequences: list[str] = field(default_factory=list)


def read_proteins(path: Path) -> Proteins:
    genes = {}
    for _, line in read_lines(path):
        if header := HEADER.match(line):
            genes[header[1]] = GENE_IN_HEADER.findall(header[2])
            check_count(path, len(genes))
    sequences = {name: letters.decode().upper() for name, letters in read_fasta(path)}
    for name, sequence in sequences.items():
        if foreign := re.search(r"[^A-Z*]", sequence):
            raise HgsiError(f"{path}: {name} holds {foreign[0]!r}, which is not an amino acid")
    if all(re.fullmatch(r"[ACGTUN]+", sequence) for sequence in sequences.values()):
        raise HgsiError(f"{path} holds nucleotides, not proteins")
    return _from_sequences(path, sequences, [genes.get(name) or [name] for name in sequences])


def read_cds(path: Path) -> Proteins:
    """Translate a table of `id`, `gene` and `seq`, in which "-" may mark splice junctions."""
    cells = collect_cells(path, *read_table(path, ["id", "gene", "seq"], GENE_COLUMNS))
    coding = cells["seq"].str.replace("-", "").str.upper().str.replace("U", "T")
    refuse(path, coding[~coding.str.fullmatch("[ACGTNRYSWKMBDHV]+")], "is not DNA")
    refuse(path, coding[coding.str.len() % 3 > 0], "is not a whole number of codons")
    refuse(path, cells["id"][cells["id"].duplicated()], "is listed twice")
    sequences = {name: translate(bases) for name, bases in zip(cells["id"], coding, strict=True)}
    return _from_sequences(path, sequences, _genes(cells, cells["id"]))


def add_symbols(proteins: Proteins, annotation: Path) -> None:
    """GO's GAF files name genes by symbol, where Ensembl's sequences carry only identifiers."""
    symbols = {transcript.gene: transcript.symbol for transcript in read_annotation(annotation)}
    for names in proteins.genes:
        if symbols.get(names[0], names[0]) not in names:
            names.append(symbols[names[0]])


def read_features(path: Path) -> Proteins:
    """A column of mostly numbers is numeric, so a slip in it is refused."""
    cells = collect_cells(path, *read_table(path, optional=[*NAME_COLUMNS, *GENE_COLUMNS]))
    cells = _without_row_numbers(cells)
    _require_header(path, cells)
    names = cells.pop([*cells.filter(NAME_COLUMNS), *cells][0])
    refuse(path, names[names.duplicated()], "is listed twice")
    features: dict[object, object] = {}
    for name, column in cells.drop(columns=GENE_COLUMNS, errors="ignore").items():
        if not name:
            raise HgsiError(f"{path}: a column of features has no name")
        given = ~column.isin(MISSING)
        # 1,5 and 15% count here, lest they be taken silently for the names of categories.
        numbers = pd.to_numeric(column.str.replace(r"[,%\s]", "", regex=True), errors="coerce")
        numeric = 2 * numbers.count() > given.sum()
        features[name] = parse_numbers(path, column) if numeric else column.where(given).to_numpy()
    return Proteins(pd.DataFrame(features, names.tolist()), _genes(cells, names))


def _without_row_numbers(cells: pd.DataFrame) -> pd.DataFrame:
    """R and pandas save the rows' numbers in a first column that has no name."""
    first = cells.columns[0]
    if first in (*NAME_COLUMNS, *GENE_COLUMNS):
        return cells
    is_spare = not first and cells.columns.isin(NAME_COLUMNS).any()
    return cells.drop(columns=first) if is_spare or _is_counting(list(cells[first])) else cells


def _require_header(path: Path, cells: pd.DataFrame) -> None:
    if not cells.columns[0] or cells.columns.isin([*NAME_COLUMNS, *GENE_COLUMNS]).any():
        return
    numbers = cells.columns[pd.to_numeric(cells.columns.to_series(), errors="coerce").notna()]
    if len(numbers) > 2 and _is_counting(list(numbers)):  # as an embedding's columns are named
        return
    values = [*numbers, *(name for name, column in cells.items() if (column == name).any())]
    if values:
        raise HgsiError(
            f"{path} needs a header: its first row holds {values[0]!r}, which looks like a value. "
            "If that row is the header, call the first column id."
        )


def _is_counting(texts: list[str]) -> bool:
    numbers = [str(number) for number in range(len(texts) + 1)]
    return texts in (numbers[:-1], numbers[1:])


def sequence_features(sequence: str) -> dict[str, float]:
    """Composition, physical chemistry, and signs of targeting peptides and membrane spans."""
    whole = ProteinAnalysis(sequence)
    counts = whole.count_amino_acids()
    helix, turn, sheet = whole.secondary_structure_fraction()
    hydropathy = np.array([kd[residue] for residue in sequence])
    span = min(MEMBRANE_SPAN, len(sequence))
    windows = np.convolve(hydropathy, np.ones(span), "valid") / span
    return {
        "length": len(sequence),
        "molecular_weight": whole.molecular_weight(),
        "isoelectric_point": whole.isoelectric_point(),
        "charge": whole.charge_at_pH(7) / len(sequence),
        "aromaticity": whole.aromaticity(),
        "instability": whole.instability_index(),
        "helix": helix,
        "turn": turn,
        "sheet": sheet,
        "hydropathy": hydropathy.mean(),
        "peak_hydropathy": windows.max(),
        "membrane_fraction": (windows > MEMBRANE_HYDROPATHY).mean(),
        "n_terminal_hydropathy": hydropathy[:TERMINUS].mean(),
        "c_terminal_hydropathy": hydropathy[-TERMINUS:].mean(),
        "n_terminal_charge": ProteinAnalysis(sequence[:TERMINUS]).charge_at_pH(7),
        **{f"fraction_{residue}": counts[residue] / len(sequence) for residue in protein_letters},
    }


def _from_sequences(path: Path, sequences: dict[str, str], genes: list[list[str]]) -> Proteins:
    # Biopython's scales cover only the twenty common residues.
    common = {name: sequence.translate(UNCOMMON) for name, sequence in sequences.items()}
    for name, sequence in common.items():
        if not sequence:
            raise HgsiError(f"{path}: {name} has no known amino acid")
    features = pd.DataFrame(map(sequence_features, common.values()), list(common))
    return Proteins(features, genes, list(common.values()))


def _genes(cells: pd.DataFrame, names: "pd.Series[str]") -> list[list[str]]:
    """A protein of no stated gene is a gene of its own."""
    return [
        [gene for gene in genes if gene not in MISSING] or [name]
        for name, genes in zip(names, cells.filter(GENE_COLUMNS).to_numpy(), strict=True)
    ]
