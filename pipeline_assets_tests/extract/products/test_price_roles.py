"""The price that anyone pays now, among the other amounts that shops show before it.

In the pages here, `[$5]` stands for `<span class="price">$5</span>`.
"""

import re
from decimal import Decimal

import pytest

from .pages import offer, product, read, script, value

HEADING = "<h1>Blue Kettle</h1>"
BUTTON = "<button>Add to cart</button>"
PROSE = (
    "<p>A sturdy kettle that boils quickly and pours well, made for years of daily use.</p>" * 20
)


def price_on(body: str, stated: object = None, css: str = "") -> object:
    body = re.sub(r"\[(.*?)\]", r'<span class="price">\1</span>', body)
    markup = script(product(offers=offer(stated))) if stated else ""
    head = f"<title>Blue Kettle | Shop</title><style>{css}</style>{markup}"
    return value(read(f"<main>{body}</main>", head), "price")


def price_in(*blocks: str, stated: object = None, css: str = "") -> object:
    box = "".join(f"<div>{block}</div>" for block in blocks)
    return price_on(HEADING + box + BUTTON, stated, css)


OTHER_AMOUNTS = {
    "instalment": """
        Finance from [$20.20] a month; As low as [$20.20]/mo with Affirm; or 4 x [$57.25] with Zip;
        Pay in 4 interest-free payments of [$57.25]; [$26.21] per month for 24 months;
        Ab [20,20 €] mtl.; oder 12 Raten à [52,42 €]; ou 3x [76,33 €] sans frais;
        em até 10x de [R$ 62,90] sem juros; 12 cuotas sin interés de [$ 52,42]; Rata od [20,20 zł];
        Na splátky od [20 Kč] měsíčně; Delbetala från [52 kr]/mån; от [52 ₽] в месяц;
        月々[52円]から; Vanaf [€ 20,20] per maand; EMI starts at [₹52];
        <h4>Monthly payment</h4><p>[$20.20]</p>""",
    "add-on": """
        <label><input type="checkbox"> 2-year cover [$49.00]</label>; Gift box (+[$4.00]);
        Add a protection plan for [$49.00]; Add a matching toaster for [$49.00]; Engraving: [$9.00];
        Geschenkverpackung [4,00 €]; Garantía extendida [49,00 €]; Prodloužená záruka [49 Kč];
        <p class="addon">Descaler [$9.00]</p>""",
    "delivery or reward": """
        Delivery from [$4.95]; [$4.95] flat rate shipping; Gratis verzending vanaf [€ 20,-];
        Toimitus alk. [4,90 €]; [150 TL] üzeri kargo bedava; Trade in and get up to [$200];
        Earn [$6.29] in rewards; [$5] welcome bonus for new customers; Oszczędzasz [20 zł]""",
    "not for everyone": """
        Club price with code CLUB20 [$199]; Members pay [$199]; [£199] Clubcard Price;
        [£199] with Nectar; Mit Kundenkarte [199 €]; Prix carte fidélité [199 €]; [199 ₽] с картой;
        Ledenprijs [€ 199]; Prezzo soci [199 €]; Subscribe and save: [$199] with subscription;
        Student price [$199]; [$199] after mail-in rebate; Refurbished from [$199];
        ab 10 Stück [199 €]; Оптовая цена: [199 ₽]; Havale Fiyatı: [199 TL]""",
    "former": """
        Est Value: [$279.99]; Compare at [$279.99]; Vorher [279,99 €]; Valeur [279,99 €];
        Im Wert von [279,99 €]; Unverb. Preisempf.: [279,99 €]; Ennen [279,99 €];
        Veil. pris [279 kr]; Piyasa fiyatı [279,99 TL]; Αρχική τιμή [279,99 €]; [$279.99] Reg;
        Najniższa cena z 30 dni przed obniżką: [199 zł]; Laveste pris siste 30 dager [199 kr]""",
    "another size": """
        <a href="/p/small">1 litre [$119]</a>; Also in <a href="/p/small">1 litre</a> for [$119];
        <button>1 l [$119]</button><button>3 l [$329]</button>;
        <select><option>1 litre - $119</option></select>""",
    "per unit": """
        [$0.50] per piece; [$0.50] each; [0,50 €] / Stück; 1 l = [6,00 €]; [24,00 €] al kg;
        Prix au kilo : [24,00 €]; [$0.50]/tablet; [$0.50] per sq ft; Per stuk [€ 0,50]""",
    "before tax": """
        [£190.83] ex VAT; [£190.83] <small>(Ex. VAT)</small>; Ex Tax: [£190.83]; [190,83 €] HT;
        [192,44 €] zzgl. 19% MwSt.; Nettopreis: [192,44 €]; [€ 189,26] excl. btw; [189 Kč] bez DPH;
        [187,70 €] + IVA; [184,68 €] alv 0%; [183 kr] uden moms; [208円](税抜)""",
}


@pytest.mark.parametrize("above", ["Reward points: 100", "通常価格：60円"])
def test_a_price_of_two_digits_is_not_the_cents_of_the_number_above(above):
    assert price_in(above, "[48円]") == 48


@pytest.mark.parametrize("kind", OTHER_AMOUNTS)
def test_another_amount_is_passed_over_on_either_side_of_the_price(kind):
    for other in map(str.strip, OTHER_AMOUNTS[kind].split(";")):
        written = re.search(r"\[(.*?)\]|$", other)[1] or "$1"
        price = "[" + re.sub(r"\d[\d.,-]*", "229", written) + "]"
        assert (other, price_in(other, price), price_in(price, other)) == (other, 229, 229)


@pytest.mark.parametrize(
    "blocks",
    [
        ("Est Value: [$279.99]", "Outlet Price: [$229]"),
        ("Vorher 279,99 €", "Heute nur 229 €"),
        ("Van € 279,99 voor € 229,00",),
        ("[£190.83]", "[£229.00] inc VAT"),
        ("[£190.83]", "ex VAT", "[£229.00]", "inc VAT"),
        ("ex VAT", "[£190.83]", "inc VAT", "[£229.00]"),
        ("Club price", "[$199]", "Standard price", "[$229]"),
        ("[$229]", "[$199]", "Member price"),
        ("[$229] each", "Case of 12: [$2,748]"),
        ("<b>$229</b> <i>Sale</i> <b>$279</b> <i>Original</i>",),
        ("<del>₹300</del>", "Dhamaka: <b>₹229</b>"),
        ("Now [$229]<i>, discount of</i> 18%", "Comp. Value [$279]"),
        ('<li><a href="/p/1">1 l [$119]</a></li><li aria-current="true">2 l [$229]</li>',),
        ('<a href="?size=1">1 l [$119]</a><a class="is-active" href="?size=2">2 l [$229]</a>',),
        ('<button>1 l [$119]</button><button aria-pressed="true">2 l [$229]</button>',),
        ('<label><input type="radio">[$119]</label><label><input type="radio" checked>[$229]</label>',),
        ("<table><tr><th>Qty<th>Price<tr><td>1+<td>[$229]<tr><td>10+<td>[$199]</table>",),
        ('<span class="original-price">$229</span>',),
        ("<button>Add to cart — $229</button>",),
        ("[£229]/kg",),
        ("[£190.83 (inc VAT £229.00)]",),
        ('<i>Adviesprijs 279,-</i> [229,-]',),
        ("Our Price: $279", "Sale Price: $229"),
        ("[229,00 zł] brutto / szt.", "186,18 zł netto"),
        ("[€ 189,26] excl. btw", "(€ 229,00 incl. btw)"),
        ("<table><tr><th>Price<th>Shipping<tr><td>$229<td>$139</table>",),
        ("[$229]", '<span class="price" title="Members only">$199</span>'),
    ],
)  # fmt: skip
def test_what_stands_around_the_price_tells_it(blocks):
    assert price_in(*blocks) == 229


@pytest.mark.parametrize(
    "blocks",
    [
        ("<ul><li>1 litre [$119]</li><li>2 litres [$229]</li></ul>",),
        ("Staff price [$199]", "[$229]"),
        ("[$229]", "Staff price [$199]"),
        ("[59,90 €]", "[49,92 €]"),
        ("iPhone 15 999 €",),
        ("Oszczędzasz 20 zł",),
        ("Sutaupote 20 €",),
        ("([£2.50]/kg)",),
        ("Approximately [$19.38]",),
        ("Price on request", "Delivery [$24.90]"),
        ("Sign in to see your price", "MSRP [$30]"),
        ("Sold out", "<h3>Try these</h3><p>Pot</p>[$24.90]"),
        (f"Lid [$5]{BUTTON}", f"Pot [$15]{BUTTON}", f"Pan [$25]{BUTTON}"),
    ],
)
def test_split_or_poor_evidence_gives_no_price(blocks):
    assert price_in(*blocks) is None


@pytest.mark.parametrize(
    ("block", "expected"),
    [
        ('<p class="price">19<sup>€99</sup></p>', "19.99"),
        ('<p class="price"><b>1</b> <b>299</b> <i>zł</i></p>', "1299"),
        ("<i>R$</i><b>1</b><i>.</i><b>249</b><i>,</i><u>90</u>", "1249.90"),
        ('[$24]<span class="count">120</span>', "24"),
        ('<span class="sku">12</span> [240 €]', "240"),
        ("&rlm;1,299.00&nbsp;&rlm;₪", "1299"),
        ("￥１，２９９", "1299"),
        ("[1.299,00 din.]", "1299"),
        ("[KD 12.500]", "12.5"),
        ('<p class="price"><b>59</b><b class="dec">€90</b></p>', "59.90"),
        ('<p class="price"><b>59.90</b><i class="icon-franc"></i></p>', "59.90"),
        ("1299:-", "1299"),
        ("Price: 1299", "1299"),
    ],
)
def test_amounts_that_markup_or_script_disguises(block, expected):
    assert price_in(block) == Decimal(expected)


@pytest.mark.parametrize("stated", [None, 9, 229])
@pytest.mark.parametrize(
    "css",
    [
        ".x{display:none}",
        ".y, #box .x { color: red; DISPLAY: NONE !important }",
        "#box > p:not(.shown) {visibility: hidden}",
        '[data-state="old"]{display:none}',
        "@media screen{.x{display:none}}",
        "@layer base{.x{display:none}}",
        ".x{display:block} #box .x{display:none}",
        ".x span{text-decoration:line-through}",
    ],
)
def test_a_style_rule_takes_an_amount_away(css, stated):
    box = '<div id="box"><p class="x" data-state="old">[$9]</p><p class="shown">[$229]</p></div>'
    assert price_in(box, stated=stated, css=css) == 229


@pytest.mark.parametrize(
    "css",
    [
        "@media print{.x{display:none}}",
        "@media (max-width: 600px){.x{display:none}}",
        ".x{display:none} @media (min-width: 600px){.x{display:block}}",
        ".x{display:none} div .x{display:block}",
        "/* .x{display:none} */",
        ".x:hover, .x::before, .y .x, .x.y, .x:not(.x) {display:none}",
    ],
)
def test_a_rule_that_does_not_apply_hides_nothing(css):
    assert price_in('<p class="x">[$229]</p>', css=css) == 229


@pytest.mark.parametrize(
    ("body", "stated", "expected"),
    [
        (f"{HEADING}<p>[£99.00]</p>", "82.50", 99),
        (f"{HEADING}<p>[£82.50] ex VAT</p><p>[£99.00] inc VAT</p>", "82.50", 99),
        (f"{HEADING}<p>[£82.50] ex VAT</p>", "82.50", Decimal("82.50")),
        (f"{HEADING}<p>[$35]</p>{BUTTON}", 20, 35),
        (f"{HEADING}{PROSE}<div>[$35]{BUTTON}</div>", 20, None),
        (f"{HEADING}<p>[$20]</p><p>[$15]</p>", 20, None),
        (f"{HEADING}<p>[$20]</p><p>[$15]</p><p>-25%</p>", 20, 15),
        (f"{HEADING}<p>Loading</p>{BUTTON}", 20, 20),
        (f"{HEADING}<p>Returns cost $4.95</p>", 20, 20),
        (f"<div>[$20]</div><div>{PROSE}</div><div>{HEADING}<p>$5</p></div>", 20, 20),
    ],
)
def test_markup_against_the_page(body, stated, expected):
    assert price_on(body, stated) == expected


@pytest.mark.parametrize(
    "body",
    [
        '<div class="pn">Blue Kettle</div><div>$229</div>',
        "<table><tr><td><b>Blue Kettle</b></td></tr><tr><td>Our Price: $229</td></tr></table>",
        f"<h1>Kitchen</h1>{PROSE}<p><b>Blue Kettle</b></p><div>[$229]</div>",
        f"<div>{HEADING}{BUTTON}</div>{PROSE}<div>{HEADING}<p>$229</p></div>",
        f'{HEADING}{PROSE}<p>$229</p><a class="btn" href="/cart?add=1">Add to cart</a>',
        f'{HEADING}{PROSE}<div><p>Price: $229</p><input type="image" alt="Add to cart"></div>',
        f"<aside>[$229]{BUTTON}</aside><div>{PROSE}</div><div>{HEADING}</div>",
    ],
)
def test_a_price_far_from_the_heading(body):
    assert price_on(body) == 229


@pytest.mark.parametrize(
    "body",
    [
        f'<div><a href="/p/2"><h3>Blue Kettle XL</h3></a>[$5]</div>{PROSE}',
        f"{HEADING}<p>{'Boils. ' * 12}</p>{BUTTON}{PROSE}<div>Lid [$5]{BUTTON}</div>",
        f"{HEADING}{PROSE}<div><p>[$5]</p>{BUTTON}</div><div><p>[$7]</p>{BUTTON}</div>",
    ],
)
def test_another_product_far_from_the_heading(body):
    assert price_on(body) is None
