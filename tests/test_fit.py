"""A genome and an annotation are refused if, and only if, they do not belong together."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import EXAMPLE, read_sequences, succeed

from hgsi import HgsiError
from hgsi.genome.alphabet import UNKNOWN
from hgsi.genome.annotation import read_annotation
from hgsi.genome.fasta import read_bases
from hgsi.genome.fit import check_fit
from hgsi.genome.reference import Reference, Spool
from hgsi.genome.transcript import group_by_gene


@pytest.fixture(scope="module")
def genome():
    with Reference(EXAMPLE / "genome.fa.gz") as reference:
        yield reference


@pytest.fixture(scope="module")
def transcripts():
    return read_annotation(EXAMPLE / "annotation.gtf.gz")


def moved(transcripts, by):
    return [replace(each, exons=each.exons + by) for each in transcripts]


def masked(genome, kept):
    """The genome with N everywhere but in one transcript."""
    pieces = [(name, np.full(length, UNKNOWN, np.uint8)) for name, length in genome.lengths.items()]
    dict(pieces)[kept.chrom][kept.start : kept.end] = genome.fetch(kept.chrom, kept.start, kept.end)
    return Reference(Spool(pieces))


@pytest.mark.parametrize("by", [(1, 0), (1, 1), (-1, -1), (1400, 1400)], ids=str)
def test_moved_genes_are_refused_together_and_alone(genome, transcripts, by):
    check_fit(genome, transcripts)
    longest = max(transcripts, key=lambda each: len(each.exons))
    for chosen in (transcripts, [longest]):
        with pytest.raises(HgsiError, match=r"don't match: only \d+ of \d+ sampled introns"):
            check_fit(genome, moved(chosen, by))


def test_no_right_gene_is_refused_alone(genome, transcripts):
    refused = []
    for isoforms in group_by_gene(transcripts):
        try:
            check_fit(genome, isoforms)
        except HgsiError:
            refused.append(isoforms[0].symbol)
    assert refused == []


def test_a_genome_that_is_mostly_unknown_is_judged_by_the_rest(genome, transcripts):
    with masked(genome, max(transcripts, key=lambda each: len(each.exons))) as sparse:
        check_fit(sparse, transcripts)
        with pytest.raises(HgsiError, match="GT-AG"):
            check_fit(sparse, moved(transcripts, 14))


def test_datasets_are_made_from_a_genome_that_is_mostly_unknown(genes, tmp_path):
    sequences = read_sequences(genes[0])
    records = [f">{name}\n{'N' * len(each)}\n" for name, each in sequences.items() if name != "1"]
    (tmp_path / "g.fa").write_text(f">1\n{sequences['1']}\n" + "".join(records))
    succeed("pairs", tmp_path / "g.fa", genes[1], "-o", tmp_path / "pairs.tsv")
    rows = (tmp_path / "pairs.tsv").read_text().splitlines()[1:]
    assert {row.split("\t")[2] for row in rows} == {"1"}


def test_without_introns_only_names_and_lengths_can_tell(genome, transcripts):
    single = replace(transcripts[0], exons=transcripts[0].exons[:1])
    check_fit(genome, [single])
    with pytest.raises(HgsiError, match="ends at"):
        check_fit(genome, moved([single], 10**9))
    with pytest.raises(HgsiError, match="no contig in common"):
        check_fit(genome, [replace(single, chrom="scaffold")])


@pytest.mark.parametrize(
    ("fasta", "annotation"),
    [("arabidopsis.fa", "arabidopsis.gff3"), ("human-chr9.fa", "human-chr9.ensembl91.gtf")],
)
def test_providers_pairs_fit_as_they_are_and_not_when_moved(shared, fasta, annotation):
    transcripts = read_annotation(shared / f"species/{annotation}.gz")
    with Reference(Spool(read_bases(shared / f"species/{fasta}.gz"))) as genome:
        for chosen in (transcripts, *group_by_gene(transcripts)):
            check_fit(genome, chosen)
        with pytest.raises(HgsiError, match="GT-AG"):
            check_fit(genome, moved(transcripts, (1, 0)))
