# Scoring VCFs, as parallel jobs, and a page to review for each.

VARIANTS, REVIEW = config["variants"], config["review"]
TRANSCRIPTS = [VARIANTS["transcripts"]] if VARIANTS["transcripts"] else []
VCFS = {
    str(name): [paths] if isinstance(paths, str) else paths
    for name, paths in VARIANTS["vcfs"].items()
}
if config["example"] and not VCFS:
    VCFS = {"trio": [EXAMPLE / "trio.vcf"]}
SCORING = [
    *(f"--model={model}" for model in VARIANTS["models"]),
    *options({key: VARIANTS[key] for key in ("distance", "mask", "transcripts")}),
]


rule variants:
    input:
        # An empty setting stops the run before any job starts, with this text as the missing input.
        expand(RESULTS / "variants/{name}.{ending}", name=VCFS, ending=["vcf.gz", "html"])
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
        scoring=SCORING,
        version=VERSIONS["variants"],
    shell:
        "hgsi variants -I {input.vcf:q} -R {input.genome:q} -A {input.annotation:q}"
        " {params.scoring:q} --part {wildcards.part}/{wildcards.parts}"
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


# The merged file's scores spare this job all but the shortlist and the haplotypes.
rule review:
    input:
        vcf=RESULTS / "variants/{name}.vcf.gz",
        genome=INDEXED_GENOME,
        annotation=VARIANTS["annotation"] or ANNOTATION,
        models=model_files([*VARIANTS["models"], REVIEW["second_model"]]),
        lists=[*TRANSCRIPTS, *REVIEW["panels"]],
    output:
        RESULTS / "variants/{name}.html",
    log:
        RESULTS / "logs/variants/{name}/review.log",
    wildcard_constraints:
        name="[^/]+",
    conda:
        ENVIRONMENT
    threads: int(config["threads"])
    resources:
        mem_mb=memory(3000),
        runtime=720,
        gpu=min(int(config["gpus"]), 1),
    params:
        scoring=SCORING,
        page=options({"threshold": REVIEW["threshold"], "second-model": REVIEW["second_model"]}),
        panels=[f"--panel={path}" for path in REVIEW["panels"]],
        version=VERSIONS["variants"],
    shell:
        "hgsi review -I {input.vcf:q} -R {input.genome:q} -A {input.annotation:q}"
        " {params.scoring:q} {params.page:q} {params.panels:q} --title {wildcards.name:q}"
        " --gpus {resources.gpu} --threads {threads} -o {output:q} 2> {log:q}"
