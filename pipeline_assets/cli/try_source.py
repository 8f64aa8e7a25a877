"""`pipeline try`."""

from collections import Counter
from decimal import Decimal
from pathlib import Path

import orjson

from pipeline_assets.authoring.trial import Trial, try_file, try_source, try_url
from pipeline_assets.cli.arguments import choose_source
from pipeline_assets.cli.output import clipped, print_table, print_utf8, say, warn
from pipeline_assets.extract.rows import ORIGINS, RAW, Row
from pipeline_assets.extract.urls import is_web
from pipeline_assets.parse.item_pipeline import REASON
from pipeline_assets.parse.transforms import typed_value
from pipeline_assets.project.errors import PipelineError, UsageError
from pipeline_assets.project.formatting import counted

_ROWS_SHOWN = 20


def show_trial(name: str, page: str | None, as_json: bool, strict: bool) -> None:
    source = choose_source(name)
    if page is None:
        trial = try_source(source)
    elif is_web(page.lower()):
        trial = try_url(source, page)
    elif Path(page).is_file():
        trial = try_file(source, Path(page))
    else:
        raise UsageError(f"`{page}` is neither a file nor a URL that begins with https://.")
    problems = []
    if source.spec.check_descriptions.keys() & {"one_of", "pandera", *source.spec.rules}:
        # Imported late: Pandera takes longer to load than a trial takes.
        from pipeline_assets.quality.row_validation import mark_violations

        problems = mark_violations(source, trial.rows, trial.columns)
        for problem in problems:
            warn(problem)
    print_trial(trial, as_json)
    if rejects := sum(REASON in row for row in trial.rows):
        problems.append(f"{counted(rejects, 'row')} would be quarantined")
    if trial.failures:
        problems.append(f"{counted(len(trial.failures), 'page')} gave nothing")
    if strict and problems:
        raise PipelineError(f"--strict fails: {'; '.join(problems)}.")


def print_trial(trial: Trial, as_json: bool = False) -> None:
    if as_json:
        rows = (_json_row(trial, row) for row in trial.rows)
        print_utf8(orjson.dumps(row, default=_exact_number).decode() for row in rows)
    elif trial.rows:
        _print_rows(trial)
    for url, why in trial.failures.items():
        warn(f"{url}: {why}")
    if trial.advice:
        warn(trial.advice)
    if not trial.rows and trial.has_failed_pages:
        raise PipelineError("The pages above failed. Fix the cause that each names, and try again.")
    if not trial.rows:
        raise PipelineError(
            "No rows. Compare `each`, `link` and the fields with the page's source."
        )


def _values(trial: Trial, row: Row) -> Row:
    return {name: typed_value(row.get(name), column) for name, column in trial.columns.items()}


def _json_row(trial: Trial, row: Row) -> Row:
    notes = {name: row[name] for name in ("_url", REASON, ORIGINS) if name in row}
    return _values(trial, row) | notes | ({RAW: orjson.loads(row[RAW])} if RAW in row else {})


def _exact_number(number: Decimal) -> orjson.Fragment:
    return orjson.Fragment(f"{number:f}")


def _print_rows(trial: Trial) -> None:
    good = [row for row in trial.rows if REASON not in row]
    shown = [map(clipped, _values(trial, row).values()) for row in good[:_ROWS_SHOWN]]
    if len(shown) == 1:
        print_table(["field", "value"], zip(trial.columns, shown[0], strict=True))
    elif shown:
        print_table(list(trial.columns), map(list, shown))
    origins = Counter(pair for row in trial.rows for pair in row.get(ORIGINS, {}).items())
    for (field, origin), count in origins.items():
        say(f"{field} came from {origin}" + f" ({count} rows)" * (count > 1))
    rejects = [row for row in trial.rows if REASON in row]
    for row in rejects[:5]:
        say(f"quarantined: {row[REASON]}\n  {row['_url']}\n  {row[RAW][:300]}")
    say(f"{counted(len(good), 'row')}, {len(rejects):,} quarantined. Nothing was stored.")
