"""Genomes and their annotation: reading, downloading and checking them."""
