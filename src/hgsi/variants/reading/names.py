"""From a variant's name, in HGVS or by its coordinates, to a record of a VCF.

It all comes from the annotation and the genome. What cannot be placed gets a reason.
"""

import re
from collections.abc import Callable
from urllib.parse import quote

from hgsi.genome.contigs import plain_name
from hgsi.genome.gene import Gene, Genes, differing_version, versioned_id
from hgsi.genome.reference import Reference
from hgsi.genome.transcript import ACCESSION
from hgsi.variants.alleles import LONGEST, Allele, Normaliser, Reason, letters_of
from hgsi.variants.consequences.mutant import reverse_complement
from hgsi.variants.consequences.premrna import PreMrna
from hgsi.variants.reading.builds import is_other_build

LONGEST_NAME = 3 * LONGEST
COORDINATES = re.compile(
    r"(?P<contig>\S{1,99})[-:\s_]+(?P<position>\d[\d,]{0,17})"
    r"[-:\s_]*(?P<ref>[A-Z]+)[-:>/\s_]+(?P<alt>[A-Z]+|\*|<[\w:*]+>)",
    re.IGNORECASE | re.ASCII,
)
HGVS = re.compile(r"(?P<reference>.{1,99}?)[:\s]\s*(?P<numbering>[gmcn])\.(?P<rest>.+)", re.I)
POSITION = r"([-*]?)(\d{1,12})([-+]\d{1,9})?"
DESCRIPTION = re.compile(
    rf"(?P<first>{POSITION})(?:_(?P<last>{POSITION}))?"
    r"(?:(?P<old>[ACGT])>(?P<new>[ACGT])"
    r"|(?P<kind>del|dup|inv)(?P<stated>[ACGT]*|\d{1,9})(?:ins(?P<delins>[ACGT]+))?"
    r"|ins(?P<inserted>[ACGT]+))"
    r"(?:[,;:]?\(?p\..*)?",  # ClinVar adds the protein's name
    re.IGNORECASE | re.ASCII,
)
# As word processors and journals set them.
TYPOGRAPHY = str.maketrans("\u2010\u2011\u2013\u2212\u00a0\u2009\u2192", "----  >")
EXAMPLES = "7:117280015:C:T, NC_000007.13:g.117280015C>T or CFTR:c.3718-2477C>T"


class NamedRecord(list[bytes]):
    """A record that was given as a name, which is its ID."""

    name: str
    gene: Gene | None = None  # with the transcript that the name is on
    reason: Reason | None = None  # why it cannot be scored, if the name itself shows that
    note: str = ""  # what the user should know of how the name was read


class _Unplaced(Exception):
    def __init__(self, reason: Reason, note: str) -> None:
        self.reason, self.note = reason, note


def looks_like_name(text: str) -> bool:
    text = text.translate(TYPOGRAPHY).strip()
    return len(text) <= LONGEST_NAME and bool(COORDINATES.fullmatch(text) or HGVS.fullmatch(text))


class NameReader:
    def __init__(
        self,
        reference: Reference,
        normaliser: Normaliser,
        genes: Genes,
        premrna_of: Callable[[Gene], PreMrna],
    ) -> None:
        self._reference, self._normaliser = reference, normaliser
        self._genes, self._premrna_of = genes, premrna_of

    def __call__(self, name: str, label: str = "") -> NamedRecord:
        """The record's ID is `label`, or else the name."""
        text = name.translate(TYPOGRAPHY).strip()
        shown = re.sub(r"[\s;]", lambda match: quote(match[0]), label or text) or "."
        record = NamedRecord([b".", b"0", shown.encode(errors="replace"), b"N", b"N", *[b"."] * 3])
        record.name = name.strip()
        try:
            if len(text) > LONGEST_NAME:
                raise _Unplaced(Reason.TOO_LONG, f"the name has {len(text):,} letters")
            if match := HGVS.fullmatch(text):
                site = self._read_hgvs(match, record)
            elif match := COORDINATES.fullmatch(text):
                site = self._read_coordinates(match, record)
            else:
                raise _Unplaced(Reason.UNREADABLE_NAME, f"expected a name such as {EXAMPLES}")
        except _Unplaced as unplaced:
            record.reason, record.note = unplaced.reason, unplaced.note
        else:
            record[0:2] = site[0].encode(), b"%d" % site[1]
            record[3:5] = site[2].encode(), site[3].encode()
        return record

    def _read_coordinates(
        self, match: re.Match[str], record: NamedRecord
    ) -> tuple[str, int, str, str]:
        position, ref = int(match["position"].replace(",", "")), match["ref"].upper()
        contig, start = self._contig(match["contig"]), position - 1
        if self._normaliser.check(contig, start, ref.encode()) is Reason.REF_MISMATCH:
            found = letters_of(self._normaliser.read(contig, start, start + len(ref)))
            record.note = _mismatch(ref, found, "the genome")
        return match["contig"], position, ref, match["alt"].upper()

    def _read_hgvs(self, name: re.Match[str], record: NamedRecord) -> tuple[str, int, str, str]:
        match = DESCRIPTION.fullmatch("".join(name["rest"].split()))
        if not match:
            note = "expected one substitution, del, dup, ins, delins or inv, with its bases spelt"
            raise _Unplaced(Reason.UNREADABLE_NAME, note)
        labels, numbering = re.findall(r"[^():\s]+", name["reference"]), name["numbering"].lower()
        positions = [match["first"], match["last"] or match["first"]]
        stated = (match["old"] or match["stated"] or "").upper()
        if numbering in "gm":
            contig, is_reversed = self._contig((labels or ["?"])[0]), False
            start, end = self._on_genome(contig, positions)
        else:
            record.gene, record.note = self._gene(labels, states_bases=stated.isalpha())
            contig, is_reversed = record.gene.contig, record.gene.strand == "-"
            start, end = self._on_transcript(record.gene, numbering, positions)
            for label in labels:
                if label.startswith("NC_") and self._contig(label) != contig:
                    raise _Unplaced(Reason.INVALID_POSITION, f"the transcript is not on {label}")
        if not 0 <= start < end <= self._reference.lengths[contig]:
            raise _Unplaced(Reason.INVALID_POSITION, f"that is no range of contig {contig}")
        if end - start > LONGEST:
            raise _Unplaced(Reason.TOO_LONG, f"it spans {end - start:,} bases")

        turn = reverse_complement if is_reversed else str
        ref = letters_of(self._normaliser.read(contig, start, end))
        if stated and stated not in (turn(ref), str(len(ref))):
            if set(ref) == {"N"}:
                raise _Unplaced(Reason.NO_SEQUENCE, "the genome has N there")
            owner = versioned_id(record.gene.transcript) if record.gene else "the genome"
            note = _mismatch(stated, turn(ref), owner)
            if record.gene and len(record.gene.isoforms) > 1:
                note += f". Is the name on another transcript of {record.gene.symbol}?"
            raise _Unplaced(Reason.REF_MISMATCH, note)
        return self._as_in_vcf(contig, start, ref, turn(_new_bases(match, turn(ref))))

    def _as_in_vcf(self, contig: str, start: int, ref: str, alt: str) -> tuple[str, int, str, str]:
        """Trimmed and left-aligned."""
        if not alt:
            # With no base of ALT to spell it by, a deletion borrows a neighbour.
            start, end = (start - 1, start + len(ref)) if start else (0, len(ref) + 1)
            padded = letters_of(self._normaliser.read(contig, start, end))
            ref, alt = padded, padded[0] if padded.endswith(ref) else padded[-1]
        allele = self._normaliser.normalise(contig, start, ref.encode(), alt.encode())
        if isinstance(allele, Allele):
            _, start, *codes = self._normaliser.leftmost(allele)
            ref, alt = map(letters_of, codes)
        return contig, start + 1, ref, alt

    def _contig(self, name: str) -> str:
        if (contig := self._reference.resolve(name)) is None:
            raise _Unplaced(Reason.UNKNOWN_CONTIG, f"the genome has no contig {name}")
        if is_other_build(name, plain_name(contig), self._reference.lengths[contig]):
            raise _Unplaced(Reason.OTHER_BUILD, f"{name} is of another build than the genome")
        return contig

    def _on_genome(self, contig: str, positions: list[str]) -> tuple[int, int]:
        if not all(map(str.isdecimal, positions)):
            raise _Unplaced(Reason.INVALID_POSITION, f"positions on {contig} are plain numbers")
        return int(positions[0]) - 1, int(positions[1])

    def _on_transcript(self, gene: Gene, numbering: str, positions: list[str]) -> tuple[int, int]:
        premrna, transcript = self._premrna_of(gene), versioned_id(gene.transcript)
        if numbering == "c" and not premrna.cds:
            note = f"the annotation gives {transcript} no CDS to count c. positions from"
            raise _Unplaced(Reason.INVALID_POSITION, note)
        places = []
        for position in positions:
            ((prefix, number, into_intron),) = re.findall(POSITION, position)
            place = premrna.find(prefix, int(number), int(into_intron or 0), numbering)
            if place is None:
                note = f"{transcript} has no position {numbering}.{position}"
                raise _Unplaced(Reason.INVALID_POSITION, note)
            places.append(place)
        return premrna.turn(places[0], places[1] + 1)

    def _gene(self, labels: list[str], states_bases: bool) -> tuple[Gene, str]:
        """The gene, with the transcript that the labels name, and a note on that."""
        by_symbol = [gene for label in labels for gene in self._genes.find_genes(label)]
        for label in labels:
            # In a table, a transcript's id is its gene's symbol.
            if (found := self._genes.find_transcript(label)) and not self._genes.find_genes(label):
                return self._genes.with_transcript(*found), differing_version(label, found[1])
        accession = next((label for label in labels if ACCESSION.fullmatch(label)), None)
        if not by_symbol:
            note = f"the annotation has no {accession or ' or '.join(labels)}"
            raise _Unplaced(Reason.UNKNOWN_TRANSCRIPT, note)
        gene, chosen = by_symbol[0], versioned_id(by_symbol[0].transcript)
        if len(set(by_symbol)) > 1:
            note = f"several genes are called {gene.symbol}: name a transcript, such as {chosen}"
            raise _Unplaced(Reason.UNKNOWN_TRANSCRIPT, note)
        if not accession:
            transcript = gene.transcript
            is_agreed = gene.named or transcript.mane or transcript.canonical
            if is_agreed or states_bases or len(gene.isoforms) == 1:
                return gene, ""
            return gene, f"read on {chosen}, the longest CDS, and no stated base confirms that"
        # ClinVar's names are RefSeq's, which Ensembl's files lack. A stated base can check them.
        if accession.startswith(("NM_", "NR_")) and not self._genes.has_refseq and states_bases:
            return gene, f"the annotation has no RefSeq ids, so {accession} is read as {chosen}"
        note = f"the annotation has no {accession}. Write {gene.symbol} alone to mean {chosen}"
        raise _Unplaced(Reason.UNKNOWN_TRANSCRIPT, note)


def _new_bases(match: re.Match[str], ref: str) -> str:
    """What stands in place of the named range, `ref`."""
    kind = (match["kind"] or "").lower()
    if match["inserted"]:
        if len(ref) != 2:
            raise _Unplaced(Reason.INVALID_POSITION, "an insertion lies between two neighbours")
        return ref[0] + match["inserted"].upper() + ref[1]
    if match["delins"] and kind != "del":
        raise _Unplaced(Reason.UNREADABLE_NAME, f"{kind} takes no ins")
    if kind == "dup":
        return 2 * ref
    if kind == "inv":
        return reverse_complement(ref)
    return (match["new"] or match["delins"] or "").upper()


def _mismatch(stated: str, found: str, owner: str) -> str:
    return f"{owner} has {found[:30]} there, not {stated[:30]}"
