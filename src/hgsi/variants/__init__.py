"""Scoring variants by what they do to splice sites."""
