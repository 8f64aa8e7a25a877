"""The .sql files of every package, as Jinja templates. Scraped values never pass through here."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


_FOLDERS = sorted(Path(__file__).parent.parent.glob("*/sql"))
_TEMPLATES = Environment(
    loader=FileSystemLoader(_FOLDERS), undefined=StrictUndefined, auto_reload=False
)
_TEMPLATES.filters |= {"quoted": quoted, "listed": lambda names: ", ".join(map(quoted, names))}


def compile_templates() -> None:
    """Ahead of their first use, for a process that others are forked from."""
    for file in _TEMPLATES.list_templates():
        _TEMPLATES.get_template(file)


def render_sql(file: str, **values: object) -> str:
    """`file` is a path under any package's `sql` folder."""
    return _TEMPLATES.get_template(file).render(**values)
