"""The ways out: an annotated VCF, the table, and the VEP plugin's files."""
