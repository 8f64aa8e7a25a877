"""How shops write money, and the words and class names that say what an amount is.

Phrases are regular expressions in lower case. `roles` applies them.
"""

import re
from enum import StrEnum, auto
from itertools import groupby
from operator import itemgetter

from pipeline_assets.extract.prices.currency_signs import SIGNS


class Role(StrEnum):
    """What the page says about an amount."""

    PRICE = auto()
    CURRENT = auto()  # a sale price, or "our price"
    FORMER = auto()  # struck out, recommended or estimated
    PRESUMED = auto()  # former only because a lower price is right beside it
    REGULAR = auto()  # the former price if a lower one is beside it, else the one paid
    LISTED = auto()  # by a name that themes give to the former price, and also to the only one
    NET = auto()
    GROSS = auto()
    UNIT = auto()  # per kilogram or per piece
    RESTRICTED = auto()  # for members, with a code, in bulk, used, or an opening bid
    CONVERTED = auto()  # approximate, or in brackets
    RECURRING = auto()  # an instalment or a subscription
    EXTRA = auto()  # delivery, an add-on, a deposit or another item
    NO_PRICE = auto()  # a saving or a threshold
    QUALIFIED = auto()  # called some kind of price that is not listed here
    WORDED = auto()  # among words that are not listed here
    NEUTRAL = auto()  # among words that change nothing


ASIDES = frozenset({Role.EXTRA, Role.RECURRING, Role.NO_PRICE})

_CODES = (
    "AED ARS AUD BDT BGN BHD BRL BYN CAD CHF CLP CNY COP CZK DKK DZD EGP EUR GBP HKD HRK HUF IDR "
    "ILS INR ISK JOD JPY KES KRW KWD KZT LKR MAD MDL MXN MYR NGN NOK NZD OMR PEN PHP PKR PLN QAR "
    "RON RSD RUB SAR SEK SGD THB TND TRY TWD UAH USD VND ZAR"
)
# Of the spellings in Latin letters, only these are seldom anything else beside a number.
_LATIN = (
    "kr Kr zl ZŁ Kč KČ Kc Ft lei Lei LEI Rs Rp RM R TL kn Fr SFr KSh Ksh Dhs DH Tk S/ Gs "
    "Euro EURO euro euros Euros eur Eur usd pln RMB NIS FCFA"
)
_NAMES = [
    *f"{_CODES} {_LATIN} Руб Грн".split(),
    *(name for name, sign in SIGNS.items() if not name.isascii() and not sign.hundredths),
]
# By first letter, which spares the search most alternatives.
_NAME = "|".join(
    f"{re.escape(letter)}(?:{'|'.join(re.escape(name[1:]) for name in names)})"
    for letter, names in groupby(sorted(_NAMES, reverse=True), key=itemgetter(0))
)
_SYMBOL = (
    rf"(?:\b[A-Z]{{1,3}} ?)?\$|[¢-¥₠-₿฿৳﷼￥元円원]|(?<![^\W\d])(?=[^\s\d])(?:{_NAME})(?![^\W\d])\.?"
)
_NUMBER = r"\d(?:[\d.,'’]|\s(?=\d{3}(?!\d)))*(?:[-–]{1,2}(?!\s?[\d$€£]))?"

SYMBOL = re.compile(_SYMBOL)
NUMBER = re.compile(_NUMBER)
MONEY = re.compile(
    rf"(?:{_SYMBOL})\s?{_NUMBER}(?:\s?(?:{_CODES.replace(' ', '|')})\b)?|\d(?:\d|\s(?=\d{{3}}))*+:-"
    rf"|(?!\d+\s[$£]\d){_NUMBER}\s?(?:{_SYMBOL})(?:\d\d\b(?![.,]?\d|\s?%))?"
)
RANGE = re.compile(r"[-–—~]+|\.{2,}|…|to|and|bis|à|a|al|tot|till?|do|až|до|至|到", re.IGNORECASE)

_PRICE = (
    r"prices?|\w*preis|prix|precio|pre[cç]o|prezzo|\w*prijs|\w*pris|\w*hinta|hind|kaina|cen[aа]"
    r"|cijena|ára?|pre[țţt]|fiyat\w*|цена|ціна|стоимость|τιμή|harga|giá|ราคา|السعر|قیمت|מחיר"
    r"|価格|[價价]格?|가격|판매가"
)
_TAX = (
    r"(?:\d+ ?% )?(?:vat|tax(?:es)?|gst|mwst|ust|btw|moms|mva|iva|tva|dph|ddv|pdv|alv|kdv|áfa|pvm"
    r"|pvn|mehrwertsteuer|impuestos|vergi(?:ler)?|налога|ндс|пдв|ддс|φπα|מע.?מ)"
)
_NET = (
    rf"(?:ex|exc|excl|excluding|exkl|ekskl|zzgl|ohne|plus|before|hors|sin|sem|senza|bez|f[aă]r[aă]"
    rf"|exclusief|eks|utan|uten|uden|brez|be|без|χωρίς)[. ]+{_TAX}|\+ ?{_TAX}|alv\.? 0 ?%"
    rf"|{_TAX} (?:excl\w*|esclusa|no incluido|hariç|nélkül)|ht|htva|netto?|nettó|nettopreis"
    r"|税抜き?|税別|未稅|未税"
)
_GROSS = (
    rf"(?:inc|incl|including|inkl|with|con|com|s|z|cu|с|vč|včetně|med|sis|su|με)[. ]+{_TAX}"
    rf"|{_TAX} (?:incl\w*|dahil)|ttc|tvac|brutt[oó]|bruttopreis|税込み?|含稅|含税"
)
_DELIVERY = (
    r"shipping|delivery|postage|p&p|s&h|versand\w*|lieferung|livraison|frais de port|env[ií]o"
    r"|entrega|frete|portes|spedizione|consegna|verzend\w+|bezorg\w+|frakt|fragt|dostaw[ay]"
    r"|wysyłka|doprav[ay]|livrare|szállítás|kargo|toimitus|levering|leverans|poštovné"
    r"|μεταφορικά|доставк[аи]|משלוח|送料|運費|运费|배송비"
)
_FREE = r"free|gr[aá]tis|gratuit[aeo]?|kostenlose?r?|offerte|darmowa|zdarma|бесплатн\w+|無料|免费"
_MONTH = (
    r"mo|mth|month|monat|mois|m[eê]s|mese|maand|mnd|mån\w*|md|mies\w*|měs\w*|lun[aă]|kk|hó|ay"
    r"|мес\w*|міс\w*|μήνα|月"
)
_PER = r"(?:/|per |pro |je |par |por |le |la |al |a |za |за |pr\.? ) ?"
_MONTHLY = (
    r"monthly|monatlich|mtl|mensu[ae]l\w*|mensil\w+|měsíčně|mesačne|miesięcznie|lunar[eă]|havi"
    r"|aylık|kuumakse|в месяц|月々|月額"
)
_MEMBERS = (
    r"(?<!non-)(?<!non )members?|club\w*|loyalty|vip|students?|mitglied\w*|\w*kundenkarte|fidélité"
    r"|adhérents?|socios?|soci|leden\w*|klub\w*|\w*medlem\w*|jäsen\w*|會員|会员|会員"
)
_WHOLE = r"pack|box|case|set|pair|bag|bottle|carton|paket|karton|opak|op\b|bal|уп"
_RECOMMENDED = r"r\.?r\.?p|m?srp|m\.?r\.?p|uvp|pvpr|ppc|prp"
BUY = (
    r"add (?:\w+ )?to (?:\w+ )?(?:cart|bag|basket|trolley|order)|buy(?: it)?(?: now)?$|order now"
    r"|in den (?:warenkorb|einkaufswagen)|(?:jetzt|sofort)[- ]kaufen|ajouter au panier|acheter"
    r"|j'achète|(?:añadir|agregar) a(?:l| la| mi) \w+|comprar|adicionar (?:ao|à) \w+|acquista"
    r"|aggiungi al carrello|in (?:de |mijn |het )?winkel(?:wagen|mand)\w*|(?:dodaj )?do koszyka"
    r"|kup teraz|(?:\w+ )?do košík[ua]|koupit|kosárba|adaug[aă] [iî]n co[sșş]|l[äæe]gg? (?:till )?i"
    r" \w*(?:korg|kurv)\w*|köp$|kjøp$|lisää ostoskoriin|sepete ekle|(?:добавить )?в корзину"
    r"|купи(?:ть|ти)?\b|(?:додати )?(?:в|до) кошика?|προσθήκη στο καλάθι|הוס\w+ לסל|thêm vào giỏ"
    r"|カートに(?:入れる|追加)|加入(?:購物車|购物车)|(?:立即|馬上)(?:購買|购买)|장바구니|구매하기"
)

# Where two phrases begin at one word, the role that is listed first takes it.
BEFORE = {
    Role.NO_PRICE: (
        r"save|savings?|discount(?! price)|cashback|rebate|sparen|sparst|spare?|ersparnis|rabatt?"
        r"|[ée]conomi\w+|remise|réduction|ahorr\w+|descuento|desconto|poup[ae]\w*|risparmi\w*"
        r"|sconto|bespaart?|korting|oszczędz\w+|zaoszczędź|taniej|ušetří\w+|sleva|zľava|säästä\w*"
        r"|megtakarítás|reducere|скидка|экономия|выгода|знижка|економія|節省|节省|割引"
        r"|orders?(?: over| above)?|spend|(?:payments|instal?lments) of|up to|under|less than"
        rf"|(?:{_FREE}|versandkostenfrei)(?: \w+){{0,3}} "
        r"(?:over|above|from|ab|dès|vanaf|od|от|desde|(?:à|a) partir de|acima de)"
        r"|^[x×](?: sem juros| sin interés)?|cuotas|parcelas|bis zu|jusqu'à|hasta"
    ),
    Role.FORMER: (
        rf"was|were|{_RECOMMENDED}|originally|previously|compare(?: at| to)?|list|retail|worth"
        r"|(?:est\w*\.?|comp\w*\.?|total) value|^value|valued|estimate"
        r"|(?:original|old|previous|market|recommended|suggested|typical|lowest) price|statt|vorher"
        r"|bisher|ehem\w*|alter preis|listenpreis|\w*preisempf\w*|niedrigster|au lieu de|avant"
        r"|ancien prix|prix (?:initial|conseillé|barré|d'origine|de référence)|antes"
        r"|pre[cç]i?o (?:anterior|original|recomendado|de lista)|anziché|invece di|listino"
        r"|prezzo (?:consigliato|precedente)|adviesprijs|førpris|før|tidigare|původn[íě]|pôvodná"
        r"|cena (?:katalogowa|poprzednia)|najniższa|pre[țt] vechi|eredeti ár|старая цена|было"
        r"|стара (?:ціна|цена)|原[價价]|定[価價价]|市[場场]?[價价]|参考価格|希望小売価格|정가"
        r"|prix public|valeur|(?:im )?wert(?: von)?|^prima|ennen|(?:veil|vejl|rek)\w*\.? pris"
        r"|sena kaina|piyasa fiyatı|eski fiyat|liste fiyatı|αρχική τιμή|giá (?:gốc|niêm yết)"
        r"|소비자가|giá thị trường|بدلاً? من"
        r"|harga (?:asli|awal)|le plus bas|más bajo|più basso|laagste prijs|laveste|lägsta|nejnižší"
        r"|najnižšia|alin hinta|before discount|před slevou|pred zľavou|przed obniżką|до скидки"
        r"|без скидки|30 (?:days|tagen?|jours|dn[ií]|d[ií]as|giorni|dag\w+|zile)(?: \w+){0,2}"
    ),
    Role.REGULAR: (
        r"reg|regular|normally|(?:normal|standard|usual|full) price|(?:normaler|regulärer) preis"
        r"|normalpr(?:eis|is)|normale prijs|ord\w*\.? pris|prix (?:habituel|normal|régulier)"
        r"|pre[cç]i?o (?:habitual|normal|regular)|běžná cena|bežná cena|cena regularna|^de|^van"
        r"|normaalihinta|tavahind|通常価格"
    ),
    Role.CURRENT: (
        r"now|today|sale|(?:special|current|offer|our|your|deal|final|discount(?:ed)?|new) price"
        r"|you pay|(?:current|winning) bid|jetzt|heute|(?:aktions|angebots|sonder|verkaufs)preis"
        r"|unser preis|maintenant|prix (?:soldé|promo\w*|réduit)|ahora|oferta|agora"
        r"|^(?:por|voor|nu|nyt|ora)|(?:after|with|con|com) (?:discount|descuento|desconto)"
        r"|prezzo scontato|teraz|nyní|(?:vår|vores) pris|nuestro precio|notre prix|onze prijs"
        r"|indirimli fiyat|soodushind|cena promocyjna|сейчас|deal(?: of the day)?|販売価格|本店价"
        r"|促[銷销][價价]|特[價价価]|售[價价]|優惠價|할인가"
    ),
    Role.NET: _NET,
    Role.GROSS: _GROSS,
    Role.RESTRICTED: (
        rf"{_MEMBERS}|prime(?= )|in(?: the|-)? ?app|trade|wholesale|subscri\w+|auto-?ship"
        r"|оптов\w+|hurtow\w+|mayorista|atacado|händlerpreis|havale|баллах"
        r"|coupon|voucher|(?:with|using|mit|avec le) (?:\w+ )?(?:code|card)|gutschein"
        r"|cup[oó][nm]|z kodem|s kódem|по карте|с картой|промокод\w*"
        r"|used|refurbished|pre-?owned|open[- ]box|gebraucht|d'occasion|usado|usato"
        r"|buy (?:[2-9]|\d\d+)|(?:[2-9]|\d\d+) ?(?:\+|or more|for)"
        r"|(?:ab|dès|vanaf|od|от) (?:[2-9]|\d\d+) \w+"
        r"|(?:starting|opening) (?:price|bid)|startpreis|mise à prix"
    ),
    Role.UNIT: (
        r"unit price|grundpreis|stückpreis|prix (?:unitaire|au \w+)"
        rf"|(?:{_PRICE}) (?:per|pro|por) \w+|cena za \w+|jmf\w*|kilopris|literpris"
        r"|per (?:piece|unit|item|stuk|kg)|(?:kg|l|ml|g) =|soit"
    ),
    Role.CONVERTED: r"approx\w*|circa|ca|environ|aprox\w*|ungefähr|≈",
    Role.RECURRING: (
        rf"financ\w+|finanz\w+|instal?l?ments?|lease|klarna|afterpay|affirm|{_MONTHLY}|raten?"
        r"|ratenzahlung|rat[ay]|splátk\w+|taksit\w*|рассрочк\w+|кредит|emi|δόσεις|\d+ ?[x×](?: de)?"
    ),
    Role.NEUTRAL: (
        rf"{BUY}|(?:{_FREE}) (?:{_DELIVERY})|(?:{_DELIVERY}) (?:{_FREE}|included)|in stock|each|new"
        r"|buy|of|de|di|von|for|für|at|is|you|sie|du|vous|an?|the|this|item|product|only|just|nur"
        r"|seulement|s[oó]lo|apenas|tylko|jen|всего|sem juros|sin interés|neu|neuf|us|ab|from"
        r"|starting|as low as|dès|[àa] partir|desde|da|vanaf|från|fra|od|от|від|de la|total|cost"
        r"|payments?|one-time|purchase|1 ?\+|pay|cash|online|non-members?|or|ou|oder"
    ),
    Role.EXTRA: (
        rf"{_DELIVERY}|(?:(?<!\d)\+|plus|zzgl\.?|dont|add)(?= ?$)|add-?on|extra|deposit|pfand|fee"
        r"|surcharge|warranty|protection|insurance|garant[ií][ea]\w*|garanzia|záruka|gwarancja"
        r"|гаранти\w+|gift ?wrap\w*|geschenkverpackung|emballage cadeau|installation|assembly"
        r"|montage|éco-?part\w*|subtotal|(?<!to )(?:basket|cart|bag)(?=\W*$)|points|rewards?"
        r"|ポイント|적립금"
    ),
    Role.PRICE: _PRICE,
}
AFTER = {
    Role.NO_PRICE: (
        r"off|(?:discount|savings?|cashback|rabatt|sparen)(?! price| of)|saved|gespart|günstiger"
        r"|de (?:descuento|desconto|réduction|remise)|d'économie|di sconto|korting|taniej|or more"
        r"|gift card|voucher|coupon|gutschein|(?:\+ )?orders|d'achat|(?:ve )?üzeri|以上|引き"
    ),
    Role.FORMER: rf"(?:{_RECOMMENDED}|value|was|original)(?=\W*$)",
    Role.REGULAR: r"reg(?:ular)?(?=\W*$)",
    Role.NET: _NET,
    Role.GROSS: _GROSS,
    Role.RECURRING: (
        rf"{_PER}(?:{_MONTH}|wk|week)|p/?m|{_MONTHLY}|im monat|for \d+ months|[x×] ?\d+"
    ),
    Role.UNIT: (
        rf"{_PER}(?:\d+[.,]?\d* ?)?(?:kg|kilo\w*|g|l|lit(?:re|er|ro)|ml|oz|fl\.? oz|ounce|lb|m[2²]?"
        r"|count|ct|piece|pcs?|item|unit\w*|unidad\w*|ea|each|st|stk|stück|stuk|pièce|pz|szt|ks|шт"
        rf"|кг|л|100)|(?:/ ?|per |pro )(?!{_WHOLE})[^\W\d]+|each|apiece|l'unité"
    ),
    Role.RESTRICTED: (
        rf"(?:(?:for|für|pour|para|per|voor|{_PRICE}) (?:\w+ )?)?(?:{_MEMBERS})"
        rf"(?: (?:{_PRICE}))?(?=\W*$)|when you (?:buy|subscribe|join)"
        rf"|(?:with|after|mit|avec|con|com|met|med|z|s|с|по) (?!{_FREE}|{_DELIVERY}|discount)\w+"
    ),
    Role.EXTRA: (
        rf"(?:(?:for|de|di|flat|rate|standard|express|next.day) )*(?:{_DELIVERY}|deposit|pfand)"
        r"(?: (?:fee|charge|cost)s?)?(?=\W*$)|d'éco-?part\w*|due at"
    ),
    Role.NEUTRAL: (
        rf"(?:\+|plus|zzgl\.?|&)? ?(?:(?:{_FREE}) )?(?:{_DELIVERY})|only|c/u|起|[àa] vista"
    ),
}

# Matched against the words of class names, ids and JSON keys: `priceOld` is "price old".
NAMES = {
    Role.PRICE: r"price|preis|prix|precio|prezzo|preco|prijs|pris\b|\bcena|fiyat|\bpret\b|amount"
    r"|\bmoney\b|\bprc\b",
    Role.CURRENT: r"sale|special|final|current|\bnow\b|\bnew\b|\bdeal|promo|discounted|reduced"
    r"|offer|\bour|actual|selling|\bpay\b",
    Role.FORMER: r"\b(?:old|was|rrp|m?srp|mrp|uvp|before|previous|prev|barre|del|struck|slashed)"
    r"(?:price)?\b|price(?:old|was)|strike|line ?through|crossed|compare(?! (?:wish|avail))|tachado"
    r"|antigo|anterior|streich|(?:market|lowest|last) ?price|omnibus|price history",
    Role.LISTED: r"(?:list|original|orig|retail) ?price|price (?:original|standard|list)\b",
    Role.REGULAR: r"regular|\breg\b|(?:normal|standard|base|full) price",
    Role.NET: r"\b(?:ex|exc|excl|excluding|without) ?(?:vat|tax)|\bnetto\b|\bnet price|price net\b",
    Role.GROSS: r"\b(?:inc|incl|including) ?(?:vat|tax)|\bbrutto\b|\bgross\b|\bttc\b",
    Role.UNIT: r"per ?unit|unit ?price|price (?:unit|per)\b|grundpreis",
    Role.RESTRICTED: r"\bmember|\bclub|loyalty|subscri|\btier|\bbulk|wholesale|coupon|\btrade\b"
    r"|(?:minimal|cheapest) price",
    Role.RECURRING: r"install?ment|parcel|cuota|financ|monthly|klarna|afterpay|affirm",
    Role.EXTRA: r"shipping|delivery|versand|\bfrete|warranty|\bpoints|\badd ?ons?\b|accessor"
    r"|insurance|gift ?wrap|banner|\busps?\b",
    Role.NO_PRICE: r"saving|\b(?:you)?saved?\b|discount amount|economi",
}
# `has-old-price` says what a box holds, not what it is.
STATE_NAME = r"(?<![a-z])(?:has|with|no|not|free|show|hide|and)[-_]\S+|was-now"

SALE_PRICE = re.compile(r"\W*(?:(?:on )?sale|special|clearance)(?: price)?\W*", re.IGNORECASE)
FREE = re.compile(rf"\W*(?:{_FREE})\W*", re.IGNORECASE)


def shown_symbol(text: str) -> str | None:
    symbol = SYMBOL.search(text)
    return symbol[0] if symbol else None
