"""Stems that unaligned RNAs share, pseudoknots included, after Elyasaf and colleagues."""
