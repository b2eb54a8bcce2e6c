"""The version of a RefSeq chromosome names its build: NC_000007.13 is GRCh37, and .14 GRCh38."""

import re

# Each chromosome's version in GRCh37, and its lengths in GRCh37 and in GRCh38, one version on.
HUMAN = {
    "1": (10, 249_250_621, 248_956_422),
    "2": (11, 243_199_373, 242_193_529),
    "3": (11, 198_022_430, 198_295_559),
    "4": (11, 191_154_276, 190_214_555),
    "5": (9, 180_915_260, 181_538_259),
    "6": (11, 171_115_067, 170_805_979),
    "7": (13, 159_138_663, 159_345_973),
    "8": (10, 146_364_022, 145_138_636),
    "9": (11, 141_213_431, 138_394_717),
    "10": (10, 135_534_747, 133_797_422),
    "11": (9, 135_006_516, 135_086_622),
    "12": (11, 133_851_895, 133_275_309),
    "13": (10, 115_169_878, 114_364_328),
    "14": (8, 107_349_540, 107_043_718),
    "15": (9, 102_531_392, 101_991_189),
    "16": (9, 90_354_753, 90_338_345),
    "17": (10, 81_195_210, 83_257_441),
    "18": (9, 78_077_248, 80_373_285),
    "19": (9, 59_128_983, 58_617_616),
    "20": (10, 63_025_520, 64_444_167),
    "21": (8, 48_129_895, 46_709_983),
    "22": (10, 51_304_566, 50_818_468),
    "x": (10, 155_270_560, 156_040_895),
    "y": (9, 59_373_566, 57_227_415),
}


def is_other_build(accession: str, chromosome: str, length: int) -> bool:
    """Whether an accession's version is not that of a human chromosome of this length."""
    match = re.fullmatch(r"NC_\d+\.(\d{1,9})", accession, re.IGNORECASE)
    if not match or chromosome not in HUMAN:
        return False
    version, *lengths = HUMAN[chromosome]
    return length in lengths and int(match[1]) != version + lengths.index(length)
