"""The base of all source models: unknown keys are errors, and errors point at a line."""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

_SECONDS_PER_UNIT = {"ms": 0.001, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}


class SpecError(ValueError):
    """A validation error. `at` is the path from the validated value to the key at fault."""

    def __init__(self, message: str, *at: str | int) -> None:
        super().__init__(message)
        self.at = at


def suggestion(word: object, choices: Iterable[str]) -> str:
    options = list(choices)
    by_lower_case = {option.lower(): option for option in options}
    if close := get_close_matches(str(word).lower(), by_lower_case, n=1):
        return f"Did you mean `{by_lower_case[close[0]]}`?"
    return f"Choose from: {', '.join(options)}." if options else "There are none to choose from."


class Model(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        defer_build=True,
        coerce_numbers_to_str=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, data: Any) -> Any:
        if isinstance(data, dict):
            known = [field.alias or name for name, field in cls.model_fields.items()]
            for key, value in data.items():
                if key not in known:
                    raise SpecError(f"Unknown key `{key}`. {suggestion(key, known)}", key)
                if value is None:
                    raise SpecError(
                        "has no value. Give it one, in quotes if it starts with `#`.", key
                    )
        return data


def as_list(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def _seconds(value: Any) -> Any:
    if isinstance(value, str):
        match = re.fullmatch(r"(\d*\.?\d+)\s*([a-z]*)", value.strip().lower())
        if not match or (match[2] or "s") not in _SECONDS_PER_UNIT:
            raise SpecError("is not a duration. Write seconds, such as 0.5, or 30s, 10m, 2h, 1d.")
        return float(match[1]) * _SECONDS_PER_UNIT[match[2] or "s"]
    return value


def _share(value: Any) -> Any:
    if isinstance(value, str) and re.fullmatch(r"\d*\.?\d+\s*%", value):
        value = float(value.rstrip("% ")) / 100
    if not isinstance(value, int | float) or not 0 <= value <= 1:
        raise SpecError("is a share of the rows. Write it from 0 to 1, such as 0.05, or as 5%.")
    return value


Seconds = Annotated[
    float,
    Field(ge=0, allow_inf_nan=False),
    BeforeValidator(_seconds, json_schema_input_type=float | str),
]
Share = Annotated[float, BeforeValidator(_share, json_schema_input_type=float | str)]
Texts = Annotated[tuple[str, ...], BeforeValidator(as_list, json_schema_input_type=str | list[str])]
