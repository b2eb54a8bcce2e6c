# Trains the model that comes with hgsi. docs/model-card.md describes its data.
#   snakemake results/human-model/site/unseen/table.tsv --cores 1 \
#     --configfile config/human-model.yaml --config genome=GRCh37.fa annotation=GRCh37.gtf.gz

results: results/human-model

unseen:
  test: [3, 5, 7, 9]
  valid: [4, 10, 12, 16]

site:
  backbones: [horizon]
  settings:
    horizon:
      { epochs: 48, batch_size: 16, warmup_steps: 300, weight_decay: 0.025, dropout: 0.1, grids: 2 }
