# Optional: stems shared by the sequences of a FASTA, or by windows around listed splice sites.

MOTIFS = config["motifs"]

if MOTIFS["fasta"] or MOTIFS["sites"]:

    rule motifs:
        input:
            RESULTS / "motifs/section.json",

    rule find_motifs:
        input:
            fasta=MOTIFS["fasta"] or GENOME,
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
            options=[
                f"--{key}={MOTIFS[key]}"
                for key in ("sites", "flank", "support", "weights")
                if MOTIFS[key]
            ],
        shell:
            "{HGSI} motifs {input.fasta:q} {params.options:q} -o {output.structures:q} --section {output.section:q} 2> {log:q}"

else:

    rule motifs:
        localrule: True
        shell:
            "echo 'Set motifs: fasta or motifs: sites in the config.' >&2; exit 1"
