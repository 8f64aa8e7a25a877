"""How shops write currencies. CLDR has the formal symbols, but few of these spellings.

A spelling in lower case matches in any case. A single letter, or a spelling with a capital,
matches only as written, which keeps forints (`Ft`) apart from feet.
A closing full stop is always optional.
"""

from typing import NamedTuple


class Sign(NamedTuple):
    """A written currency: the ISO 4217 codes that it can mean, the commonest first."""

    codes: tuple[str, ...]
    # Whether the first code is the default, where no setting or locale picks another.
    has_default: bool = True
    # Cents or pence.
    hundredths: bool = False


_ONE_CURRENCY = {
    "AED": "د.إ",
    "AFN": "؋",
    "ALL": "lek lekë leke",
    "AMD": "֏ դր драм",
    "AOA": "Kz",
    "ARS": "ar$",
    "AUD": "a$ au$",
    "AZN": "₼",
    "BAM": "KM КМ",
    "BDT": "৳ tk taka",
    "BGN": "лв лева",
    "BHD": "BD د.ب",
    "BRL": "r$ reais",
    "BZD": "bz$",
    "CAD": "ca$ can$ cdn$ $ca",
    "CHF": "sfr franken",
    "CLP": "cl$",
    "CNY": "rmb cn¥ yuan 人民币",
    "COP": "col$",
    "CRC": "₡",
    "CZK": "kč kc",
    "DKK": "dkr",
    "DOP": "rd$",
    "DZD": "دج د.ج",
    "EGP": "e£ LE L.E ج.م",
    "ETB": "birr ብር",
    "EUR": "€ euro euros евро євро ευρώ 欧元 ユーロ",
    "GBP": "stg",
    "GEL": "₾ ლ lari ლარი",
    "GHS": "₵ gh₵ gh¢",
    "GTQ": "Q",
    "HKD": "hk$ 港元 港幣",
    "HRK": "kn",
    "HUF": "Ft forint",
    "IDR": "rp rupiah",
    "ILS": '₪ nis ש״ח ש"ח',
    "INR": "₹ र",
    "IQD": "د.ع ع.د",
    "JMD": "j$",
    "JOD": "JD د.أ د.ا",
    "JPY": "円 yen jp¥ 日元",
    "KES": "ksh kshs",
    "KHR": "៛",
    "KRW": "₩ 원",
    "KWD": "KD د.ك",
    "KZT": "₸ тг тенге",
    "LAK": "₭",
    "LBP": "ل.ل",
    "LKR": "රු",
    "LYD": "LD ل.د د.ل",
    "MAD": "د.م",
    "MKD": "ден",
    "MNT": "₮",
    "MOP": "mop$",
    "MXN": "mx$ mex$",
    "MYR": "RM",
    "NAD": "n$",
    "NGN": "₦ naira",
    "NOK": "nkr",
    "NZD": "nz$",
    "OMR": "ر.ع",
    "PAB": "B/",
    "PEN": "S/ soles",
    "PHP": "₱",
    "PLN": "zł zl złotych",
    "PYG": "₲ Gs",
    "QAR": "QR ر.ق",
    "RSD": "din dinara дин",
    "RUB": "₽",
    "SAR": "SR ر.س \u20c1",
    "SEK": "skr",
    "SGD": "s$ sg$",
    "THB": "฿ บาท baht",
    "TND": "DT د.ت",
    "TRY": "₺ tl",
    "TTD": "tt$",
    "TWD": "nt$ NT ntd",
    "TZS": "tsh",
    "UAH": "₴ грн гривень гривен hrn",
    "UGX": "ush",
    "USD": "us$ u$s u$ $us 美元",
    "UYU": "$u",
    "UZS": "so'm сум сўм",
    "VND": "₫ đ Đ vnđ đồng",
    "ZAR": "R",
}
_USUALLY_THE_FIRST = {
    "£ ₤": "GBP EGP GIP FKP SHP SSP SYP LBP",
    "руб рублей рубля рубль р Р": "RUB BYN",
    "lei leu": "RON MDL",
    "c$": "CAD NIO",
}
_SHARED = {
    "$ dollar dollars": "USD CAD AUD NZD MXN SGD HKD TWD ARS CLP COP UYU BRL DOP CUP BBD BMD BND "
    "BSD BZD CVE FJD GYD JMD KYD LRD MOP NAD NIO SBD SRD TOP TTD WST XCD",
    "peso pesos": "MXN ARS CLP COP UYU DOP CUP PHP",
    "kr kronor kroner": "SEK NOK DKK ISK",
    "¥": "JPY CNY",
    "元 圆 圓": "CNY TWD HKD MOP",
    "rs ₨ rupee rupees रु रू ரூ": "INR PKR LKR NPR MUR SCR",
    "Fr ₣ franc francs": "CHF XOF XAF XPF BIF CDF DJF GNF KMF RWF",
    "cfa fcfa": "XOF XAF",
    "Br": "BYN ETB",
    "Bs": "BOB VES",
    "dh dhs dirham dirhams درهم": "AED MAD",
    "ريال ریال ﷼": "SAR IRR QAR OMR YER",
    "دينار dinar dinars": "KWD BHD JOD IQD DZD LYD TND RSD",
    "جنيه": "EGP SDG",
    # The toman is ten rials and has no ISO code, so no code would be true of the amount.
    "تومان toman": "",
}
_DOLLARS = tuple(_SHARED["$ dollar dollars"].split())
_HUNDREDTHS = {
    "¢ c cent cents": Sign((*_DOLLARS, "EUR", "ZAR"), has_default=False, hundredths=True),
    "p pence GBp GBX": Sign(("GBP",), hundredths=True),
    "коп копеек": Sign(("RUB", "BYN", "UAH"), has_default=False, hundredths=True),
}

SIGNS = {
    spelling: sign
    for spellings, sign in [
        *((spellings, Sign((code,))) for code, spellings in _ONE_CURRENCY.items()),
        *((key, Sign(tuple(codes.split()))) for key, codes in _USUALLY_THE_FIRST.items()),
        *((key, Sign(tuple(codes.split()), has_default=False)) for key, codes in _SHARED.items()),
        *_HUNDREDTHS.items(),
    ]
    for spelling in spellings.split()
}

# ISO codes that are also words or units, and so count only in capitals.
WORDLIKE_CODES = frozenset(
    "ALL AMD BAM BOB COP CUP DEM DOP ESA ESP GEL KGS LAK MAD MOP PEN SOS TOP TRY YER".split()
)

# A thousandth of these buys nothing, so three digits after a separator are never decimals.
# Currencies that CLDR writes without decimals are treated alike.
SMALL_UNITS = frozenset(
    "AMD ARS BDT COP CRC CZK DZD HUF IDR INR KES KZT LKR MKD MNT NGN NPR PHP PKR RSD RUB THB TWD "
    "TZS UAH UZS ZAR".split()
)
