"""Matches each shop's listings with the products, and picks each product's offer in each shop."""

from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl

from pipeline_assets.compare.frames import PRICE, PRODUCTS
from pipeline_assets.compare.matching.decisions import COUNTED, decide
from pipeline_assets.compare.matching.scores import Scorer, with_ids
from pipeline_assets.compare.review import respelled

_NO_PRODUCTS = pl.DataFrame(schema={**PRODUCTS, "price": PRICE})


@dataclass(frozen=True)
class Matched:
    # Their `price` is ours, so it is null without a catalogue.
    products: pl.DataFrame
    # With all the columns of each pair's listing.
    matches: pl.DataFrame


def match_shops(
    catalogue: pl.DataFrame | None,
    shops: Mapping[str, pl.DataFrame],
    answers: pl.DataFrame,
    max_price_ratio: float,
    scorer: Scorer,
) -> Matched:
    """Without a catalogue, a listing that matches none of an earlier shop is a product itself."""
    products = with_ids(_NO_PRODUCTS if catalogue is None else catalogue)
    found: list[pl.DataFrame] = []
    for shop, listings in shops.items():
        listings = with_ids(listings)
        scores = scorer.score(shop, products, listings)
        given = answers.filter(source=shop)
        if catalogue is None and found:
            given = _with_merged_products(given, pl.concat(found))
        given = respelled(respelled(given, "product", products["product"]), "key", listings["key"])
        pairs = decide(products, listings, scores.pairs, given, max_price_ratio)
        if catalogue is None:
            matched = pairs.filter(pl.col("status").is_in(COUNTED))
            new = listings.join(matched, on="key", how="anti")
            new = new.with_columns(product=f"{shop}:" + pl.col("key"))
            products = pl.concat([products, new.select(products.columns)])
            itself = {"method": pl.lit("self"), "score": 1.0, "status": pl.lit("sure")}
            pairs = pl.concat([pairs, new.select("product", "key", **itself)], how="diagonal")
        sized = listings.join(scores.theirs, on="id", suffix="_in_title")
        found.append(
            pairs.join(_with_unit_price(sized), on="key").with_columns(source=pl.lit(shop))
        )
    ours = products.select("product", our_title="title", our_price="price")
    if catalogue is None:
        products = products.with_columns(price=pl.lit(None, PRICE), url=pl.lit(None, pl.String))
    return Matched(products, pl.concat(found).join(ours, on="product"))


def _with_merged_products(answers: pl.DataFrame, matches: pl.DataFrame) -> pl.DataFrame:
    """An answer may name a listing as its product that has since been matched with another."""
    merged = matches.filter(pl.col("status").is_in(COUNTED)).select(
        merged="product", product=pl.concat_str("source", "key", separator=":")
    )
    answers = answers.join(merged.unique("product"), on="product", how="left")
    return answers.with_columns(product=pl.coalesce("merged", "product")).drop("merged")


def _with_unit_price(listings: pl.DataFrame) -> pl.DataFrame:
    has_field = pl.col("unit").is_not_null()
    amount = pl.when(has_field).then("amount").otherwise("amount_in_title")
    unit_price = (pl.col("price").cast(pl.Float64) / amount).round(4).cast(PRICE, strict=False)
    return listings.select(
        *("key", "title", "url", "price", "shown_price", "shown_currency"),
        *("in_stock", "age_days", "stale"),
        unit_price=unit_price,
        unit=pl.coalesce("unit", "unit_in_title"),
    )


def best_offers(matches: pl.DataFrame) -> pl.DataFrame:
    """Where a shop lists a product twice, the cheapest listing that can be bought."""
    counted = pl.col("in_stock") & ~pl.col("stale") & (pl.col("price") > 0).fill_null(False)
    return (
        matches.filter(pl.col("status").is_in(COUNTED))
        .with_columns(counted=counted)
        .sort(~pl.col("counted"), "age_days", "price", "key", nulls_last=True)
        .unique(["product", "source"], keep="first")
    )
