"""Scoring variants by what they do to splicing. `scorer.Scorer` is the way in.

reading -> alleles and haplotypes -> engines -> tracks -> scores -> consequences -> writing
"""
