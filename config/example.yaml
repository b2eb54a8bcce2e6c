# The embedded example: `make demo`, or `hgsi workflow --example --cores 2`.

example: true
results: results/example
note: >-
  This is the example: 10 Mb of human chromosomes 20 and X, with models shrunk to train in seconds and
  a Transformer that is not pretrained. It shows the workflow, not what the methods can do.
threads: 1
pretrained: null

junction:
  settings:
    all: { batch_size: 8, learning_rate: 0.02, warmup_steps: 10, decay_share: 0.4, epochs: 2 }
    spliceai: { hidden: 8, groups: 1, epochs: 1, batch_size: 4 }
    tcn: { hidden: 32, layers: 2, embedding: 16 }
    fcn: { hidden: 16, groups: 1, embedding: 16 }
    lstm: { embedding: 32, hidden: 64, layers: 1, epochs: 3 }
    gru: { embedding: 32, hidden: 64, layers: 1, window: 64, stride: 64, batch_size: 64, epochs: 3 }
    transformer:
      { hidden: 32, layers: 1, heads: 2, dropout: 0, checkpointing: false, window: 64, stride: 64,
        batch_size: 32, learning_rate: 0.01 }
    horizon:
      { stem: 16, frame: 8, hidden: 16, near_layers: 2, far_layers: 1, epochs: 1, batch_size: 4,
        learning_rate: 0.004 }

site:
  settings:
    horizon: { stem: 24, hidden: 32, far_layers: 2, epochs: 0.8 }
    spliceai:
      { hidden: 16, groups: 1, epochs: 0.15, batch_size: 2, learning_rate: 0.01, warmup_steps: 10,
        decay_share: 0.5, site_share: 0.9 }
