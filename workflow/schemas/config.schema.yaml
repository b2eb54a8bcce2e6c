$schema: https://json-schema.org/draft/2020-12/schema
description: The workflow's config. config/config.yaml explains each key.
type: object
additionalProperties: false
properties:
  ensembl:
    type: object
    additionalProperties: false
    properties:
      species: { type: string, pattern: "^([a-z0-9_]+_collection/)?[a-z0-9_]+$" }
      release: { $ref: "#/$defs/count" }
      build: { type: [string, "null"], pattern: "^[\\w.-]+$" }
      division: { enum: [vertebrates, plants, fungi, metazoa, protists] }
      mirror: { type: [string, "null"], pattern: "^https?://" }
  genome: { $ref: "#/$defs/path" }
  annotation: { $ref: "#/$defs/path" }
  pairs: { $ref: "#/$defs/path" }
  example: { type: boolean }
  results: { type: string, minLength: 1 }
  note: { type: string }
  seed: { $ref: "#/$defs/whole" }
  threads: { $ref: "#/$defs/count" }
  gpus: { $ref: "#/$defs/whole" }
  pretrained: { $ref: "#/$defs/path" }
  unseen:
    type: object
    additionalProperties: false
    properties:
      test: { type: array, items: { type: [string, integer] } }
      valid: { type: array, items: { type: [string, integer] } }
  junction:
    type: object
    additionalProperties: false
    properties:
      splits: { type: array, uniqueItems: true, items: { enum: [unseen, paper] } }
      backbones: { $ref: "#/$defs/backbones" }
      settings: { $ref: "#/$defs/settings" }
  site:
    type: object
    additionalProperties: false
    properties:
      backbones: { $ref: "#/$defs/backbones" }
      settings: { $ref: "#/$defs/settings" }
      more_genomes:
        type: array
        items:
          type: object
          additionalProperties: false
          required: [genome, annotation]
          properties: { genome: { type: string }, annotation: { type: string } }
  distil:
    type: object
    additionalProperties: false
    properties:
      teachers: { type: array, items: { type: string } }
      copies: { $ref: "#/$defs/whole" }
      between: { type: array, items: { type: [string, integer] } }
      parts: { $ref: "#/$defs/count" }
  scan:
    type: object
    additionalProperties: false
    properties:
      models: { type: array, minItems: 1, items: { type: string } }
      threshold: { $ref: "#/$defs/share" }
      parts: { anyOf: [{ $ref: "#/$defs/count" }, { type: "null" }] }
  variants:
    type: object
    additionalProperties: false
    properties:
      vcfs:
        type: object
        propertyNames: { pattern: "^\\w[\\w.-]*$" }
        additionalProperties:
          { type: [string, array], minLength: 1, minItems: 1, items: { type: string } }
      annotation: { $ref: "#/$defs/path" }
      models: { type: array, minItems: 1, items: { type: string } }
      distance: { $ref: "#/$defs/whole", maximum: 4999 }
      transcripts: { $ref: "#/$defs/path" }
      mask: { enum: [0, 1, "0", "1"] }
      parts: { anyOf: [{ $ref: "#/$defs/count" }, { type: "null" }] }
  review:
    type: object
    additionalProperties: false
    properties:
      threshold: { $ref: "#/$defs/share" }
      second_model: { $ref: "#/$defs/path" }
      panels: { type: array, items: { type: string } }
  function:
    type: object
    additionalProperties: false
    properties:
      ontology: { $ref: "#/$defs/path" }
      annotations: { $ref: "#/$defs/path" }
      proteins: { $ref: "#/$defs/path" }
      features: { $ref: "#/$defs/path" }
      trees: { $ref: "#/$defs/count", maximum: 1000 }
      fewest_members: { $ref: "#/$defs/count" }
      seed: { $ref: "#/$defs/whole" }
  motifs:
    type: object
    additionalProperties: false
    properties:
      fasta: { $ref: "#/$defs/path" }
      sites: { $ref: "#/$defs/path" }
      flank: { $ref: "#/$defs/count", maximum: 249 }
      support: { type: [integer, "null"], minimum: 2, maximum: 50 }
      weights: { $ref: "#/$defs/path" }
    not:
      description: Give fasta or sites, not both.
      properties: { fasta: { type: string }, sites: { type: string } }

$defs:
  # Numbers may come as text: YAML reads 1e-3 so, and so does `--config` inside braces.
  count: { type: [integer, string], minimum: 1, pattern: "^[1-9]\\d*$" }
  whole: { type: [integer, string], minimum: 0, pattern: "^(0|[1-9]\\d*)$" }
  amount: { type: [number, string], minimum: 0, pattern: "^\\d+(\\.\\d+)?([eE][-+]?\\d+)?$" }
  share: { $ref: "#/$defs/amount", maximum: 1 }
  path: { type: [string, "null"], minLength: 1 }

  backbones:
    type: array
    uniqueItems: true
    items: { enum: [spliceai, tcn, fcn, lstm, gru, transformer, horizon] }

  # `hgsi train --set` checks its settings against these too.
  settings:
    type: object
    additionalProperties: false
    properties:
      all: { $ref: "#/$defs/training", unevaluatedProperties: false }
      spliceai:
        $ref: "#/$defs/training"
        unevaluatedProperties: false
        properties:
          hidden: { $ref: "#/$defs/count" }
          groups: { $ref: "#/$defs/count", maximum: 4 }
          leak: { $ref: "#/$defs/share" }
          epsilon: { $ref: "#/$defs/amount", exclusiveMinimum: 0 }
      tcn: &layered
        $ref: "#/$defs/tokens"
        unevaluatedProperties: false
        properties:
          embedding: { $ref: "#/$defs/count" }
          hidden: { $ref: "#/$defs/count", multipleOf: 2 }
          layers: { $ref: "#/$defs/count", maximum: 16 }
      fcn:
        $ref: "#/$defs/tokens"
        unevaluatedProperties: false
        properties:
          embedding: { $ref: "#/$defs/count" }
          hidden: { $ref: "#/$defs/count" }
          groups: { $ref: "#/$defs/count", maximum: 4 }
      lstm: *layered
      gru: *layered
      transformer:
        $ref: "#/$defs/tokens"
        unevaluatedProperties: false
        properties:
          pretrained: { $ref: "#/$defs/path" }
          hidden: { $ref: "#/$defs/count" }
          layers: { $ref: "#/$defs/count" }
          heads: { $ref: "#/$defs/count" }
          dropout: { $ref: "#/$defs/share" }
          checkpointing: { type: boolean }
      horizon:
        $ref: "#/$defs/training"
        unevaluatedProperties: false
        properties:
          stem: { $ref: "#/$defs/count" }
          frame: { $ref: "#/$defs/count" }
          hidden: { $ref: "#/$defs/count" }
          near_layers: { $ref: "#/$defs/count", maximum: 5 }
          far_layers: { $ref: "#/$defs/count", maximum: 5 }
          joined_layers: { $ref: "#/$defs/count", maximum: 3 }
          reader: { $ref: "#/$defs/whole" }
          grids: { enum: [1, 2, 3, 4, "1", "2", "3", "4"] }
          window: { $ref: "#/$defs/count" }
          dropout: { $ref: "#/$defs/share" }

  tokens:
    $ref: "#/$defs/training"
    properties:
      window: { $ref: "#/$defs/count" }
      stride: { $ref: "#/$defs/count" }

  training:
    type: object
    properties:
      epochs: { $ref: "#/$defs/amount", exclusiveMinimum: 0 }
      batch_size: { $ref: "#/$defs/count" }
      learning_rate: { $ref: "#/$defs/amount", exclusiveMinimum: 0 }
      warmup_steps: { $ref: "#/$defs/whole" }
      decay_share: { $ref: "#/$defs/share" }
      optimiser: { enum: [adamw, muon] }
      weight_decay: { $ref: "#/$defs/amount" }
      clip_norm: { $ref: "#/$defs/amount", exclusiveMinimum: 0 }
      site_share: { $ref: "#/$defs/share" }
      antisense_share: { $ref: "#/$defs/share" }
      truth_share: { $ref: "#/$defs/share" }
      stop_share: { $ref: "#/$defs/share" }
      frameshift_share: { $ref: "#/$defs/share" }
      steadiness: { $ref: "#/$defs/amount" }
      steady_share: { $ref: "#/$defs/share" }
      micro_batch: { $ref: "#/$defs/count" }
      mixed_precision: { type: boolean }
      start_from: { $ref: "#/$defs/path" }
      seed: { $ref: "#/$defs/whole" }
      gpus: { $ref: "#/$defs/whole" }
