"""Unicode folding and natural sort order for names, the same on every database and in every locale."""

import re
import unicodedata

# Letters that Unicode does not take apart into a plain letter and an accent.
_PLAIN_LETTERS = str.maketrans(
    {"æ": "ae", "œ": "oe", "þ": "th"} | dict(zip("øłđðħŧŋıəɛɔɓɗƙƴ", "olddhtnieeobdky", strict=True))
)
# Accents, and Hebrew and Arabic vowel points. In other scripts a mark makes another letter.
_OPTIONAL_MARKS = re.compile("[\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u064b-\u065f\u0670]")
_APOSTROPHES = re.compile("['`\u2018\u2019\u02bb\u02bc]")
_NUMBER_WIDTH = 12


def folded(name: str) -> str:
    """Equal for José García-O'Neill and jose garcia oneill: without case, accents or punctuation."""
    text = unicodedata.normalize("NFKD", name).casefold()
    text = _APOSTROPHES.sub("", _OPTIONAL_MARKS.sub("", text)).translate(_PLAIN_LETTERS)
    spaced = "".join(each if unicodedata.category(each)[0] in "LMN" else " " for each in text)
    return unicodedata.normalize("NFC", " ".join(spaced.split())) or name


def name_words(name: str) -> frozenset[str]:
    """Equal in any order too, since lists differ in which name comes first."""
    return frozenset(folded(name).split())


def name_order(name: str) -> bytes:
    """A sort key that puts Çağla among the Cs, and 7A before 10A."""
    padded = re.sub("[0-9]+", lambda number: number[0].zfill(_NUMBER_WIDTH), folded(name))
    return f"{padded}\0{unicodedata.normalize('NFC', name).casefold()}".encode()
