"""The `for_each` key: the values of which every combination is crawled."""

from typing import Annotated, Any

from pydantic import AfterValidator, Field, WrapValidator

from pipeline_assets.sources.base_model import Model, SpecError, as_list
from pipeline_assets.sources.request_spec import BUILT_IN_NAMES

Choice = int | str


class ValuesFile(Model):
    file: str = Field(description="A CSV or spreadsheet, or a .txt file with a value on each line.")
    column: str | None = Field(None, description="Its column; by default the one of this name.")


def _name(name: str) -> str:
    if not name.isidentifier() or name.startswith("_"):
        raise SpecError("cannot name a column. Use letters, digits and `_`, from a letter on.")
    if name in BUILT_IN_NAMES:
        raise SpecError("is the name of a built-in placeholder. Choose another.")
    return name


def _choices(written: Any, _: object) -> tuple[Choice, ...] | ValuesFile:
    if isinstance(written, dict):
        return ValuesFile.model_validate(written)
    if isinstance(written, str) and written.lower().endswith((".csv", ".tsv", ".txt", ".xlsx")):
        raise SpecError(f"looks like a file. Write {{file: {written}}}, or put it in a list.")
    if not (values := as_list(written)):
        raise SpecError("is empty. List its values, or write {file: NAME.csv}.")
    for index, value in enumerate(values):
        if isinstance(value, bool | dict | list | None) or not str(value).strip():
            raise SpecError("has a value that is not a text or a number. Put it in quotes.", index)
    return tuple(value if isinstance(value, int) else str(value) for value in values)


ForEach = dict[
    Annotated[str, AfterValidator(_name)],
    Annotated[
        tuple[Choice, ...] | ValuesFile,
        WrapValidator(_choices, json_schema_input_type=list[str] | ValuesFile),
    ],
]
