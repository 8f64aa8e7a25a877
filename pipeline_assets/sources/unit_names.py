"""The units that a `quantity` can have, and how sites and source files write them."""

from functools import cache
from typing import Annotated, NamedTuple

from pydantic import AfterValidator

from pipeline_assets.sources.base_model import SpecError, suggestion


class Unit(NamedTuple):
    dimension: str
    # CLDR's name for it, which leads to its spellings in other languages.
    cldr: str
    # Separated by commas; the usual symbol comes first. A word may also end in `s`.
    spellings: str


# By Pint's names. Its own parser is no use on scraped text, where `pcs` would be parsecs.
UNITS = {
    "microgram": Unit("mass", "mass-microgram", "µg, mcg, ug, microgram"),
    "milligram": Unit("mass", "mass-milligram", "mg, milligram"),
    "gram": Unit("mass", "mass-gram", "g, gr, grs, gm, gms, gram, gramme, гр"),
    "kilogram": Unit("mass", "mass-kilogram", "kg, kgs, kilo, kilogram, kilogramme"),
    "metric_ton": Unit("mass", "mass-tonne", "t, tonne, metric ton"),
    "ounce": Unit("mass", "mass-ounce", "oz, ozs, ounce"),
    "troy_ounce": Unit("mass", "mass-ounce-troy", "ozt, oz t, troy oz, troy ounce"),
    "pound": Unit("mass", "mass-pound", "lb, lbs, pound"),
    "milliliter": Unit("volume", "volume-milliliter", "ml, cc, ccm, cm3, millilitre, milliliter"),
    "centiliter": Unit("volume", "volume-centiliter", "cl, centilitre, centiliter"),
    "deciliter": Unit("volume", "volume-deciliter", "dl, decilitre, deciliter"),
    "liter": Unit("volume", "volume-liter", "l, ℓ, lt, lts, ltr, litre, liter"),
    "hectoliter": Unit("volume", "volume-hectoliter", "hl, hectolitre, hectoliter"),
    "meter ** 3": Unit("volume", "volume-cubic-meter", "m3, cbm, cubic metre, cubic meter"),
    "foot ** 3": Unit("volume", "volume-cubic-foot", "ft3, cu ft, cubic foot, cubic feet"),
    "fluid_ounce": Unit("volume", "", "fl oz, oz fl, fluid oz, fluid ounce"),
    "pint": Unit("volume", "", "pt, pint"),
    "quart": Unit("volume", "", "qt, quart"),
    "gallon": Unit("volume", "", "gal, gallon"),
    "millimeter": Unit("length", "length-millimeter", "mm, millimetre, millimeter"),
    "centimeter": Unit("length", "length-centimeter", "cm, centimetre, centimeter"),
    "meter": Unit("length", "length-meter", "m, mtr, metre, meter"),
    "kilometer": Unit("length", "length-kilometer", "km, kms, kilometre, kilometer"),
    "inch": Unit("length", "length-inch", "in, inch, inches, \", ″, ”, ''"),
    "foot": Unit("length", "length-foot", "ft, foot, feet, ', ′"),
    "yard": Unit("length", "length-yard", "yd, yds, yard"),
    "mile": Unit("length", "length-mile", "mi, mile"),
    "centimeter ** 2": Unit("area", "area-square-centimeter", "cm2, sq cm"),
    "meter ** 2": Unit("area", "area-square-meter", "m2, sq m, qm, square metre, square meter"),
    "kilometer ** 2": Unit("area", "area-square-kilometer", "km2, sq km"),
    "inch ** 2": Unit("area", "area-square-inch", "in2, sq in, square inch, square inches"),
    "foot ** 2": Unit("area", "area-square-foot", "ft2, sq ft, square foot, square feet"),
    "yard ** 2": Unit("area", "area-square-yard", "yd2, sq yd, square yard"),
    "hectare": Unit("area", "area-hectare", "ha, hectare"),
    "acre": Unit("area", "area-acre", "acre"),
    "millisecond": Unit("time", "duration-millisecond", "ms, millisecond"),
    "second": Unit("time", "duration-second", "s, sec, second"),
    "minute": Unit("time", "duration-minute", "min, m, minute"),
    "hour": Unit("time", "duration-hour", "h, hr, hrs, hour"),
    "day": Unit("time", "duration-day", "d, day"),
    "week": Unit("time", "duration-week", "wk, wks, week"),
    "month": Unit("time", "duration-month", "mo, mth, month"),
    "year": Unit("time", "duration-year", "yr, yrs, year"),
    "kilobyte": Unit("data size", "digital-kilobyte", "kB, kilobyte"),
    "megabyte": Unit("data size", "digital-megabyte", "MB, megabyte"),
    "gigabyte": Unit("data size", "digital-gigabyte", "GB, gigabyte"),
    "terabyte": Unit("data size", "digital-terabyte", "TB, terabyte"),
    "mebibyte": Unit("data size", "", "MiB"),
    "gibibyte": Unit("data size", "", "GiB"),
    "tebibyte": Unit("data size", "", "TiB"),
    "bit / second": Unit("data rate", "", "bit/s, bps"),
    "kilobit / second": Unit("data rate", "", "kbit/s, kbps"),
    "megabit / second": Unit("data rate", "", "Mbit/s, Mbps"),
    "gigabit / second": Unit("data rate", "", "Gbit/s, Gbps"),
    "milliwatt": Unit("power", "power-milliwatt", "mW, milliwatt"),
    "watt": Unit("power", "power-watt", "W, watt"),
    "kilowatt": Unit("power", "power-kilowatt", "kW, kilowatt"),
    "megawatt": Unit("power", "power-megawatt", "MW, megawatt"),
    "gigawatt": Unit("power", "power-gigawatt", "GW, gigawatt"),
    "milliwatt_hour": Unit("energy", "", "mWh"),
    "watt_hour": Unit("energy", "", "Wh"),
    "kilowatt_hour": Unit("energy", "energy-kilowatt-hour", "kWh"),
    "megawatt_hour": Unit("energy", "", "MWh"),
    "gigawatt_hour": Unit("energy", "", "GWh"),
    "kilojoule": Unit("energy", "energy-kilojoule", "kJ"),
    "kilocalorie": Unit("energy", "energy-kilocalorie", "kcal"),
    "milliampere_hour": Unit("charge", "", "mAh"),
    "ampere_hour": Unit("charge", "", "Ah"),
    "volt": Unit("voltage", "electric-volt", "V, volt"),
    "kilovolt": Unit("voltage", "", "kV"),
    "hertz": Unit("frequency", "frequency-hertz", "Hz"),
    "kilohertz": Unit("frequency", "frequency-kilohertz", "kHz"),
    "megahertz": Unit("frequency", "frequency-megahertz", "MHz"),
    "gigahertz": Unit("frequency", "frequency-gigahertz", "GHz"),
    "meter / second": Unit("speed", "speed-meter-per-second", "m/s"),
    "kilometer / hour": Unit("speed", "speed-kilometer-per-hour", "km/h, kph, kmh"),
    "mile / hour": Unit("speed", "speed-mile-per-hour", "mph"),
    "knot": Unit("speed", "", "knot"),
    "hectopascal": Unit("pressure", "pressure-hectopascal", "hPa, mbar"),
    "kilopascal": Unit("pressure", "pressure-kilopascal", "kPa"),
    "bar": Unit("pressure", "", "bar"),
    "psi": Unit("pressure", "", "psi"),
    "degree_Celsius": Unit("temperature", "", "°C, ºC, ℃, celsius"),
    "degree_Fahrenheit": Unit("temperature", "", "°F, ºF, ℉, fahrenheit"),
    "count": Unit(
        "count",
        "",
        "piece, pc, pcs, ct, count, pack, pk, unit, item, stück, stk, st, er pack, stuks, pièce, "
        "pz, pezzi, uds, unidades, szt, шт, 個, 个",
    ),
}
_POWERS = str.maketrans("²³", "23", " .")


def spelling_key(spelling: str) -> str:
    """The same for `fl. oz.` and `floz`, and for `m²` and `m2`."""
    return spelling.translate(_POWERS)


def spellings_of(unit: str) -> list[str]:
    written = UNITS[unit].spellings.split(", ")
    return written + [f"{word}s" for word in written if len(word) > 2 and word[-1].isalpha()]


def symbol(unit: str) -> str:
    return spellings_of(unit)[0]


@cache
def unit_named(name: str) -> str:
    """The unit that a source file means. Letter case counts only where it must, as in `mW`."""
    wanted = spelling_key(name)
    for fold in (str, str.casefold):
        for unit in UNITS:
            if fold(wanted) in (fold(spelling_key(spelling)) for spelling in spellings_of(unit)):
                return unit
    raise SpecError(f"`{name}` is not a unit. {suggestion(name, map(symbol, UNITS))}")


UnitName = Annotated[str, AfterValidator(lambda name: symbol(unit_named(name)))]
