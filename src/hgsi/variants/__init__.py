"""Scoring variants by what they do to splicing.

reading -> alleles -> tracks (engines) -> scores -> writing
"""
