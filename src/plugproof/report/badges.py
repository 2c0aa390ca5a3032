"""SVG badges for a plugin's reach and verdicts."""

from functools import lru_cache
from html import escape

from plugproof.host.surfaces import DEFAULT_TARGETS
from plugproof.report.safe import safe

REACH_WORDS = ("draws or nothing", "reads", "writes or runs", "network")
_GREY = "#4a525c"
_REACH_COLOURS = ("#5b7390", "#3a6ea8", "#3553a5", "#53389e")  # no green or red: a high reach is no fault
_VERDICT_COLOURS = {
    "works": "#17713a",
    "partial": "#8a5a00",
    "unknown": "#5b4bc4",
    "broken": "#bf1f2b",
    "refused": "#bf1f2b",
}


def reach_label(level: int, complete: bool) -> str:
    return f"{'' if complete else 'at least '}{level}: {REACH_WORDS[level]}"


def reach_badge(level: int, complete: bool) -> str:
    return _badge(("reach", reach_label(level, complete), _REACH_COLOURS[level]))


def verdict_badge(verdicts: dict[str, str]) -> str:
    """The verdicts on the surfaces that `check` looks at by default."""
    return _badge(*((s, verdicts[s], _VERDICT_COLOURS.get(verdicts[s], _GREY)) for s in DEFAULT_TARGETS))


def _width(text: str) -> int:
    """An estimate for Verdana at 11 px. `textLength` fits any other font to it."""
    return sum(4 if letter in " :-fijlrt" else 9 if letter in "mw" else 7 for letter in text)


@lru_cache(maxsize=512)
def _badge(*pairs: tuple[str, str, str]) -> str:
    """Each pair is a label, a value and the value's colour."""
    left, shapes = 0, []
    for label, value, colour in pairs:
        for text, fill in ((safe(label), _GREY), (safe(value), colour)):
            width = _width(text)
            shapes.append(
                f'<rect x="{left}" width="{width + 12}" height="20" fill="{fill}"/>'
                f'<text x="{left + 6}" y="14" textLength="{width}">{escape(text)}</text>'
            )
            left += width + 12
    title = escape(safe(", ".join(f"{label} {value}" for label, value, _ in pairs)))
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" class="plugproof" width="{left}" height="20" '
        f'viewBox="0 0 {left} 20" role="img"><title>{title}</title>'
        f'<clipPath id="c"><rect width="{left}" height="20" rx="3"/></clipPath>'
        '<g clip-path="url(#c)" fill="#fff" font-family="Verdana,DejaVu Sans,sans-serif" font-size="11">'
        f"{''.join(shapes)}</g></svg>\n"
    )
