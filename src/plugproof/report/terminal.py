"""Colours and plain tables. The command line strips the colours where they are not wanted."""

from collections.abc import Sequence

from plugproof.report.safe import safe

_CODES = {"bold": "1", "dim": "2", "red": "1;31", "green": "32", "yellow": "33", "blue": "34", "cyan": "36"}
COLOURS = {
    **dict.fromkeys(("error", "broken", "refused", "failed", "no", "undeclared"), "red"),
    **dict.fromkeys(("warning", "partial"), "yellow"),
    **dict.fromkeys(("note", "unknown"), "cyan"),
    **dict.fromkeys(("works", "passed", "runs", "seen"), "green"),
    "n/a": "dim",
}


def paint(text: str, colour: str | None) -> str:
    return f"\x1b[{_CODES[colour]}m{text}\x1b[0m" if colour and text else text


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def table(header: Sequence[str], rows: Sequence[Sequence[str]], strong: Sequence[str] = ()) -> list[str]:
    """Cells are made safe here. The headings in `strong` stand out."""
    cells = [[safe(cell) for cell in row] for row in (header, *rows)]
    widths = [max(len(row[index]) for row in cells) for index in range(len(header))]

    def line(row: list[str], colours: list[str | None]) -> str:
        padded = (
            paint(cell, colour) + " " * (width - len(cell))
            for cell, colour, width in zip(row, colours, widths, strict=True)
        )
        return "  ".join(padded).rstrip()

    heading = line(cells[0], ["bold" if cell in strong else "dim" for cell in header])
    return [
        heading,
        *(line(row, [None, *(COLOURS.get(cell.partition(" [")[0]) for cell in row[1:])]) for row in cells[1:]),
    ]
