"""Ways of writing the same words, as transcribers and backends differ in them. Used by retest.py."""

import re

FILLER = r"\b(?:[Uu][mh]|[Ee]rm?)\b"
ENDINGS = {"'re": " are", "'m": " am", "'ve": " have", "'ll": " will"}


def respelled(text):
    pairs = (("OK", "okay"), ("Okay", "OK"), ("alright", "all right"), ("gonna", "going to"), ("three", "3"))
    swaps = {word: other for pair in pairs for word, other in (pair, pair[::-1])}
    return re.sub(rf"\b({'|'.join(swaps)})\b", lambda match: swaps[match[0]], text)


STYLES = {
    "Other spellings (OK, alright, gonna, 3)": respelled,
    "Contractions spelled out": lambda text: re.sub("|".join(ENDINGS), lambda match: ENDINGS[match[0]], text),
    "Curly apostrophes": lambda text: text.replace("'", "’"),
    "Capitals only": str.upper,
    "Fillers removed": lambda text: re.sub(rf"{FILLER},? ?", "", text),
    "Fillers added": lambda text: re.sub(r"\b(I|you|the) ", r"\1 um ", text),
    "Tags such as [laughs] added": lambda text: re.sub(r"\b(I|you|the) ", r"\1 [laughs] ", text),
    "No space after a sentence": lambda text: re.sub(r"([.?!]) (?=[A-Z])", r"\1", text),
    "No commas": lambda text: text.replace(", ", " "),
    "No question marks": lambda text: text.replace("?", "."),
    "No punctuation or capitals": lambda text: re.sub(r"[.,?!;:…]", " ", text).lower(),
}
