"""What alleles do to the chosen transcript: its splicing, its mRNA and its protein.

Everything here reads 5' to 3'. A `PreMrna` turns the genome that way, a `Mutant` makes the alleles
in it, and `events` decides from the tracks how the mutant is spliced.
"""
