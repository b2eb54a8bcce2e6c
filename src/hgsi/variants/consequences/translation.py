"""From codons to amino acids."""

from functools import cache

from hgsi.genome.contigs import plain_name

STOP = "*"
STANDARD, VERTEBRATE_MITOCHONDRIAL = 1, 2  # NCBI's numbers


def translate(bases: str, contig: str) -> str:
    """One letter for each codon, through the first stop. A codon with an unknown base is X."""
    code = _code(VERTEBRATE_MITOCHONDRIAL if plain_name(contig) == "m" else STANDARD)
    residues = []
    for start in range(0, len(bases) - 2, 3):
        residues.append(code.get(bases[start : start + 3], "X"))
        if residues[-1] == STOP:
            break
    return "".join(residues)


def three_letters(residues: str) -> str:
    from Bio.Data.IUPACData import protein_letters_1to3_extended as names

    return "".join("Ter" if residue == STOP else names[residue] for residue in residues)


@cache
def _code(number: int) -> dict[str, str]:
    from Bio.Data.CodonTable import unambiguous_dna_by_id

    table = unambiguous_dna_by_id[number]
    return {**table.forward_table, **dict.fromkeys(table.stop_codons, STOP)}
