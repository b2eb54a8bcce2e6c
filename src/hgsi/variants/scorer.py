"""The scorer, which the command line, the workflow and Python programs all call."""

import copy
import logging
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Self

import torch

from hgsi.errors import HgsiError
from hgsi.genome.gene import Gene, Genes
from hgsi.genome.reference import Reference
from hgsi.hardware import named_device
from hgsi.models import loading
from hgsi.models.keras import installed_spliceai
from hgsi.models.model import Model
from hgsi.variants import table
from hgsi.variants.alleles import Allele, Haplotype, Normaliser, Reason
from hgsi.variants.consequences.calling import call_events
from hgsi.variants.consequences.mutant import Mutant
from hgsi.variants.consequences.premrna import PreMrna
from hgsi.variants.engines.runner import Request, Runner
from hgsi.variants.haplotypes import HaplotypeScorer
from hgsi.variants.placement import Placed, Placer, genes_touching
from hgsi.variants.prediction import Prediction, Result, Scored
from hgsi.variants.reading.inputs import Variants, open_variants
from hgsi.variants.reading.names import NameReader
from hgsi.variants.reading.vcf import COLUMNS, Record, Vcf
from hgsi.variants.scores import find_peaks
from hgsi.variants.tracks import Tracks

if TYPE_CHECKING:
    import pandas as pd

    from hgsi.variants.explain.explanation import Explanation

log = logging.getLogger(__name__)

MOST_DISTANCE = 4999
# Events do not depend on D. Every allele gets a glance. One that changes anything in that glance,
# or lies at a junction, is read widely. Few of a genome's are.
GLANCE, WIDE = 150, 600  # bases beyond the allele
STIR = 0.07
AT_JUNCTION = 6
FEW = 2  # for so few, one wide pass is quicker than the chance of two
# A batch ends at whichever comes first. The size counts a record's text and its Python objects.
BATCH_PAIRS = 2048
BATCH_BYTES = 32 << 20
RECORD_BYTES = 600
TRACK_BYTES = 30  # for each base of an allele

Models = str | Path | Model | Sequence[str | Path | Model]
Pair = tuple[Haplotype, Gene]
Batch = list[tuple[Record, list[Placed | Reason]]]


class Scorer:
    """Scores variants in one genome. It is slow to make and quick to use, so keep it.

    Args:
        genome: a FASTA file.
        annotation: a GTF, GFF3, genePred, BED12 or SpliceAI table file, or "grch37" or "grch38"
            for an installed SpliceAI's.
        model: as `--model` takes it, or a list for an ensemble. By default, the shipped model.
        distance: bases beyond each end of an allele in which to find the delta scores.
        mask: whether to ignore gains at the chosen transcript's sites, and losses elsewhere.
        transcripts: the ids of transcripts to choose for their genes, or a file of them.
        events: False leaves out events and evidence codes, and saves their time.
        device: "cpu", or a GPU such as "cuda".
    """

    def __init__(
        self,
        genome: str | Path,
        annotation: str | Path,
        *,
        model: Models = (),
        distance: int = 50,
        mask: bool = False,
        transcripts: str | Path | Iterable[str] = (),
        events: bool = True,
        device: str | torch.device = "cpu",
    ) -> None:
        if not 0 <= distance <= MOST_DISTANCE:
            raise HgsiError(f"the distance must be from 0 to {MOST_DISTANCE}, not {distance}")
        if not Path(genome).exists():
            raise HgsiError(f"there is no genome file {genome}")
        self.distance, self.mask, self.calls_events = distance, bool(mask), events
        self.annotation, self._device = _find_annotation(annotation), named_device(device)
        # Predictions read the genome when asked for a name. So unless a `with` block ends, it stays
        # open for as long as any of them lives: they hold a twin, whose end closes it.
        files = ExitStack()
        self.reference = copy.copy(files.enter_context(Reference(Path(genome))))
        self._close = weakref.finalize(self.reference, files.close)
        self.genes = Genes(self.annotation, self.reference)
        if isinstance(transcripts, str | Path):
            transcripts = self.genes.read_choices(Path(transcripts))
        self.chosen = list(transcripts)
        for remark in self.genes.choose(self.chosen):
            log.warning(remark)
        self.normaliser = Normaliser(self.reference)
        self._premrna_of = lru_cache(512)(partial(PreMrna, reference=self.reference))
        self.read_name = NameReader(self.reference, self.normaliser, self.genes, self._premrna_of)
        self._load(model)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._close()

    def with_model(self, model: Models) -> Self:
        """A scorer for a second model, which shares this one's genome, genes and settings."""
        other = copy.copy(self)
        other._load(model)
        return other

    def score(self, variants: Variants) -> "pd.DataFrame":
        """The table: a row for each allele and gene, or for the reason why an allele has none.

        Args:
            variants: a VCF, BCF or list file; one name; names or (CHROM, POS, REF, ALT) tuples;
                or a DataFrame with those four columns or a column of names.
        """
        with self.open(variants) as vcf:
            rows = (row for result in self.results(vcf) for row in table.result_rows(result))
            return table.to_frame(rows, table.COLUMNS)

    def haplotypes(self, variants: str | Path) -> "pd.DataFrame":
        """A row for each sample, gene and group of alleles that lie close on one haplotype.

        Args:
            variants: a VCF or BCF file with genotypes.
        """
        with self.open(variants) as vcf, self.haplotype_scorer(vcf) as haplotypes:
            for result in self.results(vcf):
                haplotypes.add(result)
            rows = map(table.haplotype_row, haplotypes.results())
            return table.to_frame(rows, table.HAPLOTYPE_COLUMNS)

    def predict(self, name: str, gene: str | None = None) -> Prediction:
        """One variant's scores, events and tracks. It raises HgsiError if there are none.

        Args:
            name: such as "CFTR:c.2657+5G>A" or "7:117242922:G:A".
            gene: the symbol of one of the genes there. By default the one in the name, and else a
                coding one before any other, and else the one with the highest score.
        """
        record = self.read_name(name)
        (outcome,) = self.placer(Vcf([COLUMNS], iter([])))(record)
        if outcome is Reason.NO_GENE:
            raise HgsiError(f"{name} is in no gene")
        if isinstance(outcome, Reason):
            raise HgsiError(f"{name} cannot be scored: {outcome}. {record.note}".strip())
        if record.note:
            log.warning(f"{name}: {record.note}")
        return self.predict_allele(outcome.allele, name, gene, record.gene)

    def explain(self, subject: str, gene: str | None = None, flank: int = 30) -> "Explanation":
        """A prediction with the bases that drive it, and its figure.

        Args:
            subject: a variant's name, or a site as CONTIG:POS.
            gene: as in `predict`.
            flank: bases to mutate on each side of the site.
        """
        from hgsi.variants.explain.explanation import explain

        return explain(self, subject, gene, flank)

    def open(self, variants: Variants) -> AbstractContextManager[Vcf]:
        """Whatever `score` takes, as a header and records for `results`."""
        return open_variants(variants, self.read_name)

    def results(self, vcf: Vcf, advance: Callable[[], object] = tuple) -> Iterator[Result]:
        """Each record's result, in order and in bounded memory. `advance` counts the scores."""
        for batch in _batches(vcf.records, self.placer(vcf)):
            placed = (each for _, found in batch for each in found if isinstance(each, Placed))
            pairs = (((each.allele,), gene) for each in placed for gene in each.genes)
            known = self.predict_pairs(pairs, advance)
            for record, outcomes in batch:
                yield Result(record, [_settle(outcome, known) for outcome in outcomes])

    def placer(self, vcf: Vcf) -> Placer:
        return Placer(self.reference, self.normaliser, self.genes, vcf)

    def haplotype_scorer(self, vcf: Vcf) -> HaplotypeScorer:
        return HaplotypeScorer(vcf.samples, self.normaliser, self.predict_pairs)

    def predict_allele(
        self, allele: Allele, name: str, symbol: str | None, named: Gene | None = None
    ) -> Prediction:
        """In the one gene that matters most. `name` is for messages."""
        touched = genes_touching(self.genes, allele, named)
        genes = [gene for gene in touched if symbol in (None, gene.symbol)]
        if not genes:
            names = ", ".join(gene.symbol for gene in touched)
            raise HgsiError(f"{name} is in " + (f"{names}, not {symbol}" if names else "no gene"))
        if named in genes:
            genes = [gene for gene in genes if gene is named]
        genes = [gene for gene in genes if gene.transcript.coding] or genes
        predictions = self.predict_pairs(((allele,), gene) for gene in genes).values()
        if allele.ref == allele.alt:
            return max(predictions, key=lambda each: each.tracks.within(0).ref.max())
        return max(predictions, key=lambda each: each.highest)

    def predict_pairs(
        self, pairs: Iterable[Pair], advance: Callable[[], object] = tuple
    ) -> dict[Pair, Prediction]:
        """The prediction for each distinct pair of alleles and a gene."""
        distinct = dict.fromkeys(pairs)
        requests = [Request(*pair, self._first_distance(pair, len(distinct))) for pair in distinct]
        predictions = {}
        while requests:
            again = []
            for (alleles, gene, _), tracks in self.runner.tracks(requests):
                is_stirred = self.calls_events and (
                    self._is_at_junction(alleles, gene)
                    or tracks.within(GLANCE).largest_change >= STIR
                )
                if is_stirred and tracks.distance < WIDE:
                    again.append(Request(alleles, gene, WIDE))
                else:
                    predictions[alleles, gene] = self._read(tracks, gene, is_stirred)
                    advance()
            requests = again
        return predictions

    def _first_distance(self, pair: Pair, count: int) -> int:
        if not self.calls_events:
            return self.distance
        return max(self.distance, WIDE if count <= FEW or self._is_at_junction(*pair) else GLANCE)

    def _is_at_junction(self, alleles: Haplotype, gene: Gene) -> bool:
        premrna = self._premrna_of(gene)
        spans = (premrna.turn(each.start - AT_JUNCTION, each.end + AT_JUNCTION) for each in alleles)
        return any(premrna.junctions_in(*span) for span in spans)

    def _read(self, tracks: Tracks, gene: Gene, is_stirred: bool) -> Prediction:
        premrna, scored = self._premrna_of(gene), tracks.within(self.distance)
        peaks = find_peaks(scored, gene.transcript if self.mask else None)
        prediction = Prediction(premrna, tracks.alleles, peaks, tracks.within(WIDE))
        if self.calls_events:
            prediction.events = []
            if is_stirred:
                prediction.events = call_events(Mutant(premrna, tracks.alleles), prediction.tracks)
            if self.runner.conventions.gives_evidence and len(tracks.alleles) == 1:
                seen = tracks.within(max(self.distance, WIDE if is_stirred else GLANCE))
                prediction.evidence_score = seen.largest_change
        return prediction

    def _load(self, model: Models) -> None:
        names = [model] if isinstance(model, str | Path | Model) else list(model)
        models = [each for each in names if isinstance(each, Model)]
        files = [each for each in names if not isinstance(each, Model)]
        if files or not models:
            models += loading.load_models(files)
        self.runner = Runner(models, self.reference, self._device)
        shown = ", ".join(Path(each).name for each in files if each != "human")
        self.model_name = shown or ("the shipped model" if files or not names else "unnamed")
        if self.runner.conventions.gives_evidence:
            self.model_name = "SpliceAI 1.3.1's weights"


def _settle(outcome: Placed | Reason, known: dict[Pair, Prediction]) -> Scored | Reason:
    if isinstance(outcome, Reason):
        return outcome
    return Scored(outcome.allele, [known[(outcome.allele,), gene] for gene in outcome.genes])


def _batches(records: Iterable[Record], place: Placer) -> Iterator[Batch]:
    batch: Batch = []
    pairs = size = 0
    for record in records:
        outcomes = place(record)
        batch.append((record, outcomes))
        size += RECORD_BYTES + sum(map(len, record))
        for outcome in outcomes:
            if isinstance(outcome, Placed):
                pairs += len(outcome.genes)
                size += TRACK_BYTES * len(outcome.allele.ref + outcome.allele.alt)
        if pairs >= BATCH_PAIRS or size >= BATCH_BYTES:
            yield batch
            batch, pairs, size = [], 0, 0
    place.finish()
    yield batch


def _find_annotation(annotation: str | Path) -> Path:
    if annotation in ("grch37", "grch38"):
        return installed_spliceai() / "annotations" / f"{annotation}.txt"
    if not Path(annotation).is_file():
        raise HgsiError(f"the annotation {annotation} is not a file, nor grch37 or grch38")
    return Path(annotation)
