"""A comparison's checks. Each warns, since what it finds is left out of the positions."""

import math
from collections.abc import Collection, Mapping, Sequence
from datetime import date

import polars as pl

from pipeline_assets.compare.catalogue_copies import Copy
from pipeline_assets.compare.matches import Matched
from pipeline_assets.compare.matching.decisions import FAR_APART
from pipeline_assets.compare.rates import MAX_RATE_AGE, Rates
from pipeline_assets.compare.spec import ComparisonSpec
from pipeline_assets.project.formatting import cell_text, counted
from pipeline_assets.sources.base_model import suggestion
from pipeline_assets.sources.derived import CheckResult

# Of a shop's matches or listings. A few come and go each day.
_USUAL_SHARE, _USUAL_COUNT = 0.1, 2
_FEWEST_TO_TELL_A_RATE = 5


def lost_matches(
    before: tuple[date, pl.DataFrame] | None,
    matched: Matched,
    offers: pl.DataFrame,
    shops: Collection[str],
) -> CheckResult:
    """`before` is the compared day before, with its pairs. `shops` are those that are loaded."""
    day, earlier = before or (None, offers.clear())
    if (matched.matches["method"] == "self").any():
        # Without a catalogue a product may change its name, while its listing stays matched.
        earlier, offers = (
            pairs.filter(pl.len().over("product") > 1) for pairs in (earlier, offers)
        )
        lost = earlier.join(offers, on=["source", "key"], how="anti")
    else:
        earlier = earlier.join(matched.products, on="product", how="semi")
        lost = earlier.join(offers, on=["product", "source"], how="anti")
    faults = []
    for shop in shops:
        gone, had = lost.filter(source=shop)["product"], len(earlier.filter(source=shop))
        if _is_unusual(len(gone), had):
            faults.append(
                f"{shop} has lost {len(gone):,} of its {had:,} matches of {day}, such as "
                f"{_short(gone.min())}."
            )
        elif shop not in offers["source"]:
            faults.append(f"{shop} has no match.")
    fix = "Look at its titles and keys, and for its pairs in the review file."
    return _result("lost_matches", faults, fix, "No shop has lost many matches.")


def stale_shops(shops: Mapping[str, pl.DataFrame], names: Sequence[str]) -> CheckResult:
    faults = []
    for name in names:
        if name not in shops:
            faults.append(f"{name} has no loaded day yet.")
            continue
        ages = shops[name].filter("stale")["age_days"]
        if _is_unusual(len(ages), len(shops[name])):
            faults.append(
                f"{len(ages):,} of {name}'s {counted(len(shops[name]), 'listing')} are stale, by "
                f"{counted(ages.sort()[0], 'day')} or more."
            )
    fix = "Such offers do not count. For the cause: pipeline status"
    return _result("stale_shops", faults, fix, "Every shop is up to date.")


def missing_rates(
    matched: Matched, offers: pl.DataFrame, rates: Rates, spec: ComparisonSpec
) -> CheckResult:
    ours = matched.products.with_columns(source=pl.lit("the catalogue"))
    priced = pl.concat(
        items.select("source", "shown_price", "shown_currency", "price")
        for items in ((offers, ours) if spec.catalogue else (offers,))
    )
    unconverted = priced.filter(pl.col("price").is_null(), pl.col("shown_price").is_not_null())
    groups = unconverted.group_by("source", "shown_currency").len().sort("source", "shown_currency")
    faults = [
        f"{counted(count, 'price')} of {source} cannot be compared: {_why_not(code, spec)}"
        for source, code, count in groups.iter_rows()
    ]
    faults += [
        f"{spec.rates} has no new rate for {_short(code)}, so that of {dated} is used."
        for code, dated in sorted(rates.outdated.items())
        if code in priced["shown_currency"]
    ]
    faults += [
        f"Prices in {code} would fit the others if its rate were the other way up. Check "
        f"`currency.inverse`: 1 {code} is taken as {rates.worth[code]:.4g} {rates.currency}."
        for code in _inverted(offers, rates)
    ]
    return _result("missing_rates", faults, "", "Every price is in the common currency.")


def _why_not(code: str | None, spec: ComparisonSpec) -> str:
    if code is None:
        return "nothing says what currency they are in. Set `currency` in the source file."
    if not spec.rates:
        return f"they are in {_short(code)}. Add `currency: {{to: CODE, rates: SOURCE}}`."
    return (
        f"{spec.rates} has no rate for {_short(code)} on that day or the {MAX_RATE_AGE} before. "
        f"Load {spec.rates}, or set `base` if its rates are quoted against {_short(code)}."
    )


def _inverted(offers: pl.DataFrame, rates: Rates) -> list[str]:
    """The currencies whose prices are off by about the square of their rate."""
    if not rates.worth:
        return []
    price, code = pl.col("price").cast(pl.Float64), pl.col("shown_currency")
    at_home = price.filter(code == rates.currency).median().over("product")
    gaps = (
        offers.filter("counted")
        .select(
            code, gap=(price / pl.coalesce(pl.col("our_price").cast(pl.Float64), at_home)).log()
        )
        .drop_nulls()
        .group_by(code)
        .agg(pl.col("gap").median(), pl.len())
        .sort(code)
    )
    return [
        currency
        for currency, gap, count in gaps.iter_rows()
        if count >= _FEWEST_TO_TELL_A_RATE
        and abs(gap) > 0.15
        and abs(gap - 2 * math.log(rates.worth.get(currency, 1))) < abs(gap) / 3
    ]


def price_gaps(matched: Matched, spec: ComparisonSpec) -> CheckResult:
    apart = matched.matches.filter(reason=FAR_APART).sort("product", "source", "key")
    faults = [
        f"{counted(len(apart), 'pair')} would be sure, but one price is over "
        f"{spec.max_price_ratio:g} times the other. {_short(pair['product'])} costs "
        f"{cell_text(pair['our_price'])}, and {cell_text(pair['price'])} at {pair['source']}."
        for pair in apart.head(1).iter_rows(named=True)
    ]
    fix = "They count once you confirm them in the review file."
    return _result("price_gaps", faults, fix, "No sure pair's prices are far apart.")


def own_files(
    copy: Copy | None, answers: pl.DataFrame, matched: Matched, spec: ComparisonSpec
) -> CheckResult:
    faults = []
    if copy and copy.fault_count:
        count = counted(copy.fault_count, "fault")
        faults.append(f"{spec.catalogue} has {count}. {copy.first_fault}")
    if (
        spec.catalogue
        and matched.products["shown_price"].is_null().all()
        and any("our_price" in condition for condition in spec.watch.values())
    ):
        faults.append(f"{spec.catalogue} has no prices. Name their header under `columns`.")
    # Single answers lapse as shops drop their listings.
    used = set(matched.matches.filter(method="manual")["source"])
    for shop in sorted(set(answers.filter("is_match")["source"]).intersection(spec.sources) - used):
        faults.append(
            f"No answer for `{shop}` in {spec.confirmed} names a product and a key that exist."
        )
    for shop in sorted(set(answers["source"]).difference(spec.sources)):
        hint = suggestion(shop, spec.sources)
        faults.append(f"{spec.confirmed} names `{_short(shop)}`, which is no shop. {hint}")
    return _result("own_files", faults, "", "The catalogue and the answers were read in full.")


def _is_unusual(count: int, total: int) -> bool:
    return count > total / 2 or count > max(_USUAL_COUNT, _USUAL_SHARE * total)


def _short(value: object) -> str:
    return cell_text(value)[:80]


def _result(name: str, faults: list[str], fix: str, passed: str) -> CheckResult:
    return CheckResult(name, not faults, " ".join([*faults, fix]).strip() if faults else passed)
