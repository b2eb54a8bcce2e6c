# From a genome and its annotation to datasets and their splits.

MORE_GENOMES = [
    word
    for each in config["site"]["more_genomes"]
    for word in ("--also", each["genome"], each["annotation"])
]
# The models that each task fine-tunes. Its split tests on nothing that they have seen.
ANCESTORS = {
    task: sorted({each.get("start_from") for each in config[task]["settings"].values()} - {None})
    for task in ("junction", "site")
}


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
        dataset=RESULTS / "{task}/dataset",
        ancestors=lambda wildcards: model_files(ANCESTORS[wildcards.task]),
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
        avoid=lambda wildcards: [f"--avoid={model}" for model in ANCESTORS[wildcards.task]],
        version=VERSIONS["split"],
    shell:
        "hgsi split {input.dataset:q} {params.options:q} {params.avoid:q} -o {output:q} 2> {log:q}"
