"""The ways in: VCF and BCF, lists of names, and every SNV of a region. All become records."""
