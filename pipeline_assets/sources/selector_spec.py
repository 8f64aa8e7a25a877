"""A selector as written in a source file, checked for syntax."""

import re
from typing import Annotated, Any, Literal, Self

import jmespath
from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo, model_validator

from pipeline_assets.extract.html.css import css_fault
from pipeline_assets.extract.html.xpath import xpath_fault
from pipeline_assets.sources.base_model import Model, SpecError, as_list

SchemaName = Literal[
    "name", "price", "list_price", "currency", "sku", "gtin", "mpn", "brand", "availability",
    "in_stock", "description", "image", "url", "category", "rating", "review_count", "variant",
    "color", "size", "phone", "email", "website", "address", "street", "city", "region",
    "postal_code", "country", "variants",
]  # fmt: skip


def jmespath_fault(expression: str) -> str | None:
    try:
        jmespath.compile(expression)
    except jmespath.exceptions.JMESPathError as error:
        return str(error).splitlines()[0].rstrip(":")
    return None


def is_css(text: str) -> bool:
    return not css_fault(text)


def _looks_like_xpath(text: str) -> str:
    return " For XPath, write {xpath: ...}." if text.lstrip("(.").startswith("/") else ""


def _css(written: str) -> str:
    # A pasted no-break space would become part of a class name.
    css = re.sub(r"""("[^"]*"|'[^']*')|\xa0""", lambda match: match[1] or " ", written)
    if fault := css_fault(css):
        raise SpecError(f"`{css}` is not CSS: {fault}.{_looks_like_xpath(css)}")
    return css


def _browser_css(css: str) -> str:
    if fault := css_fault(css):
        raise SpecError(f"`{css}` is not CSS: {fault}.")
    if extension := re.search(r"::text|::attr|:contains", css):
        raise SpecError(f"is read by a browser, which has no `{extension[0]}`. Select an element.")
    return css


def _xpath(xpath: str) -> str:
    if fault := xpath_fault(xpath):
        hint = " Leave the namespace prefix out." if "namespace" in fault else ""
        raise SpecError(f"`{xpath}` is not XPath 1.0: {fault}.{hint}")
    return xpath


def _regex(pattern: str) -> str:
    try:
        re.compile(pattern)
    except re.error as error:
        raise SpecError(f"`{pattern}` is not a regular expression: {error}.") from None
    return pattern


def _jmespath(expression: str) -> str:
    if fault := jmespath_fault(expression):
        raise SpecError(f"`{expression}` is not JMESPath: {fault}.")
    return expression


def _css_or_jmespath(query: str) -> str:
    return _css(query) if jmespath_fault(query) else query


def _table_css(css: Any) -> Any:
    if type(css) is int:
        raise SpecError("is CSS, not a number. Write `table`: its columns tell it from the others.")
    return "table" if css is True else css


def _name(text: str) -> str:
    if not text.strip(" :："):
        raise SpecError("is empty. Give it the name as the site writes it.")
    return text


_Name = Annotated[str, AfterValidator(_name)]
_GIVES_ROWS = "gives rows, so it belongs under `each`. Read their values with `column`."
BrowserCss = Annotated[str, AfterValidator(_browser_css)]
Regex = Annotated[str, AfterValidator(_regex)]
_OneOrMore = BeforeValidator(as_list, json_schema_input_type=str | list[str])


class Selector(Model):
    query: Annotated[str, AfterValidator(_css_or_jmespath)] | None = Field(
        None, description="CSS on a page, JMESPath on JSON. A bare string means this."
    )
    css: Annotated[tuple[Annotated[str, AfterValidator(_css)], ...], _OneOrMore] = Field(
        (), description="CSS, with ::text and ::attr(name). A list is tried in order."
    )
    xpath: Annotated[tuple[Annotated[str, AfterValidator(_xpath)], ...], _OneOrMore] = Field(
        (), description="XPath 1.0. A list is tried in order."
    )
    regex: Regex | None = Field(
        None, description="Keeps the first group, or the whole match. Dot matches newline."
    )
    jmespath: Annotated[str, AfterValidator(_jmespath)] | None = Field(
        None, description="Applied last, to JSON or to text that holds JSON."
    )
    column: str | None = Field(None, description="A column of the table, or of the watchlist.")
    fill_down: bool | None = Field(
        None, description="Whether an empty cell of `column` continues the one above."
    )
    label: _Name | None = Field(None, description="The value beside that label.")
    script: _Name | None = Field(
        None, description="The data under that key, variable or id in the page's scripts."
    )
    table: (
        Annotated[
            str,
            AfterValidator(_css),
            BeforeValidator(_table_css, json_schema_input_type=str | Literal[True]),
        ]
        | None
    ) = Field(None, description="In `each`: the rows of the HTML tables there, or of a PDF's.")
    sheet: _Name | None = Field(
        None, description="In `each`: the rows of a workbook's sheet. `*` matches any name."
    )
    header: str | None = Field(None, description="A response header. `Link` gives its next page.")
    schema_name: SchemaName | None = Field(
        None, alias="schema", description="A property of the page's main product or organisation."
    )

    @property
    def selects(self) -> bool:
        return any(getattr(self, name) for name in Selector.model_fields)

    @property
    def is_table(self) -> bool:
        """Of a selector in `each`."""
        return bool(self.table or self.sheet) or self.query == "csv"

    @model_validator(mode="after")
    def _one_starting_point(self) -> Self:
        starts = "query css xpath column label script table sheet header schema_name".split()
        given = [name.removesuffix("_name") for name in starts if getattr(self, name)]
        if (self.column or self.label) and given[0] in ("css", "xpath"):
            # It searches within the cell or the labelled element.
            del given[0]
        if self.fill_down is not None and not self.column:
            raise SpecError("needs a `column` beside it.", "fill_down")
        if self.table or self.sheet:
            if type(self) is not Selector:
                raise SpecError(_GIVES_ROWS, "table" if self.table else "sheet")
            given += [step for step in ("regex", "jmespath") if getattr(self, step)]
        if len(given) > 1:
            raise SpecError(
                f"has both `{given[0]}` and `{given[1]}`. Keep one, or write a list of selectors.",
                given[1],
            )
        return self


def _expand_shorthand(value: Any) -> Any:
    return [{"query": item} if isinstance(item, str) else item for item in as_list(value)]


def _all_select(selectors: tuple[Selector, ...], info: ValidationInfo) -> tuple[Selector, ...]:
    if not selectors or not all(selector.selects for selector in selectors):
        raise SpecError("selects nothing. Give it CSS, or a mapping with `css` or `xpath`.")
    if info.field_name != "each" and any(s.table or s.sheet for s in selectors):
        raise SpecError(f"has a table, which {_GIVES_ROWS}")
    if info.field_name == "each" and len({selector.is_table for selector in selectors}) > 1:
        raise SpecError("lists a table beside another kind of selector. Keep one kind.")
    return selectors


WrittenSelectors = str | Selector | list[str | Selector]
Selectors = Annotated[
    tuple[Selector, ...],
    AfterValidator(_all_select),
    BeforeValidator(_expand_shorthand, json_schema_input_type=WrittenSelectors),
]
