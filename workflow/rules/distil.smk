# Lessons: sequence of the training part, labelled by teachers. Each is a job of its own.

DISTIL = config["distil"]
LESSON_PARTS = int(DISTIL["parts"])
LESSON_KINDS = ["genes1", "opposite1", "between1"]
LESSON_KINDS += [f"mutated{copy}" for copy in range(1, int(DISTIL["copies"]) + 1)]
LESSONS = expand(
    RESULTS / "site/unseen/lessons/{kind}.part{part}of{parts}.safetensors",
    kind=LESSON_KINDS if DISTIL["teachers"] else [],
    part=range(1, LESSON_PARTS + 1),
    parts=LESSON_PARTS,
)


rule lessons:
    input:
        # An empty setting stops the run before any job starts, with this text as the missing input.
        LESSONS or "set distil.teachers to the models that label the lessons",


use rule genes as between_genes with:
    output:
        directory(RESULTS / "site/between"),
    log:
        RESULTS / "logs/between_genes.log",
    params:
        options=[*MORE_GENOMES, "--between", *(f"--chromosome={c}" for c in DISTIL["between"])],
        version=VERSIONS["dataset"],


rule lesson:
    input:
        dataset=RESULTS / "site/dataset",
        split=RESULTS / "site/unseen/split.json",
        between=branch(evaluate("{kind} == 'between'"), RESULTS / "site/between"),
        teachers=model_files(DISTIL["teachers"]),
    output:
        RESULTS / "site/unseen/lessons/{kind,[a-z]+}{number,[0-9]+}.part{part}of{parts}.safetensors",
    log:
        RESULTS / "logs/site/unseen/lessons/{kind}{number}.part{part}of{parts}.log",
    conda:
        ENVIRONMENT
    threads: int(config["threads"])
    resources:
        mem_mb=memory(6000),
        runtime=480,
        gpu=min(int(config["gpus"]), 1),
    params:
        teachers=[f"--teacher={teacher}" for teacher in DISTIL["teachers"]],
        between=lambda wildcards, input: options({"between": input.between or None}),
        seed=config["seed"],
        version=VERSIONS["dataset"],
    shell:
        "hgsi lesson {input.dataset:q} {input.split:q} {params.teachers:q} {params.between:q}"
        " --kind {wildcards.kind} --copy {wildcards.number} --part {wildcards.part}/{wildcards.parts}"
        " --seed {params.seed} --gpus {resources.gpu} --threads {threads} -o {output:q} 2> {log:q}"
