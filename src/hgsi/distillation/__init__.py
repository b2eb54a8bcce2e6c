"""Teaching a small network from larger ones: making sequence, and having them label it."""
