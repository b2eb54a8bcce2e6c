"""The review page, in headless Chromium. The toy model's scores can be worked out by hand."""

import csv
import os
import shutil

import pytest
from helpers import succeed
from playwright.sync_api import sync_playwright
from variants_support import COLUMNS, CodingGene, Motifs

from hgsi.errors import HgsiError
from hgsi.models.model import Model
from hgsi.review.panels import read_panel
from hgsi.variants.engines.runner import Runner

SAMPLES = ["child", "mother", "father"]
MARKUP = "</script><img/src=x/onerror=document.body.remove()>"
# In the long intron: one change from a donor, and two from an acceptor before that.
PIECES = {1100: "TTTGAG", 1200: "GTAAGT", 936: "CCCTAAGAC", 476: "CGTAACT"}


@pytest.fixture(scope="module")
def browser():
    if (chromium := shutil.which("chromium")) is None:
        assert not os.environ.get("CI"), "CI must test the page"
        pytest.skip("chromium is not on the PATH")
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


@pytest.fixture(params="+-")
def gene(tmp_path, monkeypatch, request):
    def load(names):
        provenance = {"keras_file": "toy"} if "spliceai" in names else {}
        return [Model(Motifs(), "site", provenance=provenance)]

    monkeypatch.setattr("hgsi.models.loading.load_models", load)
    return CodingGene(tmp_path, request.param, PIECES)


def write_trio(gene, samples=SAMPLES, first_id="donor"):
    records = [
        (first_id, 531, "A", "PASS", "0|1 0|0 0|1"),  # exon 2's donor is lost
        ("pseudoexon", 1103, "C", "LowQual", "0|0 1|1 0|0"),
        ("quiet", 700, "G", "PASS", "0|1 0|1 0|0"),
        # A new donor in exon 2, which the next change undoes on the child's haplotype.
        ("cryptic", 481, "G", "PASS", "1|0 0|0 0|1"),
        ("rescue", 477, "C", "PASS", "1|0 0|0 1|0"),
        # These two make a donor in intron 3 only together, as the mother has them. Her
        # pseudoexon is on that haplotype too, and must not hide them.
        ("first", 938, "G", ".", "0|0 0|1 1|0"),
        ("second", 943, "T", ".", "0|0 0|1 0|1"),
    ]
    lines = ["##fileformat=VCFv4.2", "\t".join([COLUMNS, "FORMAT", *samples])]
    for name, place, alt, status, calls in records:
        position, *alleles = gene.variant(place, place + 1, alt)
        cells = [1, position, name, *alleles, ".", status, ".", "GT", *calls.split()]
        lines.append("\t".join(map(str, cells)))
    lines.append(f"1\t5\toutside\t{gene.world.at(5)}\tG\t.\t.\t.\tGT\t0|1\t0|0\t0|0")
    lines.append(f"1\t800\tlarge\t{gene.world.at(800)}\t<DEL>\t.\t.\t.\tGT\t0|1\t0|0\t0|0")
    gene.world.source.write_text("\n".join(lines) + "\n")
    return gene.world.source


@pytest.fixture
def review(browser, gene, tmp_path):
    """Write a page and open it. It must load nothing else, and raise no error."""
    context, troubles = browser.new_context(offline=True), []

    def open_page(source, *options):
        path = tmp_path / "page.html"
        succeed("review", "-I", source, *gene.world.files, "-o", path, *options)
        page = context.new_page()
        page.on("pageerror", lambda error: troubles.append(error))
        page.on("console", lambda message: troubles.append(message.text))
        page.on("request", lambda each: each.url == path.as_uri() or troubles.append(each.url))
        page.goto(path.as_uri())
        return page

    yield open_page
    context.close()
    assert not troubles


def listed(page):
    """Each row's ID, or "pair" for a haplotype."""
    cells = page.locator("td.variant small:last-child").all_text_contents()
    return [cell or "pair" for cell in cells]


def row(page, name):
    return page.locator("tbody tr").nth(listed(page).index(name))


def exported(page):
    with page.expect_download() as download:
        page.click("#export")
    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_the_shortlist(gene, review):
    page = review(write_trio(gene))
    assert listed(page) == ["donor", "pseudoexon", "cryptic", "pair"]
    donor = row(page, "donor")
    for text in (
        "1.00",
        "FIVE",
        "c.101+1G>A",
        "Exon 2 is skipped: 71 bases lost, frameshift",
        "PASS",
    ):
        assert text in donor.inner_text()
    assert donor.locator(".genotypes b").all_inner_texts() == ["child 0|1", "father 0|1"]
    assert donor.locator(".genotypes span").all_inner_texts() == ["mother 0|0"]
    assert "D 1.00→0.00" in donor.locator("svg").text_content()
    assert donor.locator("svg .number").all_text_contents() == ["1", "1", "2", "3", "3"]
    assert "pseudoexon is included from intron 3: 94 bases" in row(page, "pseudoexon").inner_text()

    assert "Of 7 scored alleles" in page.inner_text("#summary")
    unscored = page.inner_text("#unscored")
    assert "1 in no gene" in unscored and "1:800:" in unscored and "symbolic" in unscored


def test_haplotypes_overturn_scores_only_in_cis(gene, review):
    page = review(write_trio(gene))
    (note,) = row(page, "cryptic").locator(".note").all_inner_texts()
    assert note.startswith("In child, it lies on one") and "Together they score 0.00" in note
    pair = row(page, "pair")
    scores = "0.00, 0.00, 1.00" if gene.strand == "+" else "1.00, 0.00, 0.00"
    assert f"Alone they score {scores}" in pair.inner_text()
    assert pair.locator(".genotypes").inner_text() == "mother in cis"


@pytest.mark.parametrize("gene", "+", indirect=True)
def test_filtering_sorting_and_exporting(gene, review, tmp_path):
    (tmp_path / "heart.txt").write_text("MYH7\nfive\n")
    (tmp_path / "eye.txt").write_text("ABCA4\n")
    panels = [f"--panel={tmp_path / name}.txt" for name in ("heart", "eye")]
    page = review(write_trio(gene), *panels)
    everything = listed(page)

    page.fill("#search", "five:c.101+1G>A")
    assert listed(page) == ["donor"]
    page.fill("#search", "")
    page.select_option("#panel", label="heart")
    assert listed(page) == everything and page.inner_text("#unknown").endswith(": MYH7")
    page.select_option("#panel", label="eye")
    assert listed(page) == [] and page.inner_text("#count") == "0 of 4 rows"
    page.fill("#genes", "FIVE")
    page.select_option("#sample", label="mother")
    assert listed(page) == ["pseudoexon", "pair"]
    page.check("#passed")
    assert listed(page) == []
    page.select_option("#sample", index=0)
    assert listed(page) == ["donor", "cryptic"]
    page.uncheck("#passed")

    page.click("[data-sort=position]")
    assert listed(page) == ["cryptic", "donor", "pair", "pseudoexon"]
    page.click("[data-sort=position]")
    page.select_option("#sample", label="child")
    rows = exported(page)
    assert [each["ID"] for each in rows] == ["donor", "cryptic"]
    assert (rows[0]["EVENT"], rows[0]["EVENT_SIZE"]) == ("exon_skipping", "-71")
    assert rows[0]["GENOTYPES"] == "child 0|1; mother 0|0; father 0|1"


@pytest.mark.parametrize("gene", "+", indirect=True)
def test_a_list_of_names_with_a_second_model(gene, review, tmp_path):
    weak = gene.name(533, 534, "G")  # GTAAGT to GTGAGT, which has 0.6
    (tmp_path / "names.txt").write_text(f"{weak}\nFIVE:c.101+1G>A\nFIVE:c.9999A>G\nnonsense\n")
    page = review(tmp_path / "names.txt", "--second-model=spliceai")
    assert page.locator("td.score b").all_inner_texts() == ["1.00", "1.00", "0.40", "0.40"]
    assert "PP3" in row(page, weak).inner_text() and page.is_hidden("#sample")
    assert "no such position" in page.inner_text("#unscored")
    assert "nonsense" in page.inner_text("#unscored")
    page.fill("#least", "0.5")
    assert [each["SECOND_DS_MAX"] for each in exported(page)] == ["1"]


@pytest.mark.parametrize("gene", "+", indirect=True)
def test_users_text_stays_text(gene, review):
    gene.gtf.write_text(gene.gtf.read_text().replace("FIVE", "@SUM(1)"))
    source = write_trio(gene, [MARKUP, "mère", '=1+1,"x"'], first_id=f"={MARKUP}")
    page = review(source, "--title", MARKUP)
    assert page.inner_text("h1") == MARKUP and not page.locator("img").count()
    assert page.locator("#sample option").all_inner_texts()[1:] == [MARKUP, "mère", '=1+1,"x"']
    first = exported(page)[0]
    assert (first["ID"], first["SYMBOL"]) == (f"'={MARKUP}", "'@SUM(1)")
    assert first["GENOTYPES"] == f'{MARKUP} 0|1; mère 0|0; =1+1,"x" 0|1'


@pytest.mark.parametrize("gene", "+", indirect=True)
def test_a_full_page_keeps_the_highest_rows_and_says_so(gene, review, tmp_path, monkeypatch):
    monkeypatch.setattr("hgsi.review.shortlist.MOST_BYTES", 100_000)
    names = [gene.name(at, at + 1, base) for at in range(480, 600) for base in "ACGT"]
    (tmp_path / "names.txt").write_text("\n".join(names))
    page = review(tmp_path / "names.txt", "--threshold=0")
    kept = int(page.inner_text("#count").split()[0])
    assert 100 < kept < 200 and f"leaves out {360 - kept} more rows" in page.inner_text("#dropped")
    page.click("#more")
    scores = page.locator("td.score b").all_inner_texts()
    assert len(scores) == kept and scores.count("1.00") >= 17 and page.is_hidden("#more")


def test_stored_scores_spare_work_and_change_nothing(gene, tmp_path, monkeypatch):
    asked, tracks = [], Runner.tracks

    def counted(runner, requests):
        asked.extend(request.alleles for request in requests)
        return tracks(runner, requests)

    def page_of(source, *options):
        asked.clear()
        output = ["--title=trio", "-o", tmp_path / "page.html"]
        succeed("review", "-I", source, *gene.world.files, *output, *options)
        return (tmp_path / "page.html").read_text(), sum(len(each) == 1 for each in set(asked))

    source = write_trio(gene)
    assert gene.world.run() == 0
    monkeypatch.setattr(Runner, "tracks", counted)
    afresh, alleles = page_of(source)
    assert alleles == 7 and page_of(gene.world.output) == (afresh, 3)
    assert page_of(gene.world.output, "-D100")[1] == 7


@pytest.mark.parametrize(
    "text",
    [
        "# Heart\nMYH7\n\nTNNT2\n",
        "\ufeffGene\r\nMYH7\r\nTNNT2\r\n",
        'MYH7, "TNNT2"',
        "Entity Name\tType\tGene Symbol\nMYH7\tgene\tMYH7\nISCA-1\tregion\t\nT\tgene\tTNNT2\n",
        'Notes;Symbol\n"a; b";MYH7\n;TNNT2\n',
    ],
)
def test_panels_as_people_keep_them(tmp_path, text):
    (tmp_path / "heart.csv").write_bytes(text.encode())
    assert read_panel(tmp_path / "heart.csv") == ("heart", ["MYH7", "TNNT2"])


def test_an_empty_panel_is_refused(tmp_path):
    for text in ("", "Gene\n"):
        (tmp_path / "panel").write_text(text)
        with pytest.raises(HgsiError, match="names no gene"):
            read_panel(tmp_path / "panel")
