"""The `price_drift` check: have prices jumped by more than a sale explains?"""

from collections.abc import Iterator

import polars as pl

from pipeline_assets.parse.crawl_parser import scan
from pipeline_assets.quality.absences import Absences
from pipeline_assets.quality.check_context import CheckContext
from pipeline_assets.quality.known_keys import old
from pipeline_assets.quality.measures import FEW, GROUP, WHOLE, Measure, Rate, event, share

_FACTOR = 5
# 95% off. A lost decimal point is a factor of 100.
_DEEPEST_SALE = 20
_ROUNDING = 1e-9


def price_drift(context: CheckContext, absences: Absences) -> Iterator[Measure]:
    spec, comparison = context.spec, context.comparison
    prices = [name for name, field in spec.all_fields.items() if field.type == "price"]
    prices = [name for name in prices if name in comparison.columns]
    configured = spec.checks.price_drift.max
    rate = Rate.of(configured, 0.05)
    jumps = comparison.changed.filter(pl.any_horizontal(False, *map(_has_jumped, prices)))
    what = f"keys of the last good day moved over {_FACTOR}x in price or changed currency"
    fix = "Check that the selector still finds the price, and the `locale` and `currency`."
    if jumps.is_empty() and not context.by_group:
        yield rate.measure("jump", 0, comparison.shared.get(WHOLE, 0), what, fix, None)
    for (group,), rows in jumps.group_by(GROUP, maintain_order=True):
        total, count = comparison.shared[group], len(rows)
        if configured is None and count > rate.limit * total:
            may_begin = count <= total / 2 or count < FEW
            rows = _without_sales(context, rows, prices, may_begin)
            if count - len(rows) >= min(FEW, total):
                finding = (
                    f"{share(count - len(rows), total, 'prices')} moved over {_FACTOR}x, "
                    "as when a sale begins or ends."
                )
                yield event("sale", finding, "", jumps.lazy(), group)
        yield rate.measure("jump", len(rows), total, what, fix, rows.lazy(), group)


def _amounts(name: str) -> tuple[pl.Expr, pl.Expr]:
    return pl.col(name).cast(pl.Float64), pl.col(old(name)).cast(pl.Float64)


def _has_jumped(name: str) -> pl.Expr:
    now, was = _amounts(name)
    factor = _FACTOR + _ROUNDING
    return ((now > was * factor) | (was > now * factor) | _other_currency(name)).fill_null(False)


def _other_currency(name: str) -> pl.Expr:
    return (pl.col(f"{name}_currency") != pl.col(old(f"{name}_currency"))).fill_null(False)


def _without_sales(
    context: CheckContext, jumps: pl.DataFrame, prices: list[str], may_begin: bool
) -> pl.DataFrame:
    """The jumps that are neither a deep discount on some items nor a return to an old price."""
    tests = []
    for name in prices:
        now, was = _amounts(name)
        is_cut = (now < was) & ((was <= now * _DEEPEST_SALE) | (now == 0))
        highest = _highest_before(context, jumps, name)
        jumps = jumps.join(highest, on=context.spec.key_columns, how="left", maintain_order="left")
        is_back = (now > was) & ((now <= pl.col(f"{name}:highest") * 2) | ((was == 0) & may_begin))
        is_sale = ((is_cut & may_begin) | is_back).fill_null(False) & ~_other_currency(name)
        tests.append(_has_jumped(name) & ~is_sale)
    return jumps.filter(pl.any_horizontal(tests))


def _highest_before(context: CheckContext, jumps: pl.DataFrame, name: str) -> pl.DataFrame:
    key = list(context.spec.key_columns)
    now, was = _amounts(name)
    risen = jumps.filter(now > was).select(*key, name)
    days = [risen.clear().lazy()]
    for earlier in context.baseline.with_rows if len(risen) else ():
        if earlier.parsed.rows.exists():
            rows = scan(earlier.parsed.rows)
            if risen.schema.items() <= rows.collect_schema().items():
                days.append(rows.select(*key, name).join(risen.lazy(), on=key, how="semi"))
    highest = pl.col(name).max().cast(pl.Float64).alias(f"{name}:highest")
    return pl.concat(days).group_by(key).agg(highest).collect()
