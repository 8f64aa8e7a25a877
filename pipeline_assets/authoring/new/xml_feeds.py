"""Drafts a source from RSS, Atom, a merchant's product feed or other XML with repeated records."""

from collections import Counter
from collections.abc import Iterator

from pipeline_assets.authoring.css_steps import is_identifier
from pipeline_assets.authoring.new.draft import Draft, DraftLevel, rows_in
from pipeline_assets.authoring.new.record_fields import NamedColumn, add_item_fields
from pipeline_assets.extract.html.text import element_text
from pipeline_assets.extract.html.tree import Element
from pipeline_assets.extract.selectors import Scope

_FEED_ENTRIES = {"rss": "item", "RDF": "item", "feed": "entry"}
_RECORDS_STUDIED = 2000
_ATOM_LINK = "link:not([rel])::attr(href), link[rel=alternate]::attr(href)"


def from_xml(start: str, page: Scope) -> Draft | None:
    root = page.element
    is_feed = root.find(f".//{_FEED_ENTRIES.get(str(root.tag), '_')}") is not None
    if not (each := _FEED_ENTRIES[str(root.tag)] if is_feed else _record_path(root)):
        return None
    level = DraftLevel(rows_in(each, [page])[:_RECORDS_STUDIED], {"each": each})
    add_item_fields(level, _columns([row.node for row in level.rows]))
    is_news = is_feed and "price" not in level.fields
    draft = Draft("a feed" if is_feed else "XML records", start, [level])
    if is_news:
        draft.settings["mode"] = "append"
        draft.comments["mode"] = "an entry that scrolls out of the feed is not removed"
    elif root.xpath("*[local-name()='link'][@rel='next'] | */link[@rel='next']"):
        level.selectors = {"next": "link[rel=next]"} | level.selectors
    return draft if level.fields else None


def _record_path(root: Element) -> str | None:
    """The shallowest element that repeats and holds a good part of the document."""
    counts: Counter[tuple[int, str]] = Counter()
    sizes: Counter[tuple[int, str]] = Counter()
    layer = [root]
    for depth in range(4):
        layer = [child for parent in layer for child in parent.iterchildren("*")]
        for element in layer:
            path = depth, f"{next(element.iterancestors()).tag!s} > {element.tag!s}"
            counts[path] += 1
            sizes[path] += sum(1 + len(part.attrib) for part in element.iter("*"))
    records = [path for path, count in counts.items() if 1 < count < sizes[path] / 2]
    usable = (path for path in records if all(map(is_identifier, path[1].split(" > "))))
    best = max(usable, key=lambda path: sizes[path] * counts[path] ** 0.2, default=None)
    return best and best[1]


def _columns(records: list[Element]) -> list[NamedColumn]:
    values: dict[tuple[str, str], list[str]] = {}
    repeated = set()
    for record in records:
        found = list(_values(record))
        counts = Counter(path for path, _ in found)
        repeated |= {path for path, count in counts.items() if count > 1}
        for path in counts:
            values.setdefault(path, []).append(next(text for at, text in found if at == path))
    columns = []
    for (label, css), texts in values.items():
        has_markup = any("</" in text or "/>" in text for text in texts)
        options: dict[str, object] = (
            {"select": f"{css}::text", "html": True} if has_markup else {"select": css}
        )
        options |= {"many": True} if (label, css) in repeated and css != _ATOM_LINK else {}
        columns.append(NamedColumn(label, options, texts))
    return columns


def _values(record: Element) -> Iterator[tuple[tuple[str, str], str]]:
    """Each value's label and selector, and its text. Elements are read two levels deep."""
    tag = str(record.tag)
    for name, value in record.items():
        if is_identifier(name) and value.strip():
            yield (name, f"{tag}::attr({name})"), value
    for child in record.iterchildren("*"):
        name = str(child.tag)
        if name == "link" and child.get("href") and child.get("rel", "alternate") == "alternate":
            yield ("link", _ATOM_LINK), child.get("href", "")
        is_leaf = child.find("*") is None or child.get("type") == "xhtml"
        for part in [child] if is_leaf else child.iterchildren("*"):
            steps = [name] if is_leaf else [name, str(part.tag)]
            is_plain = is_leaf or part.find("*") is None
            if is_plain and all(map(is_identifier, steps)) and (text := element_text(part)):
                # The record's own `price`, and not that of its `shipping`.
                is_shadowed = len(record.findall(f".//{steps[-1]}")) > len(
                    record.findall(steps[-1])
                )
                css = " > ".join([tag, *steps] if is_leaf and is_shadowed else steps)
                yield (" ".join(steps), css), text
