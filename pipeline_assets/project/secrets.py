"""`${NAME}` values: read from the environment, and hidden again wherever they turn up."""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import NamedTuple
from urllib.parse import quote

from pipeline_assets.project.errors import UsageError
from pipeline_assets.project.secret_spellings import (
    after_label,
    any_spelling,
    as_word,
    base64_forms,
    fixed_part,
    is_distinctive,
    names_credential,
)

PLACEHOLDER = re.compile(r"\$\{([A-Za-z_]\w*)\}")
# A shorter value would match ordinary text by chance.
_SHORTEST_HIDDEN_IN_TEXT = 8
_VALUES_KEPT = 32
# Scheme, user and password, host, path, query.
_URL_PARTS = re.compile(r"([^/?]*://)?([^/?]*@)?([^/?]*)([^?]*)(.*)", re.DOTALL)
_escape_all = partial(quote, safe="")
_ESCAPE_OF_PART: tuple[Callable[[str], str], ...] = (str, _escape_all, str, quote, _escape_all)


def names_in(*texts: str) -> set[str]:
    return {name for text in texts for name in PLACEHOLDER.findall(text)}


class _Echo(NamedTuple):
    # Looked for first, which is much quicker than the pattern.
    fixed_part: bytes
    pattern: re.Pattern[bytes]
    replacement: bytes


class Secrets:
    def __init__(
        self, names: Iterable[str], environment: Mapping[str, str], written: str = ""
    ) -> None:
        """`written` is where the names are used: URLs, and fields or headers as `label: value`."""
        wanted = sorted(set(names))
        if missing := [name for name in wanted if not environment.get(name)]:
            raise UsageError(
                f"{', '.join(missing)} is not set. Add {missing[0]}=... to the project's .env "
                "file or to the environment."
            )
        # Longest first, since one value may contain another.
        self._values = {
            name: environment[name] for name in sorted(wanted, key=lambda n: -len(environment[n]))
        }
        # Each Base64 form has a name, so that a cursor that holds one can be sent back.
        self._encoded: dict[str, tuple[str, str]] = {}
        self._echoes: list[_Echo] = []
        self._added: dict[str, list[list[_Echo]]] = {}
        for name, value in self._values.items():
            self._add_echoes(name, value, written)
        self._whole_parameters = [
            (re.compile(f"(?<==){any_spelling(value)}(?![^&#])"), f"${{{name}}}")
            for name, value in self._values.items()
            if len(value) < _SHORTEST_HIDDEN_IN_TEXT
        ]

    def add(self, name: str, value: str) -> None:
        """A credential that is not in the environment. The name's last values stay hidden too."""
        self._values[name], known = value, len(self._echoes)
        self._add_echoes(name, value, f"token: ${{{name}}}")
        (added := self._added.setdefault(name, [])).append(self._echoes[known:])
        # Each page is searched for each, and a token may be renewed every minute for hours.
        for echo in added.pop(0) if len(added) > _VALUES_KEPT else ():
            self._echoes.remove(echo)

    def _add_echoes(self, name: str, value: str, written: str) -> None:
        def add(text: str, pattern: str, replacement: str = f"${{{name}}}") -> None:
            compiled = re.compile(pattern.encode())
            self._echoes.append(_Echo(fixed_part(text), compiled, replacement.encode()))

        placeholder = re.escape(f"${{{name}}}")
        labels = set(re.findall(rf"""([\w-]+)["']?[=:] ?["']?(?:\w+ )?{placeholder}""", written))
        labels = set(filter(names_credential, labels))
        is_credential = labels or names_credential(name) or f":${{{name}}}@" in written
        if len(value) >= _SHORTEST_HIDDEN_IN_TEXT:
            add(value, any_spelling(value))
        else:
            # A link that repeats one of our own parameters is no chance, however short the value.
            for key in re.findall(rf"[?&](\w+)={placeholder}", written):
                add(value, rf"(?<=\b{key}=){any_spelling(value)}(?![\w%.-])")
            if not is_credential:
                return
            if is_distinctive(value):
                add(value, as_word(value))
            else:
                add(value, after_label(value, labels), rf"\1${{{name}}}")
        if is_credential or is_distinctive(value):
            for number, form in enumerate(base64_forms(value)):
                alias = f"{name}__BASE64_{number}"
                self._encoded[alias] = (name, form)
                add(form, any_spelling(form), f"${{{alias}}}")

    def __bool__(self) -> bool:
        return bool(self._values)

    def reveal(
        self, text: str, only: set[str] | None = None, escape: Callable[[str], str] = str
    ) -> str:
        def value(match: re.Match[str]) -> str:
            name, form = self._encoded.get(match[1], (match[1], ""))
            permitted = name in self._values and (only is None or name in only)
            return escape(form or self._values[name]) if permitted else match[0]

        return PLACEHOLDER.sub(value, text) if "${" in text else text

    def reveal_url(self, url: str, only: set[str] | None = None) -> str:
        """Like `reveal`, with each value escaped as its place in the URL needs."""
        if "${" not in url:
            return url
        parts = _URL_PARTS.fullmatch(url)
        assert parts, "the pattern matches any text"
        return "".join(
            self.reveal(part or "", only, escape)
            for part, escape in zip(parts.groups(), _ESCAPE_OF_PART, strict=True)
        )

    def conceal_bytes(self, content: bytes) -> bytes:
        for echo in self._echoes:
            if echo.fixed_part in content:
                content = echo.pattern.sub(echo.replacement, content)
        return content

    def conceal(self, text: str) -> str:
        if not self._echoes:
            return text
        return self.conceal_bytes(text.encode(errors="replace")).decode()

    def conceal_url(self, url: str) -> str:
        """Like `conceal`, and a short value goes too where it is a whole query parameter."""
        url = self.conceal(url)
        for parameter, placeholder in self._whole_parameters:
            url = parameter.sub(placeholder, url)
        return url
