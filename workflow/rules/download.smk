# Downloads are local rules, because compute nodes often have no internet.

# In a fixed order, since another order of the same options would download everything again.
RELEASE_KEYS = ("species", "release", "build", "division")

for kind, ending in {"genome": "fa.gz", "annotation": "gtf.gz"}.items():

    rule:
        name:
            f"download_{kind}"
        output:
            f"resources/{RELEASE}.{ending}",
        log:
            RESULTS / f"logs/download_{kind}.log",
        localrule: True
        conda:
            ENVIRONMENT
        threads: 1
        resources:
            mem_mb=memory(500),
            runtime=600,
        params:
            kind=kind,
            release=options({key: ENSEMBL[key] for key in RELEASE_KEYS}),
        shell:
            "hgsi download {params.kind} {params.release:q} -o {output:q} 2>&1 | tee {log:q} >&2"


rule download_pretrained:
    output:
        directory("resources/pretrained/{name}"),
    log:
        RESULTS / "logs/pretrained/{name}.log",
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(8000),
        runtime=600,
    shell:
        "hgsi pretrained {wildcards.name:q} -o {output:q} 2>&1 | tee {log:q} >&2"
