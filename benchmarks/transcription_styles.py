"""How far a mere style of transcription moves scores: the same words, written in other ways.

python benchmarks/transcription_styles.py TRANSCRIPTS... [--rubric RUBRIC]
"""

import argparse
import re
from dataclasses import replace

import numpy as np

from instrument.rubric.catalog import load_rubric
from instrument.scoring import score_conversations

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


def print_styles(conversations, rubric):
    before = score_conversations(conversations, rubric)
    print(f"| Style | {' | '.join(name.replace('_', ' ').capitalize() for name in before.indicators)} |")
    print("|---|" + "--:|" * len(before.indicators))
    for name, style in STYLES.items():
        restyled = [replace(found, texts=list(map(style, found.texts))) for found in conversations]
        flips = np.mean(score_conversations(restyled, rubric).level != before.level, axis=0)
        print(f"| {name} | {' | '.join(f'{share:.0%}' for share in flips)} |")


if __name__ == "__main__":
    from instrument.texts import read_texts

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("transcripts", nargs="+")
    parser.add_argument("--rubric", default="dialogue")
    arguments = parser.parse_args()
    print_styles(list(read_texts(arguments.transcripts)), load_rubric(arguments.rubric))
