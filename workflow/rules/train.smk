# One training job, and then one test, for each backbone.


include: "distil.smk"


# The checkpoint is no declared output, because Snakemake deletes those when a job fails.
rule train:
    input:
        dataset=RESULTS / "{task}/dataset",
        split=RESULTS / "{task}/{split}/split.json",
        weights=starting_weights,
        lessons=lambda wildcards: LESSONS if wildcards.task == "site" else [],
    output:
        RESULTS / "{task}/{split}/models/{backbone}.safetensors",
    log:
        RESULTS / "logs/{task}/{split}/train_{backbone}.log",
    conda:
        ENVIRONMENT
    threads: int(config["threads"])
    resources:
        mem_mb=memory(16000),
        runtime=2880,
        gpu=gpus,
        nodes=1,  # torchrun's workers must share a machine
    params:
        settings=training_options,
        lessons=lambda wildcards, input: [f"--lesson={lesson}" for lesson in input.lessons],
        version=VERSIONS["train"],
    shell:
        "hgsi train {input.dataset:q} {input.split:q} --backbone {wildcards.backbone}"
        " {params.settings:q} {params.lessons:q} --gpus {resources.gpu} --threads {threads}"
        " -o {output:q} 2>&1 | tee {log:q} >&2"


rule evaluate:
    input:
        dataset=RESULTS / "{task}/dataset",
        split=RESULTS / "{task}/{split}/split.json",
        model=RESULTS / "{task}/{split}/models/{backbone}.safetensors",
    output:
        RESULTS / "{task}/{split}/metrics/{backbone}.json",
    log:
        RESULTS / "logs/{task}/{split}/evaluate_{backbone}.log",
    conda:
        ENVIRONMENT
    threads: int(config["threads"])
    resources:
        mem_mb=memory(8000),
        runtime=480,
        gpu=lambda wildcards: min(gpus(wildcards), 1),
    params:
        seed=seed,
        version=VERSIONS["evaluate"],
    shell:
        "hgsi evaluate {input.dataset:q} {input.split:q} --model {input.model:q}"
        " --seed {params.seed} --gpus {resources.gpu} --threads {threads} -o {output:q} 2> {log:q}"


rule lookup:
    input:
        dataset=RESULTS / "{task}/dataset",
        split=RESULTS / "{task}/{split}/split.json",
    output:
        RESULTS / "{task}/{split}/metrics/lookup.json",
    log:
        RESULTS / "logs/{task}/{split}/lookup.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(4000),
        runtime=120,
    params:
        seed=seed,
        version=VERSIONS["evaluate"],
    shell:
        "hgsi evaluate {input.dataset:q} {input.split:q} --model lookup --seed {params.seed}"
        " -o {output:q} 2> {log:q}"
