"""Self-contained pages. Every value is masked and escaped on its way in."""

from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from plugproof.report.safe import safe


@cache
def _environment() -> Environment:
    return Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: safe(value) if isinstance(value, str) and not isinstance(value, Markup) else value,
    )


def render(template: str, **values: Any) -> str:
    """As ASCII, so that it reads the same whatever the encoding of the terminal that it is redirected from."""
    return _environment().get_template(template).render(values).encode("ascii", "xmlcharrefreplace").decode()
