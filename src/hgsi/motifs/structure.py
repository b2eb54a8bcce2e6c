"""Base pairs and their dot-bracket notation."""

from string import ascii_lowercase, ascii_uppercase

Pair = tuple[int, int]

OPENING = "([{<" + ascii_uppercase
CLOSING = ")]}>" + ascii_lowercase


def parse_brackets(text: str) -> set[Pair]:
    """Raises ValueError unless every bracket has its partner."""
    pairs = set()
    waiting: dict[str, list[int]] = {bracket: [] for bracket in CLOSING}
    for position, symbol in enumerate(text):
        if symbol in OPENING:
            waiting[CLOSING[OPENING.index(symbol)]].append(position)
        elif waiting.get(symbol):
            pairs.add((waiting[symbol].pop(), position))
        elif symbol != ".":
            raise ValueError(f"unexpected {symbol!r} at position {position + 1}")
    if any(waiting.values()):
        raise ValueError("a bracket is never closed")
    return pairs


def cross(first: Pair, second: Pair) -> bool:
    (i, j), (p, q) = sorted((first, second))
    return i < p < j < q


def write_brackets(length: int, pairs: set[Pair]) -> str:
    """Each pair, the least crossed first, takes the first kind of bracket that it can."""
    text = ["."] * length
    kinds: list[list[Pair]] = [[] for _ in OPENING]
    for pair in sorted(pairs, key=lambda pair: (sum(cross(pair, p) for p in pairs), pair)):
        for opening, closing, taken in zip(OPENING, CLOSING, kinds, strict=True):
            if not any(cross(pair, other) for other in taken):
                taken.append(pair)
                text[pair[0]], text[pair[1]] = opening, closing
                break
    return "".join(text)


def f1_score(predicted: set[Pair], known: set[Pair]) -> float:
    return 2 * len(predicted & known) / max(len(predicted) + len(known), 1)
