# Scoring VCFs, as parallel jobs.

VARIANTS = config["variants"]
TRANSCRIPTS = [VARIANTS["transcripts"]] if VARIANTS.get("transcripts") else []
VCFS = {
    str(name): [paths] if isinstance(paths, str) else paths
    for name, paths in VARIANTS["vcfs"].items()
}


rule variants:
    input:
        # An empty setting stops the run before any job starts, with this text as the missing input.
        [RESULTS / f"variants/{name}.vcf.gz" for name in VCFS]
        or "set variants.vcfs to names and their VCF files",


rule variants_part:
    input:
        vcf=lambda wildcards: VCFS[wildcards.name][int(wildcards.file)],
        genome=INDEXED_GENOME,
        annotation=VARIANTS["annotation"] or ANNOTATION,
        models=model_files(VARIANTS["models"]),
        transcripts=TRANSCRIPTS,
    output:
        temp(RESULTS / "variants/parts/{name}/file{file}.part{part}of{parts}.vcf.gz"),
    log:
        RESULTS / "logs/variants/{name}/file{file}.part{part}of{parts}.log",
    conda:
        ENVIRONMENT
    threads: int(config["threads"])
    resources:
        mem_mb=memory(3000),
        runtime=720,
        gpu=min(int(config["gpus"]), 1),
    params:
        models=[f"--model={model}" for model in VARIANTS["models"]],
        settings=options({key: VARIANTS[key] for key in ("distance", "mask")}),
        transcripts=[f"--transcripts={path}" for path in TRANSCRIPTS],
        version=VERSIONS["variants"],
    shell:
        "hgsi variants -I {input.vcf:q} -R {input.genome:q} -A {input.annotation:q}"
        " {params.models:q} {params.settings:q} {params.transcripts:q}"
        " --part {wildcards.part}/{wildcards.parts}"
        " --gpus {resources.gpu} --threads {threads} -O {output:q} 2> {log:q}"


rule variants_merge:
    input:
        scored_parts,
    output:
        RESULTS / "variants/{name}.vcf.gz",
    log:
        RESULTS / "logs/variants/{name}/merge.log",
    wildcard_constraints:
        name="[^/]+",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(500),
        runtime=60,
    shell:
        "hgsi merge-variants {input:q} -o {output:q} 2> {log:q}"
