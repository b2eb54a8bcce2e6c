# Table 2 for both splits, in under an hour on one core, for about 5,000 coding sequences.

note: >-
  These models are far smaller than Table 1's and train for fewer epochs, and the Transformer is not
  pretrained. Their scores are not a reproduction of the paper's.
threads: 1
pretrained: null

junction:
  settings:
    all: { batch_size: 16, learning_rate: 0.01, warmup_steps: 20, decay_share: 0.4 }
    spliceai: { hidden: 32, groups: 2, epochs: 4, batch_size: 8 }
    tcn: { hidden: 64, layers: 4, epochs: 6 }
    fcn: { hidden: 64, groups: 1, epochs: 10 }
    lstm: { embedding: 128, hidden: 256, layers: 1, epochs: 12 }
    gru: { embedding: 64, hidden: 128, layers: 1, epochs: 5 }
    transformer:
      { hidden: 48, layers: 2, heads: 2, dropout: 0, checkpointing: false, window: 128, stride: 112,
        epochs: 6, batch_size: 32 }
    horizon: { epochs: 5, batch_size: 8, learning_rate: 0.004 }

site:
  backbones: []
