"""From genes to training data: pairs, splits, tokens, windows and shards."""
