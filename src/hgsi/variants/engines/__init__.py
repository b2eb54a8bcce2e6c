"""Engines turn edits of a sequence into REF and ALT probabilities."""
