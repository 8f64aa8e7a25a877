"""Compares one day: reads the shops, matches them, checks the result and writes the tables."""

from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from pipeline_assets.compare import checks, tables
from pipeline_assets.compare.alerts import send_news
from pipeline_assets.compare.catalogue import read_catalogue
from pipeline_assets.compare.catalogue_copies import CatalogueCopies, Copy
from pipeline_assets.compare.comparison import Comparison
from pipeline_assets.compare.frames import ANSWERS
from pipeline_assets.compare.listings import read_listings
from pipeline_assets.compare.matches import Matched, best_offers, match_shops
from pipeline_assets.compare.matching.scores import Scorer
from pipeline_assets.compare.rates import Rates, only_currency, read_rates
from pipeline_assets.compare.receipts import Compared, receipt_path
from pipeline_assets.compare.review import read_answers, unreturned_answers, write_review
from pipeline_assets.compare.roles import rate_roles, shop_roles
from pipeline_assets.parse.parsed_files import declared_columns
from pipeline_assets.project.formatting import counted
from pipeline_assets.sources.derived import Outcome, RunOptions, today_in
from pipeline_assets.storage.damage import tolerating_damage
from pipeline_assets.warehouse.connection import read_only, transaction
from pipeline_assets.warehouse.source_schema import Schema


@dataclass(frozen=True)
class _Stored:
    """What the warehouse holds for a day."""

    shops: dict[str, pl.DataFrame]
    rates: Rates | None = None
    # The compared day before it, with its pairs.
    before: tuple[date, pl.DataFrame] | None = None


def restore_lost_days(comparison: Comparison, before: date, options: RunOptions) -> None:
    """Otherwise the history would begin anew, in silence, after the warehouse is replaced."""
    name, project = comparison.name, comparison.project
    if not project.warehouse.exists():
        return
    with read_only(project, options.say) as connection:
        lost = set(comparison.days()).difference(tables.compared_days(Schema(connection, name)))
    for day in sorted(day for day in lost if day < before):
        with tolerating_damage():
            if compare_day(comparison, day, replace(options, rebuild=True)):
                options.say(f"{name} {day}: the warehouse had lost it, so it was compared again.")


def compare_day(comparison: Comparison, day: date, options: RunOptions) -> Outcome | None:
    project, name, spec = comparison.project, comparison.name, comparison.spec
    version, answers = comparison.version(day), _answers(comparison)
    stored = _read_warehouse(comparison, day, options)
    if not stored.shops:
        options.say(f"{name} {day}: nothing is compared, since no shop has a loaded day by then.")
        return None
    copies = CatalogueCopies(project.archive(name))
    rates = stored.rates or Rates(only_currency(stored.shops), {})
    copy = _catalogue_copy(comparison, copies, day, rates, options)
    catalogue = rates.convert(copies.products(copy, rates.currency)) if copy else None
    shops = {shop: rates.convert(listings) for shop, listings in stored.shops.items()}
    scorer = Scorer(project.cache(name) / "scores", anew=options.full or options.rebuild)
    matched = match_shops(catalogue, shops, answers, spec.max_price_ratio, scorer)
    offers = best_offers(matched.matches)
    results = [
        checks.lost_matches(stored.before, matched, offers, shops),
        checks.missing_rates(matched, offers, rates, spec),
        checks.price_gaps(matched, spec),
        checks.stale_shops(shops, spec.sources),
        checks.own_files(copy, answers, matched, spec),
    ]
    if copy:
        copies.assign(day, copy)
    with TemporaryDirectory() as folder:
        with transaction(project, options.connect, options.say) as connection:
            schema = Schema(connection, name)
            is_newest = tables.write_day(schema, day, matched, offers, rates.currency, Path(folder))
        Compared(version=version, checks=results).write(receipt_path(project, name, day))
        notice = _update_review(comparison, matched, answers, Path(folder)) if is_newest else ""
    if day == today_in(comparison.timezone) and not options.rebuild:
        send_news(comparison, day, results, options)
    summary, counts = _summary(matched, offers)
    return Outcome(f"{name} {day}: {summary}{notice}", counts, results)


def try_inputs(comparison: Comparison) -> str:
    """Reads its files and its sources' fields, and says what each table is matched by."""
    spec, found = comparison.spec, {}
    _answers(comparison)
    lines = []
    if spec.catalogue:
        path, currency = comparison.catalogue_file(), spec.currency.to if spec.currency else None
        products, found[spec.catalogue], faults = read_catalogue(path, spec, currency)
        lines = [f", {counted(len(products), 'product')}", *(f"  warning: {f}" for f in faults[:3])]
    for source in map(comparison.source, comparison.reads):
        # A transform may add columns that the file does not name.
        if not source.spec.transform:
            roles = shop_roles if source.name in spec.sources else rate_roles
            found[source.name] = roles(source, declared_columns(source.spec), spec)
    if spec.confirmed and not comparison.find_file(spec.confirmed):
        lines.append(f"  {spec.confirmed} does not exist yet")
    for table, columns in found.items():
        used = (role if role == name else f"{role} (`{name}`)" for role, name in columns.items())
        lines.append(f"  {table}: {', '.join(sorted(used))}")
    return "\n".join(lines if spec.catalogue else ["", *lines])


def _answers(comparison: Comparison) -> pl.DataFrame:
    spec = comparison.spec
    if (path := comparison.find_file(spec.confirmed)) and path.stat().st_size:
        return read_answers(path, spec.sources)
    return pl.DataFrame(schema=dict(ANSWERS))


def _read_warehouse(comparison: Comparison, day: date, options: RunOptions) -> _Stored:
    project, spec = comparison.project, comparison.spec
    if not project.warehouse.exists() and not comparison.days():
        return _Stored({})
    with read_only(project, options.say) as connection:
        shops = {
            name: listings
            for name in spec.sources
            if (listings := read_listings(connection, comparison.source(name), spec, day))
            is not None
        }
        rates = Rates(spec.currency.to, {}) if spec.currency else None
        if spec.rates:
            rates = read_rates(connection, comparison.source(spec.rates), spec, day)
        schema = Schema(connection, comparison.name)
        before = max((other for other in tables.compared_days(schema) if other < day), default=None)
        return _Stored(
            shops, rates, (before, tables.matched_pairs(schema, before)) if before else None
        )


def _catalogue_copy(
    comparison: Comparison, copies: CatalogueCopies, day: date, rates: Rates, options: RunOptions
) -> Copy | None:
    if not comparison.spec.catalogue:
        return None
    is_past = options.rebuild or day < today_in(comparison.timezone)
    kept = copies.of_past_day(day) if is_past and not options.reread_files else None
    return kept or copies.take(comparison.catalogue_file(), comparison.spec, rates.currency)


def _update_review(
    comparison: Comparison, matched: Matched, answers: pl.DataFrame, scratch: Path
) -> str:
    """Returns what the owner should do about it."""
    path, spec = comparison.review_file, comparison.spec
    shown = path.relative_to(comparison.project.root)
    hand_back = f"save it as {spec.confirmed or 'the file that you name under `confirmed`'}"
    if unreturned_answers(path, spec.sources, answers, bool(comparison.find_file(spec.confirmed))):
        return f"\n  {shown} has answers that do not count yet, and is left as it is: {hand_back}."
    write_review(path, matched.matches, answers, scratch)
    if not (matched.matches["status"] == "review").any():
        return ""
    return f"\n  To settle them, answer yes or no in {shown}, and {hand_back}."


def _summary(matched: Matched, offers: pl.DataFrame) -> tuple[str, dict[str, int]]:
    paired = offers.filter(pl.col("method") != "self")
    counts = {
        "products": len(matched.products),
        "matched products": paired["product"].n_unique(),
        "offers": len(offers),
        "counted offers": len(offers.filter("counted")),
        "pairs to review": len(matched.matches.filter(status="review")),
    }
    undercut = offers.filter("counted", pl.col("price") < pl.col("our_price"))["product"].n_unique()
    has_prices = matched.products["price"].is_not_null().any()
    return (
        f"{counts['matched products']:,} of {counted(counts['products'], 'product')} matched, "
        f"{counted(counts['offers'], 'offer')}{f', {undercut:,} undercut' * has_prices}, "
        f"{counted(counts['pairs to review'], 'pair')} to review."
    ), counts
