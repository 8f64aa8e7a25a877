"""Words and units that mean the same in any shop's titles."""


def _by_spelling(groups: str) -> dict[str, str]:
    """From each word of a comma-separated group to the group's first."""
    return {word: words[0] for words in map(str.split, groups.split(",")) for word in words}


# Accents are gone by the time that these are looked up.
COLOURS = _by_spelling(
    "black blk schwarz noir noire negro negra nero nera zwart preto czarny svart, "
    "white wht whi weiss blanc blanche blanco blanca bianco bianca wit branco bialy, "
    "red rot rouge rojo roja rosso rood vermelho, blue blu blau bleu bleue azul blauw, "
    "green grn grun gruen vert verte verde groen, yellow yel gelb jaune amarillo giallo geel, "
    "grey gray grau gris grigio grijs cinza, silver slv silber argent plata argento zilver, "
    "gold golden dorado goud, pink pnk rosa roze, purple violet lila violett morado viola paars, "
    "brown braun marron marrone bruin, orange naranja arancione oranje, beige, navy, cyan, "
    "magenta, turquoise turkis, khaki, olive, ivory, bronze, graphite, anthracite anthrazit, "
    "burgundy, teal, stainless inox edelstahl, charcoal, maroon, lavender"
)
SYNONYMS = _by_spelling(
    "2 ii two, 3 iii three, 4 iv four, 5 five, 6 vi six, 7 vii, 8 viii, pro professional, "
    "standard std, edition ed edt, upgrade upg upgr upgrd, deluxe dlx, mac macintosh, win windows, "
    "photo picture foto, tv television, men mens man herren homme hombre, "
    "women womens woman ladies damen femme mujer, "
    "kids kid children childrens kinder, academic education educational edu, "
    "refurbished refurb renewed reconditioned remanufactured generaluberholt reconditionne "
    "reacondicionado, defective faulty defekt, matt matte, gloss glossy, incl inkl including, "
    "compatible kompatibel, lens lenses"
)
PHRASES = {
    **dict.fromkeys(("free shipping", "free delivery", "versandkostenfrei"), ""),
    **dict.fromkeys(("open box", "b-ware", "pre-owned", "second hand", "b-stock"), "used"),
    **dict.fromkeys(("ex-display", "ex display", "ex-demo", "damaged box", "like new"), "used"),
    **dict.fromkeys(("not working", "for parts", "spares or repair"), "defective"),
    **dict.fromkeys(("twin pack", "twinpack", "double pack", "duo pack", "doppelpack"), "2 pack"),
    "eau de toilette": "edt",
    "eau de parfum": "edp",
}
CLOTHING_SIZES = _by_spelling(
    "xxs 2xs, xs, s small, m medium, l large, xl xlarge, xxl 2xl, xxxl 3xl, xxxxl 4xl"
)
# They say nothing of which product it is.
FILLERS = frozenset(
    "the and with for of by in on to from new brand genuine original official sale offer buy "
    "online inc ltd llc gmbh corp co size colour color model der die das und mit fur von neu "
    "de du des le la les et avec pour el los con para di il per en met voor van het".split()
)
# A title that has one of these is another product than the same title without it.
EDITIONS = frozenset(
    "pro plus max mini ultra lite slim air se ti super deluxe premium zero".split()
)
# These even beside the same GTIN, and the next beside the same model number.
CONDITIONS = frozenset(("refurbished", "used", "gebraucht", "defective"))
KINDS = CONDITIONS | {"upgrade", "academic", "refill", "bundle", "multipack", "rental"}
WEARERS = frozenset(("men", "women", "kids"))
# Two titles that name different ones of a group are of two products.
ALTERNATIVES = (
    WEARERS,
    *map(frozenset, map(str.split, ("left right", "front rear", "matt gloss satin"))),
)
# Beside a model number in a title, these say that more or less comes with it.
CONTENTS = frozenset("plus incl bare solo cellular".split())
ACCESSORIES = frozenset(
    "case cover sleeve protector strap charger battery adapter mount stand dock filter bag "
    "replacement spare compatible pad head cushion skin holder lid hulle "
    "coque funda akku ersatz replace alternative warranty lens".split()
)
# What follows is what the product fits.
FITS = frozenset("for fits compatible fur pour para voor kompatibel".split())
# What follows comes with the product.
JOINTS = frozenset("and with und mit et avec con".split())

# Each unit's dimension, and its size in that dimension's first unit.
_UNITS: dict[str, dict[str, float]] = {
    "kg": {
        "kg kgs kilo kilos kilogram kilograms": 1,
        "g gr grs gm gms gram grams gramm gramos": 1e-3,
        "lb lbs pound pounds": 0.45359,
        "oz ounce ounces": 0.02835,
    },
    "mg": {"mg": 1, "mcg": 1e-3},
    "l": {
        "l lt lts ltr litre litres liter liters litro litros": 1,
        "dl": 0.1,
        "cl": 0.01,
        "ml cc": 1e-3,
        "floz": 0.029574,
        "gal gallon gallons": 3.7854,
        "qt quart": 0.94635,
    },
    "m": {
        "m meter meters metre metres": 1,
        "cm": 0.01,
        "mm": 1e-3,
        "in inch inches zoll pouces": 0.0254,
        "ft foot feet": 0.3048,
    },
    "cuft": {"cuft": 1},
    "gb": {"gb go": 1, "tb": 1000, "mb": 1e-3},
    "w": {"w watt watts": 1, "kw": 1000},
    "v": {"v volt volts": 1},
    "ah": {"ah": 1, "mah": 1e-3},
    "hz": {"hz": 1, "khz": 1e3, "mhz": 1e6, "ghz": 1e9},
    "mp": {"mp megapixel megapixels": 1},
    "%": {"%": 1},
}
UNITS = {
    spelling: (dimension, size)
    for dimension, units in _UNITS.items()
    for spellings, size in units.items()
    for spelling in spellings.split()
}
# A size in one of these may have been rounded on its way from another unit.
ROUNDED_UNITS = frozenset(
    "lb lbs pound pounds oz ounce ounces floz gal gallon gallons qt quart in inch inches zoll "
    "pouces ft foot feet cuft tb".split()
)
PACK_WORDS = (
    "pack packs pk pck count ct pcs pc piece pieces stuck stk st er erpack stuks unidades "
    "uni un units pezzi rolls tablets capsules pods bags cans bottles pairs"
).split()
CONTAINERS = ("tablets", "capsules", "cans", "bottles")
