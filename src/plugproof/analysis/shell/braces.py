"""`{a,b}` and `{1..3}`, which make several words of one before anything else is expanded."""

import re

from plugproof.analysis.shell.nodes import Chars, Parameter, Piece, Word

_MOST_WORDS = 64
_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}|\{(-?\d{1,9}|[a-zA-Z])\.\.(-?\d{1,9}|[a-zA-Z])(\.\.-?\d+)?\}")
_PIECE = re.compile(r"\0(\d*)\0")  # stands for a piece that is quoted or expanded; no word can hold a null
_UNKNOWN = "\0\0"
_LONGEST = 2000


def with_braces_expanded(word: Word) -> list[Word]:
    """What would make too many words becomes one that is not known."""
    text = "".join(
        piece.text.replace("\0", "") if type(piece) is Chars and not piece.is_quoted else f"\0{index}\0"
        for index, piece in enumerate(word.pieces)
    )
    if not _BRACES.search(text[:_LONGEST]):
        return [word]
    done: list[str] = []
    waiting = [text]
    while waiting:
        text = waiting.pop()
        if found := _BRACES.search(text):
            waiting += [text[: found.start()] + middle + text[found.end() :] for middle in reversed(_middles(found))]
        else:
            done.append(text)
        if len(done) + len(waiting) > _MOST_WORDS or len(text) > _LONGEST:
            return [Word([_unknown(word), *(piece for piece in word.pieces if type(piece) is not Chars)], word.at)]
    return [_word(variant, word) for variant in dict.fromkeys(done)]


def _middles(found: re.Match[str]) -> list[str]:
    if found[1] is not None:
        return found[1].split(",")
    if found[4] or not all(re.fullmatch(r"-?[1-9]\d*|0", bound) for bound in found.group(2, 3)):
        return [_UNKNOWN]
    first, last = int(found[2]), int(found[3])
    step = 1 if first <= last else -1
    return [str(number) for number in range(first, last + step, step)] if abs(last - first) < 16 else [_UNKNOWN]


def _unknown(word: Word) -> Piece:
    """A parameter without a name has any value."""
    return Parameter("", word.at, False)


def _word(text: str, word: Word) -> Word:
    pieces: list[Piece] = []
    for index, part in enumerate(_PIECE.split(text)):
        if index % 2:
            pieces.append(word.pieces[int(part)] if part else _unknown(word))
        elif part:
            pieces.append(Chars(part, False))
    return Word(pieces, word.at)
