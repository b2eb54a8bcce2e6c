FUNCTION = config["function"]


rule function:
    """Predict what each protein does. Needs function.ontology and function.annotations."""
    input:
        RESULTS / "function/section.json",


rule predict_function:
    input:
        source=FUNCTION["features"] or FUNCTION["proteins"] or PAIRS,
        symbols=(
            [] if FUNCTION["features"] or FUNCTION["proteins"] or config["pairs"] else ANNOTATION
        ),
        # An unset file stops the run before any job starts, with this text as the missing input.
        ontology=FUNCTION["ontology"] or "set function.ontology to an OBO file",
        annotations=FUNCTION["annotations"] or "set function.annotations to a GAF file",
    output:
        section=RESULTS / "function/section.json",
        predictions=RESULTS / "function/predictions.tsv",
        curves=RESULTS / "function/precision_recall.png",
        strongest=RESULTS / "function/strongest_predictions.tsv",
    log:
        RESULTS / "logs/predict_function.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(4000),
        runtime=60,
    params:
        kind="features" if FUNCTION["features"] else "proteins" if FUNCTION["proteins"] else "cds",
        symbols=lambda wildcards, input: options({"symbols": input.symbols or None}),
        trees=FUNCTION["trees"],
        fewest_members=FUNCTION["fewest_members"],
        seed=FUNCTION["seed"],
        version=VERSIONS["function"],
    shell:
        "hgsi function --{params.kind} {input.source:q} --ontology {input.ontology:q} "
        "--annotations {input.annotations:q} --trees {params.trees} --seed {params.seed} "
        "--fewest-members {params.fewest_members} --predictions {output.predictions:q} "
        "{params.symbols:q} --section {output.section:q} > {log:q} 2>&1"
