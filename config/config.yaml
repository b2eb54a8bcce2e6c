# Every setting and its default. A file given with --configfile needs only what it changes.

ensembl:
  species: homo_sapiens # or COLLECTION/NAME, as for many fungi and protists
  release: 112
  build: null # the release's own assembly; GRCh37 picks Ensembl's GRCh37 branch
  division: vertebrates # or plants, fungi, metazoa, protists, which number their own releases
  mirror: null # a URL that stands for https://ftp.ensembl.org/pub

# Local files that stand in for the download.
genome: null # FASTA
annotation: null # GTF, GFF3, genePred or BED12
pairs: null # a ready table (TSV, CSV or Arrow); without `genome`, the site task is skipped
example: false # use the embedded pieces of chromosomes 20 and X

results: results
note: "" # shown at the top of the report
seed: 42
threads: 4 # for each job that runs a model
gpus: 1 # for each such job, where there are any; set 0 on a cluster that has none

# The Transformer's starting weights: a Hugging Face name, a folder, or null for random ones.
pretrained: InstaDeepAI/nucleotide-transformer-500m-human-ref

# The chromosomes that the `unseen` split holds out. If empty, about 10% and 5% are drawn.
unseen:
  test: []
  valid: []

# The paper's task: junctions in spliced coding sequences.
junction:
  splits: [unseen, paper]
  backbones: [spliceai, tcn, fcn, lstm, gru, transformer, horizon]
  # Changes from Table 1, under `all` or a backbone's name: {all: {epochs: 5}, gru: {hidden: 256}}
  settings: {}

# Acceptors and donors in genomic DNA, on the `unseen` split.
site:
  backbones: [horizon, spliceai]
  settings: {} # to fine-tune the shipped model: {horizon: {start_from: human}}
  more_genomes: [] # more to train on: [{genome: other.fa, annotation: other.gtf}]

# With teachers, the site task's models learn from their labels too (docs/distillation.md).
distil:
  teachers: [] # model files, or folders of Spliceformer's or OpenSpliceAI's networks
  copies: 2 # mutated copies of the training genes
  between: [] # chromosomes to take sequence between genes from; empty means all for training
  parts: 8 # parallel jobs for the genes, and for each copy

# The `scan` target: sites in the whole genome.
scan:
  models: [human] # the shipped model, or model files; several form an ensemble
  threshold: 0.5
  parts: null # parallel jobs; null means up to 8, by the size of the genome

# The `variants` target: what variants do to splicing (docs/variants.md).
variants:
  vcfs: {} # {name: calls.vcf.gz}; a list of files with the same samples is joined in order
  annotation: null # in place of the pipeline's own, such as SpliceAI's table
  models: [human] # or [spliceai], model files, or folders of published networks
  distance: 50
  mask: 0
  transcripts: null # a file of transcript ids, to choose for their genes in place of MANE Select
  parts: null # jobs for each file; null means up to 8, by its size

# The page that the `variants` target writes for each VCF (docs/review.md).
review:
  threshold: 0.1 # the lowest score to list
  second_model: null # such as spliceai, to score the listed rows too
  panels: [] # files of gene symbols, to offer as filters

# The `function` target: what each protein does (docs/function.md).
function:
  ontology: null # an OBO file, such as go-basic.obo; the target needs it
  annotations: null # a GAF file, or two columns of gene and class; the target needs it
  proteins: null # a protein FASTA, in place of the pipeline's translated CDS
  features: null # a table of names and features, in place of any sequences
  trees: 1 # one tree has readable rules; a forest of 100 is more accurate
  fewest_members: 5 # classes with fewer training proteins are left out
  seed: 42

# The `motifs` target: RNA stems that related sequences share (docs/motifs.md).
motifs:
  fasta: null # unaligned sequences
  sites: null # or a BED file of splice sites, to cut windows around
  flank: 50 # bases on each side of a site
  support: null # sequences that must share a stem; null means half of them
  weights: null # from `hgsi learn-motifs`; null means the shipped ones
