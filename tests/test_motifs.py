"""`hgsi motifs` and `hgsi learn-motifs`, on families with planted structures and on Rfam's."""

import gzip
import json
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from Bio.Seq import reverse_complement

from hgsi.cli import main
from hgsi.motifs.discovery import discover, pairs_in
from hgsi.motifs.families import read_samples
from hgsi.motifs.learning import ANCESTOR, Instance, Settings, evolve
from hgsi.motifs.search import WEIGHT_NAMES
from hgsi.motifs.structure import cross, f1_score, parse_brackets
from hgsi.motifs.weights import SHIPPED, load_weights
from hgsi.section import Section

KNOT = "....((((((((...[[[[[[..))))))))........]]]]]]......((((((....))))))...."
HAIRPINS = "..(((((((....)))))))......(((((((.....)))))))..."


def family(structure, seed=0, count=6):
    """Descendants of one ancestor, whose changes keep its pairs. Loops are poor in G."""
    random = np.random.default_rng(seed)

    def draw():
        letters = list(random.choice(list("AAACCUG"), len(structure)))
        for i, j in sorted(parse_brackets(structure)):
            letters[i], letters[j] = random.choice(["GC", "CG", "GC", "CG", "AU", "UA"])
        return np.array(letters)

    ancestor, members = draw(), []
    for _ in range(count):
        changed = random.random(len(structure)) < 0.25
        for i, j in parse_brackets(structure):
            changed[j] = changed[i]
        members.append("".join(np.where(changed, draw(), ancestor)))
    return members


def fasta(sequences):
    return "".join(f">s{n}\n{sequence}\n" for n, sequence in enumerate(sequences))


def run(folder, content, *options):
    """The lines that `hgsi motifs` writes, or None if it fails, in which case it wrote nothing."""
    source, output = folder / "in.fa", folder / "out.dbn"
    source.write_bytes(content.encode() if isinstance(content, str) else content)
    if main(["motifs", str(source), "-o", str(output), *map(str, options)]):
        assert not output.exists()
        return None
    return output.read_text().splitlines()


def test_a_planted_pseudoknot_is_found_tabulated_and_drawn(tmp_path):
    members = family(KNOT)
    lines = run(tmp_path, fasta(members), "--section", tmp_path / "section.json")
    assert lines[0::3] == [f">s{n}" for n in range(6)]
    assert lines[1::3] == members
    found = [parse_brackets(line) for line in lines[2::3]]
    assert np.mean([f1_score(pairs, parse_brackets(KNOT)) for pairs in found]) > 0.9
    assert all("[" in line for line in lines[2::3])

    arcs, table = (tmp_path / e.file for e in Section.load(tmp_path / "section.json").exhibits)
    assert arcs.read_bytes().startswith(b"\x89PNG")
    table = pd.read_csv(table, sep="\t")
    assert table.support.tolist() == [6, 6, 6]
    assert (table.compensatory > 0).all()
    assert (table.crosses != ".").sum() == 2
    listed = [set() for _ in members]
    for place in " ".join(table.stems).split():
        name, first, inner, _, last = place.replace(":", "-").replace(",", "-").split("-")
        steps = range(int(inner) - int(first) + 1)
        listed[int(name[1:])] |= {(int(first) - 1 + n, int(last) - 1 - n) for n in steps}
    assert listed == found


def test_spelling_packaging_and_rerunning_change_nothing(tmp_path):
    text = fasta(family(HAIRPINS))
    expected = run(tmp_path, text)
    assert "(((" in expected[2]
    windows = b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode()
    for content in (text, text.lower(), text.replace("U", "T"), windows, gzip.compress(windows)):
        assert run(tmp_path, content) == expected


def test_strangers_stay_unpaired_and_count_against_the_support(tmp_path):
    text = fasta(family(HAIRPINS) + family(KNOT, seed=1, count=1))
    assert ["(" in line for line in run(tmp_path, text)[2::3]] == [True] * 6 + [False]
    assert set("".join(run(tmp_path, text, "-k", 7)[2::3])) == {"."}


@pytest.mark.parametrize("sequences", [["A", "C"], ["N" * 40] * 3, ["A" * 60, "GGGGAAAACCCC", "U"]])
def test_sequences_with_nothing_to_share(tmp_path, sequences):
    lines = run(tmp_path, fasta(sequences), "--section", tmp_path / "section.json")
    assert lines[2::3] == ["." * len(sequence) for sequence in sequences]


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        (fasta(["ACGU"]), [], "at least two"),
        (fasta(["ACGU", "", "ACGU"]), [], "s1 has no sequence"),
        (fasta(["ACGU", "A" * 501]), [], "s1 is longer than the limit of 500"),
        (fasta(["ACGU"] * 51), [], "limit of 50 sequences"),
        (fasta(["A" * 500] * 13), [], "limit of 6,000 bases"),
        (fasta(["ACGU", "AC-GU"]), [], "not a nucleotide"),
        (fasta(["ACGU"] * 2), ["-k", 3], "support of 3"),
        (fasta(["ACGU"] * 2), ["--arcs", "arcs.doc"], "must end in"),
        ("", [], "is empty"),
    ],
    ids=range(9),
)
def test_bad_input_is_refused(tmp_path, capsys, text, options, cause):
    assert run(tmp_path, text, *options) is None
    assert cause in capsys.readouterr().err


@pytest.mark.parametrize(
    "content", [[], {"format": 0}, {"format": 1, "weights": {"nested": 1}}], ids=range(3)
)
def test_foreign_weights_are_refused(tmp_path, capsys, content):
    (tmp_path / "weights.json").write_text(json.dumps(content))
    assert run(tmp_path, fasta(["ACGU"] * 2), "--weights", tmp_path / "weights.json") is None
    assert "weights.json" in capsys.readouterr().err


def test_windows_are_read_along_each_sites_strand(tmp_path):
    first, second, third = (member.replace("U", "T") for member in family(HAIRPINS, count=3))
    genome = f">chr1\n{first}{reverse_complement(second)}{third}\n"
    sites = [(23, "+"), (71, "-"), (119, "+"), (23, "+")]
    bed = tmp_path / "sites.bed"
    bed.write_text("".join(f"1\t{at}\t{at + 2}\tdonor\t0\t{way}\t0.9\n" for at, way in sites))
    lines = run(tmp_path, genome, "--sites", bed, "--flank", 23)
    assert lines[0::3] == [">chr1:1-48(+)", ">chr1:49-96(-)", ">chr1:97-144(+)"]
    assert lines[1::3] == family(HAIRPINS, count=3)


@pytest.mark.parametrize(
    ("bed", "cause"),
    [
        ("chr2\t1\t2\t.\t0\t+\n", "chr2:2 is not in"),
        ("chr1\t90\t91\t.\t0\t+\n", "chr1:91 is not in"),
        ("chr1\t1\t2\n", "needs + or -"),
        ("chr1\t1\t2000000000\t.\t0\t+\n", "longer than the limit"),
        ("", "at least two"),
    ],
)
def test_bad_sites_are_refused(tmp_path, capsys, bed, cause):
    (tmp_path / "sites.bed").write_text(bed)
    assert run(tmp_path, ">chr1\nACGTACGT\n", "--sites", tmp_path / "sites.bed") is None
    assert cause in capsys.readouterr().err


def write_families(path, structures):
    rows = [
        f"F{n}\t0\t{member}\t{structure}\n"
        for n, structure in enumerate(structures)
        for member in family(structure, seed=n, count=4)
    ]
    path.write_text("family\treplicate\tsequence\tstructure\n" + "".join(rows))
    return path


def test_learning_repeats_and_never_sees_the_families_it_holds_out(tmp_path):
    def learnt(structures):
        families = write_families(tmp_path / "families.tsv", structures)
        options = ["--folds=2", "--population=8", "--generations=3"]
        assert main(["learn-motifs", str(families), "-o", str(tmp_path / "w.json"), *options]) == 0
        return [load_weights(tmp_path / "w.json", unseen).tolist() for unseen in ("F0", "F1", None)]

    without_f0, without_f1, everything = learnt([KNOT, HAIRPINS, HAIRPINS, KNOT])
    assert learnt([KNOT, HAIRPINS, HAIRPINS, KNOT]) == [without_f0, without_f1, everything]
    changed = learnt(["." * 50, HAIRPINS, "." * 50, KNOT])
    assert changed[0] == without_f0
    assert changed[1] != without_f1


def test_evolution_repairs_an_ancestor_that_finds_nothing(tmp_path):
    samples = read_samples(write_families(tmp_path / "families.tsv", [KNOT, HAIRPINS]))
    instances = [Instance(sample) for sample in samples]
    timid = ANCESTOR - np.array([name == "constant" for name in WEIGHT_NAMES])
    assert instances[0].attempt(timid).f1 == 0
    weights = evolve(instances, Settings(2, 16, 15, 0.8, 0), timid)
    motifs = discover(samples[0].molecules, weights)
    f1 = np.mean([f1_score(pairs_in(motifs, a), parse_brackets(KNOT)) for a in range(4)])
    assert f1 > 0.8
    assert instances[0].attempt(weights).f1 == pytest.approx(f1)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("family\tsequence\n", "no column is named replicate"),
        ("family\treplicate\tsequence\tstructure\nF\t0\tACGU\t((.)\n", "line 2: a bracket"),
        ("family\treplicate\tsequence\tstructure\nF\t0\tACGU\t.\n", "differ in length"),
        ("family\treplicate\tsequence\tstructure\n" + "F\t0\tA\t.\n" * 2, "5 folds needs two"),
    ],
    ids=range(4),
)
def test_bad_families_are_refused(tmp_path, capsys, text, cause):
    (tmp_path / "families.tsv").write_text(text)
    assert main(["learn-motifs", str(tmp_path / "families.tsv"), "-o", str(tmp_path / "w")]) == 1
    assert cause in capsys.readouterr().err


def test_rfam_families_with_decoys_by_weights_that_never_saw_them(shared):
    samples = read_samples(shared / "rna/families.tsv")[::3]
    held_out = [
        name for fold in json.loads(SHIPPED.read_text())["folds"] for name in fold["held_out"]
    ]
    assert sorted(held_out) == [sample.family for sample in samples]
    random = np.random.default_rng(0)
    scores, in_members, knotted = [], [], set()
    for n, sample in enumerate(samples):
        decoyed = sample.with_decoys([samples[n - 1], samples[n - 2]], random)
        motifs = discover(decoyed.molecules, load_weights(unseen=sample.family))
        in_members += [a < 8 for motif in motifs for a in motif.stems]
        for a, known in enumerate(sample.structures):
            scores.append(f1_score(pairs_in(motifs, a), known))
            if any(cross(*two) for two in combinations(pairs_in(motifs, a) & known, 2)):
                knotted.add(sample.family)
    assert np.mean(scores) >= 0.63
    assert np.mean(in_members) >= 0.9
    assert len(knotted) >= 2
