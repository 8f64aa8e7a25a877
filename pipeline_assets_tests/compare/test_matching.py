import random

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipeline_assets.compare.frames import ANSWERS
from pipeline_assets.compare.matching import scores
from pipeline_assets.compare.matching.decisions import decide
from pipeline_assets.compare.matching.evidence import weigh_pair
from pipeline_assets.compare.matching.scores import Scorer, with_ids
from pipeline_assets.compare.matching.titles import read_title
from pipeline_assets.compare.matching.word_weights import WordWeights, word_table

SAME = """\
Coca-Cola Zero 6 x 330 ml | Coca Cola Zero 330ml (pack of 6)
Coca-Cola Zero 6 x 330 ml | Coca-Cola Zero 6x33cl
Heinz Baked Beans 415g | HEINZ BAKED BEANS 415 G
Nutella Hazelnut Spread 1kg | Nutella hazelnut spread, 1000 g
Jif Peanut Butter 16 oz | Jif Peanut Butter 454g
Milch 3,5% 1 l Weihenstephan | Weihenstephan Milch 3.5 % 1L
Levi's 501 Jeans W32 L34 | Levis 501 Jeans 32W 34L
Nike Club Hoodie Black - M | Nike Club Hoodie, black, Medium
Apple iPhone 15 128GB Black | iPhone 15 (128 GB) - Black - Apple
Sony WH-1000XM5 Headphones | Sony WH1000XM5 Wireless Noise Cancelling Headphones
Château Margaux 2015 0,75 l | Chateau Margaux 2015 750ml
Bosch GSR 18V-55 Cordless Drill | Bosch GSR18V-55 cordless drill
Dove Shampoo 250 ml twin pack | Dove Shampoo 2 x 250ml
Yerba Playadito x 500 grs | YERBA PLAYADITO 500G
Aceite Natura x 900 cc | Aceite Natura 900 ml
Acme Kettle Black | Kettle Black Acme - Free Shipping
Widget | widget
Müller Müsli 500 g | Mueller Muesli 500g
Chanel No 5 Eau de Toilette 100ml | Chanel No. 5 EDT 100 ml
Pampers Size 4, 44 nappies | 44 nappies Pampers Size 4
Coffee 10 pods 2 pack | 2 pack Coffee 10 pods
Tech Craft TV stand SWP48 | Tech Craft SWP48 TV stand, black
Oak Dining Chair | Oak dining chairs
Blue Mug | Mug, blue
T-Shirt Basic | Basic Tshirt
ソニー ワイヤレスヘッドホン 黒 | ソニー　ワイヤレスヘッドホン　黒
Чайник Витязь 1.7 l | ЧАЙНИК ВИТЯЗЬ 1,7 l
"""
DIFFERENT = """\
Coca-Cola Zero 6 x 330 ml | Coca-Cola 6 x 330 ml
Coca-Cola Zero 6 x 330 ml | Coca-Cola Zero 12 x 330 ml
Coca-Cola Zero 330 ml | Coca-Cola Zero 6 x 330 ml
Heinz Baked Beans 415g | Heinz Baked Beans 410g
Heinz Baked Beans 415g | Heinz Baked Beans 4 x 415g
Weihenstephan Milch 3,5% 1 l | Weihenstephan Milch 1,5% 1 l
Levi's 501 Jeans W32 L34 | Levi's 501 Jeans W34 L32
Levi's 501 Jeans 32x34 | Levi's 501 Jeans 34x32
Nike Air Max 90 White Size 42 | Nike Air Max 90 White Size 43
Nike Air Max 90 CN8490-100 UK 9 | Nike Air Max 90 CN8490-100 UK 10
Nike Air Max 90 CN8490-100 | Nike Air Max 90 CN8490-002
Nike Club Hoodie BV2654 Black M | Nike Club Hoodie BV2654 Black L
Nike Club Hoodie Men Black | Nike Club Hoodie Women Black
Nike Club Hoodie Black/White | Nike Club Hoodie Black
Apple iPhone 15 128GB Black | Apple iPhone 15 Pro 128GB Black
Apple iPhone 15 128GB Black | Apple iPhone 15 256GB Black
Samsung Galaxy S24 SM-S921B 128GB | Samsung Galaxy S24 SM-S921B 256GB
Samsung Galaxy S24 | Samsung Galaxy S24+
Samsung Galaxy S24+ 256GB | Samsung Galaxy S24 256GB
Lenovo T14 21HD003 8GB 512GB | Lenovo T14 21HD003 16GB 512GB
Sony WH-1000XM5 Headphones | Sony WH-1000XM4 Headphones
Sony WH-1000XM5 Headphones | Ear pads for Sony WH-1000XM5
Sony WH-1000XM5 Headphones | Sony WH-1000XM5 Headphones Case
Sony WH-1000XM5 Headphones | Sony WH-1000XM5 Headphones (Renewed)
Sony WH-1000XM5 Headphones | Sony WH-1000XM5 Headphones - Open Box
MSI GeForce RTX4070 Gaming 12GB graphics card | Asus GeForce RTX4070 Dual 12GB graphics card
Duracell CR2032 battery 4 pack | Energizer CR2032 battery 4 pack
Duracell CR2032 battery 4 pack | Duracell CR2032 battery 2 pack
Duracell Plus AA 4 pack | Duracell Plus AAA 4 pack
HP 304 Black Ink | HP 304XL Black Ink
HP 304 Black Ink | HP 304 XL Black Ink
USB-C to USB-A cable 2m | USB-C to USB-C cable 2m
HDMI to VGA adapter | VGA to HDMI adapter
Vitamin D 1000 IU 90 tablets | Vitamin D 1000 IU 180 tablets
Pampers Baby-Dry Size 4 44 count | Pampers Baby-Dry Size 4+ 44 count
Pampers Baby-Dry Size 4 44 count | Pampers Baby-Dry Size 5 44 count
Tea with sugar 500 ml | Tea without sugar 500 ml
Chateau Margaux 2015 75cl | Chateau Margaux 2016 75cl
LEGO Star Wars 75192 Millennium Falcon | LED light kit for LEGO 75192 Millennium Falcon
Bosch GSR 18V-55 drill body only | Bosch GSR 18V-55 drill with 2 batteries
Makita DHP484Z drill | Makita DHP484RTJ drill
Makita DHP484 drill | Makita DHP484 drill + 2 x 5Ah batteries
Screw M4 x 20 mm | Screw M4 x 40 mm
Rug 120 x 170 cm grey | Rug 160 x 170 cm grey
Michelin Primacy 4 205/55 R16 91V | Michelin Primacy 4 205/55 R17 91V
Michelin Primacy 4 205/55R16 91V | Michelin Primacy 4 205/55R16 94H
Dune Part 1 | Dune Part 2
Cable 2 m | Cable 20 m
Milk 1/2 gal | Milk 2 gal
Wrench 1/2 in | Wrench 1/4 in
New Balance 574 | Balance 574 board
Pringles Original 200g | Pringles 200g Paprika
Philips HX6800 toothbrush | Philips HX6800 toothbrush heads
Product 1 | Product 11
Canon EOS R6 | Canon EOS R6 Mark II
Canon EOS 2000D body | Canon EOS 2000D + 18-55mm lens kit
Dyson V15 SV22 vacuum | Dyson V11 SV22 vacuum
Apple iPhone X 64GB | Apple iPhone 64GB
Grand Theft Auto V | Grand Theft Auto
Nike Club Hoodie BV2654 Sand | Nike Club Hoodie BV2654 Mint
Nike Pegasus 40 Men Black 44 | Nike Pegasus 44 Men Black 40
Bolt M8 x 20 | Bolt M20 x 8
Adidas Samba B75806 UK 8 | Adidas Samba B75806 US 8
Adidas Samba B75806 UK 8 | Adidas Samba B75806 UK 8.5
DeWalt DCD796 Drill | DeWalt DCD796 Drill + DCF887 Impact Driver
DeWalt DCD796 Drill | DeWalt DCD796 Drill and DCF887 Impact Driver
DeWalt DCD796 Drill | DeWalt DCD796 Drill Kit
DeWalt DCD796 Drill | DeWalt DCD796 Drill 1x5.0Ah
DeWalt DCD796 Drill | DeWalt DCD796 Drill ex-display
DeWalt DCD796 Drill | DeWalt DCD796 Drill - for parts, not working
Canon EOS 2000D | Canon EOS 2000D with 18-55mm lens
Brother TN-2420 Toner | Toner kompatibel zu Brother TN-2420
Brother TN-2420 Toner | Brother TN-2420 Toner (2x)
Brother TN-2420 Toner | Brother TN-2420 Toner Multipack
Bosch 0986494 brake pads front | Bosch 0986494 brake pads rear axle
Coffee 10 pods 2 pack | Coffee 10 pods 5 pack
Beer 4 x 440ml (case of 6) | Beer 4 x 440ml
Coke 330ml 6 cans | Coke 330ml 6 bottles
"""
EAN, OTHER_EAN = "4006381333931", "5901234123457"
COLUMNS = {**dict.fromkeys(("title", "brand", "mpn", "gtin"), pl.String), "price": pl.Float64}
NO_WEIGHTS = WordWeights(word_table([], []))


def side(name, items):
    rows = [{"title": item} if isinstance(item, str) else item for item in items]
    return with_ids(pl.DataFrame(rows, COLUMNS).with_row_index(name).cast({name: pl.String}))


def match(ours, theirs, scorer=None):
    """Each listed pair's status and method, by the two positions."""
    products, listings = side("product", ours), side("key", theirs)
    pairs = (scorer or Scorer()).score("shop", products, listings).pairs
    found = decide(products, listings, pairs, pl.DataFrame(schema=ANSWERS), 4)
    rows = found.select("product", "key", "status", "method").iter_rows()
    return {(int(product), int(key)): f"{status} {method}" for product, key, status, method in rows}


def sure_lines(text):
    pairs = (line.split(" | ") for line in text.splitlines())
    return [f"{a} | {b}" for a, b in pairs if "sure title" in match([a], [b]).values()]


def test_other_spellings_of_one_product_are_sure():
    assert sure_lines(SAME) == SAME.splitlines()


def test_variants_and_accessories_are_never_sure():
    assert sure_lines(DIFFERENT) == []


@pytest.mark.parametrize(
    ("ours", "theirs", "expected"),
    [
        ({"title": "Kettle", "gtin": "036000291452"}, {"title": "Wasserkocher", "gtin": "36000291452"}, "sure gtin"),
        ({"title": "Phone", "gtin": EAN}, {"title": "Phone (Renewed)", "gtin": EAN}, "review gtin"),
        ({"gtin": EAN}, {"gtin": f"0{EAN}"}, "sure gtin"),
        ({"title": "Cola 330 ml", "gtin": EAN}, {"title": "Cola 6 x 330 ml", "gtin": EAN}, "review gtin"),
        ({"title": "Kettle", "gtin": "0000000000000"}, {"title": "Sofa", "gtin": "0000000000000"}, None),
        ({"title": "Oak chair", "gtin": EAN}, {"title": "Oak chair", "gtin": OTHER_EAN}, "review title"),
        ({"title": "Drill", "brand": "Bosch", "mpn": "GSR-18"}, {"title": "Bohrer", "brand": "BOSCH GmbH", "mpn": "gsr 18"}, "sure mpn"),
        ({"title": "Drill", "brand": "Bosch", "mpn": "100"}, {"title": "Sofa", "brand": "Ikea", "mpn": "100"}, None),
        ({"title": "Drill", "brand": "Bosch", "mpn": "N/A"}, {"title": "Saw", "brand": "Bosch", "mpn": "N/A"}, None),
        ({"title": "Hoodie, M", "brand": "Nike", "mpn": "BV2654"}, {"title": "Hoodie, L", "brand": "Nike", "mpn": "BV2654"}, "review mpn"),
        ({"title": "Brass sieve", "brand": "Tolle", "mpn": "T-101"}, {"title": "Tolle Brass colander", "brand": "Tolle", "mpn": "T-205"}, None),
        ({"title": "Oak chair", "brand": "Ikea"}, {"title": "Oak chair", "brand": "Muji"}, "review title"),
        ({"title": "Oak chair", "price": 20}, {"title": "Oak chair", "price": 9}, "sure title"),
        ({"title": "Oak chair", "price": 200}, {"title": "Oak chair", "price": 9}, "review title"),
    ],
)  # fmt: skip
def test_codes_brands_and_prices(ours, theirs, expected):
    assert match([ours], [theirs]).get((0, 0)) == expected


def test_a_listing_that_fits_two_products_is_sure_of_neither():
    ours = ["Sony WH-1000XM5 black", "Sony WH-1000XM5 silver"]
    assert "sure title" not in match(ours, ["Sony WH-1000XM5"]).values()
    assert match(ours, ["Sony WH1000XM5 Silber"]) == {(1, 0): "sure title"}


def test_a_gtin_that_a_shop_gives_everything_matches_nothing_surely():
    theirs = [{"title": title, "gtin": EAN} for title in ("Sofa", "Lamp", "Rug", "Desk")]
    assert set(match([{"title": "Kettle", "gtin": EAN}], theirs).values()) == {"review gtin"}


def test_words_that_a_shop_adds_to_every_title_do_not_count():
    ours = [f"Oak {thing}" for thing in ("chair", "table", "bench", "shelf", "stool", "desk")]
    found = match(ours, [f"{title} | Furniture Palace" for title in ours])
    assert found == {(at, at): "sure title" for at in range(6)}


def test_the_next_day_reads_only_new_titles_and_their_partners(tmp_path, monkeypatch):
    monkeypatch.setattr(scores, "FEWEST_TITLES_TO_REUSE", 0)
    choices = random.Random(1)
    words = ["".join(choices.choices("abdeiklmoru", k=7)) for _ in range(900)]
    ours = [" ".join(words[at : at + 3]) for at in range(0, 900, 3)]
    theirs = [title.upper() for title in ours]
    match(ours[:295], theirs[:295], Scorer(tmp_path))
    read = []
    monkeypatch.setattr(
        scores, "read_title", lambda *texts: read.append(texts) or read_title(*texts)
    )
    found = match(ours[5:], theirs[5:], Scorer(tmp_path))
    assert found == {(at, at): "sure title" for at in range(295)}
    assert 10 <= len(read) < 30
    next(tmp_path.rglob("pairs.parquet")).write_bytes(b"damaged")
    assert match(ours[5:], theirs[5:], Scorer(tmp_path)) == found


PIECES = "0 1 15 1.5 2,5 1/2 x ml g in pack of for to ab100 ² ٣ _ - / + ( ' red m 黒".split()
TITLES = st.text(max_size=20) | st.lists(st.sampled_from([*PIECES, " ", " "])).map("".join)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(TITLES, TITLES)
def test_any_text_can_be_weighed_and_agrees_with_itself(a, b):
    ours, theirs = read_title(a, b, b, b), read_title(b, a, a, a)
    assert weigh_pair(ours, ours, NO_WEIGHTS).doubt == ""
    assert -30 < weigh_pair(ours, theirs, NO_WEIGHTS).strength <= 40
