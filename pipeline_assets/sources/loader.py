"""Finding and validating a project's source files."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from pipeline_assets.project.errors import SourceError, UsageError
from pipeline_assets.project.folder import Project
from pipeline_assets.sources.base_model import Model, SpecError, suggestion
from pipeline_assets.sources.for_each_spec import ValuesFile
from pipeline_assets.sources.source import Source
from pipeline_assets.sources.spec import Spec
from pipeline_assets.sources.yaml_file import Location, YamlFile, read_yaml

_Spec = TypeVar("_Spec", bound=Model)
_Item = TypeVar("_Item")
_SUFFIXES = (".yaml", ".yml")
# DuckDB has schemas or databases by these names.
_RESERVED = {"information_schema", "main", "memory", "pg_catalog", "system", "temp", "warehouse"}
_EXPECTED = {
    "dict_type": "must be a mapping of `name: value` lines.",
    "model_type": "must be a mapping of `name: value` lines.",
    "string_type": "must be text. Put it in quotes.",
    "tuple_type": "must be a list.",
    "too_short": "is empty. Give it a value.",
    "string_pattern_mismatch": "must be written as module:function.",
    "date_from_datetime_parsing": "must be a date written as YYYY-MM-DD.",
}


@dataclass(frozen=True)
class Catalogue:
    """Every source file of a project: the valid ones, and what is wrong with the others."""

    sources: list[Source]
    broken: dict[str, SourceError]


def source_files(project: Project) -> list[Path]:
    return yaml_files(project.sources)


def yaml_files(folder: Path) -> list[Path]:
    return sorted(
        path
        for path in folder.glob("*")
        if path.suffix.lower() in _SUFFIXES and not path.name.startswith(("_", "."))
    )


def load_source(project: Project, name: str) -> Source:
    files = source_files(project)
    for path in files:
        if name in (path.stem, path.name, f"sources/{path.name}"):
            return load_file(project, path, files, Spec, _source, _defaults(project))
    if not files:
        raise no_sources(project)
    raise UsageError(f"There is no source `{name}`. {suggestion(name, (f.stem for f in files))}")


def load_catalogue(project: Project) -> Catalogue:
    catalogue = Catalogue([], {})
    files = source_files(project)
    defaults = None
    for path in files:
        try:
            defaults = defaults or _defaults(project)
            catalogue.sources.append(load_file(project, path, files, Spec, _source, defaults))
        except SourceError as error:
            catalogue.broken[path.stem] = error
    return catalogue


def no_sources(project: Project) -> UsageError:
    return UsageError(
        f"There are no source files in {project.sources}. Write sources/NAME.yaml, "
        "or set PIPELINE_HOME to the project's folder."
    )


def identifier(name: str) -> str:
    """A source's name as Dagster's jobs, groups and schedules allow it."""
    return re.sub(r"[^A-Za-z0-9_]", "_", name)


def _defaults(project: Project) -> YamlFile:
    for suffix in _SUFFIXES:
        if (path := project.sources / f"_defaults{suffix}").exists():
            return read_yaml(path, f"sources/{path.name}")
    return YamlFile("sources/_defaults.yaml")


def load_file(
    project: Project,
    path: Path,
    siblings: list[Path],
    model: type[_Spec],
    build: Callable[[str, _Spec, Project], _Item],
    defaults: YamlFile | None = None,
) -> _Item:
    """Any YAML file of the project. Its name must differ from those of its `siblings`."""
    label = f"{path.parent.name}/{path.name}"
    _check_name(path, siblings, label)
    try:
        file = read_yaml(path, label)
    except OSError as error:
        raise SourceError(f"{label}: cannot be read: {error.strerror}.") from None
    defaults = defaults or YamlFile(label)
    try:
        return build(path.stem, model.model_validate(_over(defaults.values, file.values)), project)
    except ValidationError as error:
        messages = (_located(*_describe(detail), file, defaults) for detail in _causes(error))
        raise SourceError("\n".join(dict.fromkeys(messages))) from None
    except SpecError as mistake:
        raise SourceError(_located(mistake.at, str(mistake), file, defaults)) from None


def _source(name: str, spec: Spec, project: Project) -> Source:
    _check_named_files(source := Source(name, spec, project))
    return source


def _check_name(path: Path, siblings: list[Path], label: str) -> None:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]*", path.stem):
        raise SourceError(f"{label}: Rename the file, using only a-z, digits, `_` and `-`.")
    if path.stem.lower() in _RESERVED:
        raise SourceError(f"{label}: DuckDB reserves the name `{path.stem}`. Rename the file.")
    given = path.stem.lower().replace("-", "_")
    for other in siblings[: siblings.index(path)]:
        if other.stem.lower().replace("-", "_") == given:
            like = (
                other.name if other.parent == path.parent else f"{other.parent.name}/{other.name}"
            )
            raise SourceError(f"{label}: Its name is too like {like}. Rename one of them.")


def _check_named_files(source: Source) -> None:
    for index, start in enumerate(source.spec.start):
        if start.file and not source.find_file(start.file):
            message = f"`{start.file}` is in neither sources/ nor the project folder."
            raise SpecError(message, "start", index, "file")
    for name, choices in source.spec.for_each.items():
        if isinstance(choices, ValuesFile) and not source.find_file(choices.file):
            message = f"`{choices.file}` is in neither sources/ nor the project folder."
            raise SpecError(message, "for_each", name, "file")
    for key in ("transform", "pandera"):
        if (reference := getattr(source.spec, key)) and not source.module_file(reference):
            module = reference.partition(":")[0]
            raise SpecError(f"There is no module `{module}` in the project folder.", key)


def _over(defaults: Any, given: Any) -> Any:
    if not (isinstance(defaults, dict) and isinstance(given, dict)):
        return given
    return defaults | {key: _over(defaults.get(key), value) for key, value in given.items()}


def _causes(error: ValidationError) -> list[ErrorDetails]:
    """Pydantic also calls a list too short when its only item is invalid."""
    details = error.errors()
    return [detail for detail in details if detail["type"] != "too_short"] or details


def _describe(detail: ErrorDetails) -> tuple[Location, str]:
    location, context = detail["loc"], detail.get("ctx", {})
    if isinstance(mistake := context.get("error"), SpecError):
        return (*location, *mistake.at), str(mistake)
    if detail["type"] == "missing":
        return location[:-1], f"needs `{location[-1]}`. Add it."
    if detail["type"] == "literal_error":
        choices = re.findall(r"'(\w+)'", context["expected"])
        return location, f"`{detail['input']}` is unknown. {suggestion(detail['input'], choices)}"
    fallback = detail["msg"].replace("Input should", "must").replace(", unable", "; unable")
    return location, _EXPECTED.get(detail["type"], f"{fallback}.")


def _located(location: Location, message: str, *files: YamlFile) -> str:
    file = max(files, key=lambda candidate: len(candidate.nearest(location)))
    found = file.nearest(location)
    whole = f"The {file.label.partition('/')[0].removesuffix('s')}"
    subject = ".".join(step for step in found if isinstance(step, str)) or whole
    separator = " " if message[0].islower() else ": "
    return str(file.mistake(file.lines.get(found, 1), f"{subject}{separator}{message}"))
