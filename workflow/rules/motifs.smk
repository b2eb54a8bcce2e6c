# Optional: stems shared by a FASTA's sequences, or by windows around listed splice sites.

MOTIFS = config["motifs"]


rule motifs:
    input:
        RESULTS / "motifs/section.json",


rule find_motifs:
    input:
        # With neither set, the run stops before any job, with this text as the missing input.
        fasta=MOTIFS["fasta"] or (GENOME if MOTIFS["sites"] else "set motifs.fasta or motifs.sites"),
        sites=MOTIFS["sites"] or [],
        weights=MOTIFS["weights"] or [],
    output:
        structures=RESULTS / "motifs/structures.dbn",
        table=RESULTS / "motifs/motifs.tsv",
        arcs=RESULTS / "motifs/arcs.png",
        section=RESULTS / "motifs/section.json",
    log:
        RESULTS / "logs/motifs.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=memory(4000),
        runtime=60,
    params:
        options=options({key: MOTIFS[key] for key in sorted(MOTIFS) if key != "fasta"}),
        version=VERSIONS["motifs"],
    shell:
        "hgsi motifs {input.fasta:q} {params.options:q} -o {output.structures:q}"
        " --section {output.section:q} 2> {log:q}"
