"""Find splice sites and score splicing variants."""

__version__ = "0.1.0"
