"""What the Snakefile needs beyond rules. It imports no heavy library, so planning stays quick."""
