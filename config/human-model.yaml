# Makes the model that comes with hgsi: `make human-model`. docs/model-card.md lists its inputs.

results: results/human-model
genome: resources/human-model/GRCh37.fa
annotation: resources/human-model/annotation.gtf.gz

unseen:
  test: [3, 5, 7, 9] # the inputs have nothing of chromosome 1
  valid: [4, 10, 12, 16]

junction:
  backbones: []

distil:
  teachers: [resources/human-model/spliceformer]
  copies: 6
  between: [19] # chromosome 20's is kept for measuring false calls
  parts: 1

site:
  more_genomes:
    - genome: resources/human-model/chr19.fa.gz
      annotation: resources/human-model/chr19.gff3.gz
    - genome: resources/human-model/introns.fa
      annotation: resources/human-model/introns.gtf
  backbones: [horizon]
  settings:
    horizon:
      stem: 48
      reader: 64
      hidden: 112
      far_layers: 4
      joined_layers: 2
      window: 3072
      epochs: 7.5
      batch_size: 32
      micro_batch: 24576
      learning_rate: 0.0025
      warmup_steps: 200
      decay_share: 0.7
      weight_decay: 0.025
      site_share: 0.8
      steadiness: 10
      steady_share: 0.25
