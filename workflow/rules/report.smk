# Tables, figures and the report.


rule statistics:
    input:
        dataset=RESULTS / "junction/dataset",
        summary=[] if config["pairs"] else RESULTS / "junction/pairs.json",
    output:
        report(
            expand(RESULTS / "junction/statistics/figure{number}.png", number=range(5, 9)),
            caption="../report/statistics.rst",
            category="Data",
        ),
        counts=RESULTS / "junction/statistics/counts.tsv",
        section=RESULTS / "junction/statistics/section.json",
    log:
        RESULTS / "logs/statistics.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(2000),
        runtime=30,
    params:
        summary=lambda wildcards, input: options({"summary": input.summary or None}),
        folder=subpath(output.section, parent=True),
        version=VERSIONS["report"],
    shell:
        "hgsi statistics {input.dataset:q} {params.summary:q} -o {params.folder:q} 2> {log:q}"


rule table2:
    input:
        run_metrics,
    output:
        multiext(str(RESULTS / "{task,junction}/{split}/table2"), ".tsv", ".md", ".tex"),
        curves=report(
            RESULTS / "{task,junction}/{split}/pr_curves.png",
            caption="../report/pr_curves.rst",
            category="Results",
        ),
        section=RESULTS / "{task,junction}/{split}/section.json",
    log:
        RESULTS / "logs/{task}/{split}/table.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(1000),
        runtime=15,
    params:
        folder=subpath(output.section, parent=True),
        version=VERSIONS["report"],
    shell:
        "hgsi table {input:q} -o {params.folder:q} 2> {log:q}"


use rule table2 as site_table with:
    output:
        multiext(str(RESULTS / "{task,site}/{split}/table"), ".tsv", ".md", ".tex"),
        section=RESULTS / "{task,site}/{split}/section.json",


rule html:
    input:
        report_sections,
    output:
        RESULTS / "{page,report|reproduce-paper}.html",
    log:
        RESULTS / "logs/{page}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(1000),
        runtime=15,
    params:
        note=report_note,
        version=VERSIONS["report"],
    shell:
        "hgsi report {input:q} {params.note:q} -o {output:q} 2> {log:q}"
