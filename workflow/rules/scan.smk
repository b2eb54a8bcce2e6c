# Scanning a genome for splice sites, as parallel jobs.

SCAN = config["scan"]
SCAN_PARTS = count_parts(SCAN["parts"], GENOME if config["example"] else config["genome"], 10**7)


rule scan:
    input:
        RESULTS / "scan/sites.bed",


rule index:
    input:
        GENOME,
    output:
        fasta=INDEXED_GENOME,
        index=f"{INDEXED_GENOME}.fai",
    log:
        RESULTS / "logs/index.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(1000),
        runtime=60,
    shell:
        "hgsi index {input:q} -o {output.fasta:q} 2> {log:q}"


rule scan_part:
    input:
        genome=INDEXED_GENOME,
        models=model_files(SCAN["models"]),
    output:
        temp(RESULTS / "scan/part{part}of{parts}.bed"),
    log:
        RESULTS / "logs/scan/part{part}of{parts}.log",
    conda:
        ENVIRONMENT
    threads: int(config["threads"])
    resources:
        mem_mb=memory(2000),
        runtime=480,
        gpu=min(int(config["gpus"]), 1),
    params:
        models=[f"--model={model}" for model in SCAN["models"]],
        threshold=SCAN["threshold"],
        version=VERSIONS["scan"],
    shell:
        "hgsi predict {input.genome:q} {params.models:q} --threshold {params.threshold}"
        " --part {wildcards.part}/{wildcards.parts} --gpus {resources.gpu} --threads {threads}"
        " -o {output:q} 2> {log:q}"


rule scan_merge:
    input:
        expand(
            RESULTS / "scan/part{part}of{parts}.bed",
            part=range(1, SCAN_PARTS + 1),
            parts=SCAN_PARTS,
        ),
    output:
        RESULTS / "scan/sites.bed",
    log:
        RESULTS / "logs/scan/merge.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(500),
        runtime=15,
    shell:
        "hgsi concatenate {input:q} -o {output:q} 2> {log:q}"
