"""`pipeline new` from a shop's front page or a category, down to its products."""

from pipeline_assets_tests.authoring.drafting import (
    WARES,
    cards,
    doubts,
    drafted,
    product_page,
    written,
)

TREE = {
    "tools": ["saws", "drills"],
    "drills": ["cordless", "corded"],
    "cordless": ["small", "large"],
    "garden": ["hoses"],
}
# A category may have products beside its subcategories.
STOCK = {"saws": 9, "small": 3, "large": 4, "corded": 3, "garden": 3, "hoses": 4, "paint": 5}
FIRST = {name: 10 * place for place, name in enumerate(STOCK)}
MENU = "".join(
    f"<li><a href=/{path}>{path}</a>"
    for path in ("c/tools", "c/garden", "c/paint", "about", "account/login")
)


def shop(site):
    def category(name):
        def page(seen):
            numbers = range(FIRST.get(name, 0), FIRST.get(name, 0) + STOCK.get(name, 0))
            number = int(seen.query.get("page", 1))
            tiles = "".join(
                f"<li class='card folder'><a href=/c/{below}><img src=/x.png><h3>{below}</h3></a>"
                for below in TREE.get(name, ())
            )
            onward = f"<a rel=next href=?page={number + 1}>Next</a>" * (len(numbers) > 5 * number)
            rows = cards(numbers[5 * number - 5 :][:5])
            return f"<nav><ul>{MENU}</ul></nav><h1>{name}</h1><ul>{tiles}</ul>{rows}{onward}"

        return page

    site.pages = {f"/c/{name}": category(name) for name in {*TREE, *STOCK}}
    site.pages["/"] = f"<nav><ul>{MENU}</ul></nav><h1>Welcome</h1>{cards([0, 10, 60])}"


def titles(*names):
    return sorted((f"Ware {FIRST[name] + n}",) for name in names for n in range(STOCK[name]))


def test_a_front_page_gives_every_product_of_an_uneven_tree_once(folder, site):
    shop(site)
    folder.cli("new", "shop", site.url)
    folder.cli("run")
    assert sorted(folder.sql("SELECT title FROM shop.latest")) == titles(*STOCK)
    assert "/account/login" not in site.targets


def test_a_category_gives_the_products_below_it_and_no_others(folder, site):
    shop(site)
    folder.cli("new", "shop", f"{site.url}/c/tools")
    folder.cli("run")
    wanted = titles("saws", "small", "large", "corded")
    assert sorted(folder.sql("SELECT title FROM shop.latest")) == wanted
    assert not any(target.startswith("/p/") for target in site.targets)


def test_categories_without_a_common_address_are_found_by_their_markup(folder, site, new_site):
    elsewhere = new_site()
    tops = ["men", "women", "kids", "home", "about-us"]
    links = "".join(f"<a href=/{top}/>{top}</a>" for top in tops)
    head = f"<header><div class=top>{links}<a href={elsewhere.url}/>Follow us</a></div></header>"
    site.pages = {f"/{top}/": head + cards(range(4 * n, 4 * n + 4)) for n, top in enumerate(tops)}
    site.pages |= {
        "/": f"{head}<h1>Welcome</h1>",
        "/about-us/": f"{head}<h1>About</h1>",
        "/women/": f"{head}<h1>Women</h1><ul class=kinds><li><a href=/hats>Hats</a></ul>",
        "/hats": head + cards(range(4, 8)),
    }
    folder.cli("new", "shop", site.url)
    folder.cli("run")
    assert folder.sql("SELECT count(*) FROM shop.latest") == [(16,)]
    assert elsewhere.seen == []


def test_a_leaf_does_not_descend_into_its_filters_or_siblings(folder, site):
    side = "<div><a href=/c/a>A</a><a href=/c/b>B</a></div><p><a href=/c/a/red>Red</a></p>"
    site.pages = {"/c/a": side + cards(range(6)), "/c/a/red": side + cards(range(3))}
    site.pages["/c/b"] = side + cards(range(10, 16))
    assert len(drafted(folder, f"{site.url}/c/a")) == 6
    assert "descend" not in written(folder)


def test_a_front_page_with_a_few_highlights_leads_to_the_sitemap(folder, site):
    site.pages = {f"/p/{n}": product_page(*ware) for n, ware in enumerate(WARES)}
    urls = "".join(f"<url><loc>{site.url}{path}</loc></url>" for path in site.pages)
    site.pages["/"] = cards(range(3))
    drafted(folder, site.url)
    assert "only some products" in doubts(folder)
    (folder.root / "sources/shop.yaml").unlink()
    site.pages["/sitemap.xml"] = f"<urlset>{urls}</urlset>"
    assert drafted(folder, site.url)[0]["name"] == "Ware A"
    assert written(folder)["key"] == {"any": ["sku", "_url"]}
