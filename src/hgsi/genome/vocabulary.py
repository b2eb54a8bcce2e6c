"""The paper's vocabulary: 6-mers, and then one token for each base left over."""

from hgsi.genome.alphabet import LETTERS

K = 6
UNK, PAD, MASK, CLS = range(4)
FIRST_KMER = 4
FIRST_SINGLE = FIRST_KMER + 4**K
VOCABULARY = FIRST_SINGLE + len(LETTERS)


def token_count(length: int) -> int:
    return length // K + length % K


def token_start(token: int, length: int) -> int:
    """Where a token begins in a sequence of `length` bases."""
    return min(K * token, token + (K - 1) * (length // K), length)
