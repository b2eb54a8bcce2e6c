"""One page on which a scientist reviews the variants that may alter splicing."""
