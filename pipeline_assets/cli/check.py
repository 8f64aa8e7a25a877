"""`pipeline check`."""

from pipeline_assets.cli.arguments import choose_assets, current_project
from pipeline_assets.cli.output import say, warn
from pipeline_assets.project.errors import SourceError
from pipeline_assets.project.formatting import counted
from pipeline_assets.quality.missing_days import orphan_notices
from pipeline_assets.sources.source import Source


def check_sources(names: list[str]) -> int:
    catalogue, derived = choose_assets(names)
    for source in catalogue.sources:
        try:
            say(f"{source.name}: ok{_check_named_files(source)}")
        except SourceError as error:
            catalogue.broken[source.name] = error
    for name, item in derived.items.items():
        try:
            say(f"{name}: ok{item.validate()}")
        except SourceError as error:
            derived.broken[name] = error
    errors = [*catalogue.broken.values(), *derived.broken.values()]
    # A mistake in _defaults.yaml breaks every source in the same words.
    for message in dict.fromkeys(map(str, errors)):
        warn(message)
    for notice in [] if names else orphan_notices(current_project()):
        warn(notice)
    return SourceError.exit_code if errors else 0


def _check_defaults(source: Source) -> None:
    from pipeline_assets.extract.fields import faults_of_defaults

    if faults := faults_of_defaults(source.spec):
        raise SourceError(f"sources/{source.name}.yaml: the `default` of {faults[0]}. Correct it.")


def _check_named_files(source: Source) -> str:
    if any(field.default is not None for field in source.spec.all_fields.values()):
        _check_defaults(source)
    if source.spec.transform:
        from pipeline_assets.parse.transforms import load_function

        load_function(source)
    if source.spec.pandera or source.spec.rules:
        from pipeline_assets.quality.row_validation import try_schemas

        try_schemas(source)
    for function in filter(None, (level.requests for level in source.spec.levels)):
        from pipeline_assets.frontier.request_functions import RequestFunction

        RequestFunction(function)
    if not (source.spec.for_each or any(start.file for start in source.spec.start)):
        return ""
    from pipeline_assets.frontier.seeds import resolve_seeds

    return f", {counted(len(resolve_seeds(source, source.today())), 'URL')} to start from"
