"""Which of an offer's `priceSpecification`s give today's price for one item."""

import re

from pipeline_assets.extract.products.node import Node, term

_LIST_TYPES = frozenset({"listprice", "strikethroughprice", "msrp", "srp", "regularprice"})
_CHARGE_TYPES = frozenset({"deliverychargespecification", "paymentchargespecification"})
_PART_TYPES = frozenset({"installment", "downpayment", "activationfee", "cleaningfee"})
_PERIOD_CODES = ("MON", "WEE", "ANN")
_MONTH = re.compile(r"\d{4}-\d\d")
_SEVERAL = re.compile(r"[2-9]|1\d")


def price_specifications(offer: Node) -> list[Node]:
    """The best first: a price per kilogram or for members counts only where there is no other."""
    usable = [node for node in offer.children("priceSpecification") if not _is_part(node)]
    # Some shops give every price an end, and never move it.
    current = [node for node in usable if is_list_price(node) or not _is_out_of_date(node)]
    has_price = not all(map(is_list_price, current))
    return sorted(current if has_price else usable, key=_is_conditional)


def is_list_price(specification: Node) -> bool:
    return term(specification.string("priceType")).lower() in _LIST_TYPES


def may_not_apply(specification: Node) -> bool:
    """Whether it begins or ends so near the fetch that the month cannot tell."""
    months = {_month(specification, key) for key in ("validFrom", "validThrough")} - {""}
    return specification.month in months if specification.month else bool(months)


def _is_part(specification: Node) -> bool:
    """Whether it is a charge, an instalment or a bulk tier."""
    kind = term(specification.string("priceComponentType", "priceType")).lower()
    return bool(
        specification.types & _CHARGE_TYPES
        or kind in _PART_TYPES
        or _SEVERAL.match(specification.string("eligibleQuantity", inner=("minValue", "value")))
    )


def _is_conditional(specification: Node) -> bool:
    keys = ("referenceQuantity", "validForMemberTier", "eligibleCustomerType", "billingDuration")
    return (
        any(map(specification.values, keys))
        or specification.string("unitCode").upper() in _PERIOD_CODES
        or specification.item.get("valueAddedTaxIncluded") in (False, "false", "False")
    )


def _is_out_of_date(specification: Node) -> bool:
    now, end = specification.month, _month(specification, "validThrough")
    return bool(now) and ("" < end < now or _month(specification, "validFrom") > now)


def _month(specification: Node, key: str) -> str:
    month = _MONTH.match(specification.string(key))
    return month[0] if month else ""
