# From a genome and its annotation to datasets and their splits.

MORE_GENOMES = [
    word
    for each in config["site"]["more_genomes"]
    for word in ("--also", each["genome"], each["annotation"])
]


rule pairs:
    input:
        genome=GENOME,
        annotation=ANNOTATION,
    output:
        pairs=RESULTS / "junction/pairs.tsv",
        summary=RESULTS / "junction/pairs.json",
    log:
        RESULTS / "logs/pairs.log",
    conda:
        ENVIRONMENT
    threads: 2
    resources:
        mem_mb=memory(4000),
        runtime=60,
    params:
        version=VERSIONS["pairs"],
    shell:
        "hgsi pairs {input.genome:q} {input.annotation:q} -o {output.pairs:q}"
        " --summary {output.summary:q} 2> {log:q}"


rule shards:
    input:
        PAIRS,
    output:
        directory(RESULTS / "junction/dataset"),
    log:
        RESULTS / "logs/shards.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(4000),
        runtime=60,
    params:
        version=VERSIONS["dataset"],
    shell:
        "hgsi shards {input:q} -o {output:q} 2> {log:q}"


rule genes:
    input:
        genome=GENOME,
        annotation=ANNOTATION,
        more=[word for word in MORE_GENOMES if word != "--also"],
    output:
        directory(RESULTS / "site/dataset"),
    log:
        RESULTS / "logs/genes.log",
    conda:
        ENVIRONMENT
    threads: 2
    resources:
        mem_mb=memory(4000),
        runtime=60,
    params:
        options=MORE_GENOMES,
        version=VERSIONS["dataset"],
    shell:
        "hgsi genes {input.genome:q} {input.annotation:q} {params.options:q} -o {output:q} 2> {log:q}"


rule split:
    input:
        RESULTS / "{task}/dataset",
    output:
        RESULTS / "{task}/{split}/split.json",
    log:
        RESULTS / "logs/{task}/{split}/split.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(4000),
        runtime=60,
    params:
        options=split_options,
        version=VERSIONS["split"],
    shell:
        "hgsi split {input:q} {params.options:q} -o {output:q} 2> {log:q}"
