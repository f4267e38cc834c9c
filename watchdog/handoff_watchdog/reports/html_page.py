"""Write one HTML file that opens offline, and in which users' text stays text."""

import base64
import hashlib
import os
from collections.abc import Callable, Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any

from handoff_watchdog.core.text import clip, counted, printable


def write_page(
    path: Path, template: str, filters: Mapping[str, Callable[..., Any]], **values: Any
) -> None:
    """Only its owner may read it. The page may run one script, which it knows by its hash."""
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "page"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"printable": printable, "clip": clip, "counted": counted, **filters}
    script = files(__package__).joinpath("page/search.js").read_text("utf-8")
    script_hash = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    page = environment.get_template(template).render(values, script=script, script_hash=script_hash)
    with open(
        path, "w", encoding="utf-8", opener=lambda name, flags: os.open(name, flags, 0o600)
    ) as file:
        file.write(page)
