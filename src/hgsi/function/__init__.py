"""Protein function from a hierarchy of classes, after Golzari and Jalili's VR-BFDT."""
