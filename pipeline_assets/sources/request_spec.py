"""Requests that a source spells out: templates with placeholders, forms, and Python functions."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Self, TypeGuard

from pydantic import (
    AfterValidator,
    Field,
    JsonValue,
    PlainSerializer,
    PlainValidator,
    TypeAdapter,
    WrapValidator,
    model_validator,
)

from pipeline_assets.sources.base_model import Model, SpecError
from pipeline_assets.sources.selector_spec import Selectors, WrittenSelectors

PAGING_NAMES = ("page", "offset", "cursor")
BUILT_IN_NAMES = ("date", *PAGING_NAMES, "watermark")
# `${NAME}` is a secret.
NAMED_VALUE = re.compile(r"(?<!\$)\{([^\W\d]\w*)(?::(%[^{}]*))?\}")
# A GraphQL string, or a selection such as `edges {cursor}`, which only looks like a placeholder.
GRAPHQL_TOKEN = re.compile(r'(?P<string>"(?:[^"\\]|\\.)*")|(?<=[\w)])\s*\{(?P<selected>\w+)\}')
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)


def is_graphql(query: object) -> TypeGuard[str]:
    return isinstance(query, str) and bool(re.match(r"\s*(?:query\b[^{]*)?\{\s*\w+\s*[({]", query))


def placeholders_in(template: Any) -> set[str]:
    """The names in braces in a text, or in any text within a JSON value."""
    return {match[1] for text in _texts(template) for match in NAMED_VALUE.finditer(text)}


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping):
        for name, item in value.items():
            if name == "query" and is_graphql(item):
                yield GRAPHQL_TOKEN.sub(lambda token: token["string"] or "", item)
            else:
                yield from _texts(item)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _texts(item)


def _space_out_selections(body: JsonValue) -> JsonValue:
    """Archives hold these selections as `{ cursor }`, and a request's body is part of its key."""

    def spaced(token: re.Match[str]) -> str:
        return f" {{ {token['selected']} }}" if token["selected"] in BUILT_IN_NAMES else token[0]

    if isinstance(body, dict) and is_graphql(query := body.get("query")):
        return body | {"query": GRAPHQL_TOKEN.sub(spaced, query)}
    return body


def is_header(name: str, value: str) -> bool:
    return bool(_HEADER_NAME.fullmatch(name)) and not re.search(r"[\x00-\x1f]", value)


def _well_formed(headers: dict[str, str]) -> dict[str, str]:
    for name, value in headers.items():
        if not is_header(name, value):
            raise SpecError("is not an HTTP header. Write `Name: value`.", name)
    return headers


Headers = Annotated[dict[str, str], AfterValidator(_well_formed)]


class RequestSpec(Model):
    """What a start and a built link have in common."""

    url: str | None = None
    json_body: Annotated[JsonValue, AfterValidator(_space_out_selections)] = Field(
        None, alias="json", description="POST this as JSON."
    )
    form: dict[str, str] | None = Field(None, description="POST this as a form.")
    headers: Headers = Field({}, description="Sent with this request and its further pages.")

    @property
    def parts(self) -> list[Any]:
        """Everything in which a placeholder or a secret can stand."""
        return [self.url, self.json_body, self.form, self.headers]

    @property
    def text(self) -> str:
        return json.dumps(self.parts, ensure_ascii=False)

    @property
    def placeholders(self) -> set[str]:
        return placeholders_in(self.parts)

    @property
    def is_plain(self) -> bool:
        """Whether it is only a URL."""
        return self.json_body is None and self.form is None and not self.headers

    @model_validator(mode="after")
    def _one_body(self) -> Self:
        if self.json_body is not None and self.form is not None:
            raise SpecError("takes either `json` or `form`. Keep one.")
        return self


class BuiltLink(RequestSpec):
    url: str = Field(min_length=1, description="A URL with `{field}` in it; it may be relative.")

    @property
    def names_its_host(self) -> bool:
        """Whether the source file says which host it goes to, with no value from a page."""
        head = re.match(r"(?:https?://|\$\{)[^/?]*", self.url, re.IGNORECASE)
        return bool(head and not placeholders_in(head[0]))


class Submit(Model):
    submit: Selectors = Field(description="The button, postback link or form to submit.")
    form: dict[str, str] = Field({}, description="Values to enter in the form first, by name.")


@dataclass
class UserFunction:
    """A `module:function`. It carries its code, which is set once the project folder is known."""

    reference: str
    code: bytes = b""
    path: Path = Path()
    project_root: Path = Path()


def _user_function(written: Any) -> UserFunction:
    if not (isinstance(written, str) and re.fullmatch(r"[\w.]+:\w+", written)):
        raise SpecError("must be written as module:function.")
    return UserFunction(written)


Function = Annotated[
    UserFunction,
    PlainValidator(_user_function, json_schema_input_type=str),
    # With the code, so that an edit changes the source's digests.
    PlainSerializer(lambda function: f"{function.reference} {function.code.hex()}"),
]


@cache
def _selectors() -> TypeAdapter[Any]:
    return TypeAdapter(Selectors)


def _is_url_template(text: str) -> bool:
    return bool(placeholders_in(text)) and text.startswith(("/", "http", "{", "?", "${"))


def _selectors_or(model: type[Model]) -> WrapValidator:
    """The keys decide which it is, so that a mistake gets one message and not one for each."""
    keys = {field.alias or name for name, field in model.model_fields.items()}

    def validate(written: Any, _: object) -> Any:
        if model is BuiltLink and isinstance(written, str) and _is_url_template(written):
            raise SpecError(f"has a placeholder, so write it as {{url: '{written}'}}.")
        if isinstance(written, dict) and get_close_matches("submit", map(str, written), cutoff=0.8):
            return Submit.model_validate(written)
        if isinstance(written, dict) and not keys.isdisjoint(written):
            return model.model_validate(written)
        return _selectors().validate_python(written)

    return WrapValidator(validate, json_schema_input_type=WrittenSelectors | model | Submit)


Next = Annotated[Selectors | Submit, _selectors_or(Submit)]
Link = Annotated[Selectors | BuiltLink | Submit, _selectors_or(BuiltLink)]
