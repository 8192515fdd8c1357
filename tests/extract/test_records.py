"""Records: kinds of thing, rules from examples, repeated rows, and their export and search."""

import csv
import json
from datetime import date, datetime

import openpyxl
import pyarrow.parquet
import pytest

from focused.collection.collection import Collection
from focused.errors import FocusedError
from focused.export.formats import Layout, write
from focused.export.selection import Selection
from focused.export.tables import Columns
from focused.extract.records.row_query import RowQuery
from focused.extract.records.rules import read_records, typed
from focused.modes.teach_fields import teach_fields
from focused.parsing.amounts import amounts_in
from focused.parsing.page import parse_markup
from focused.project.stored_crawl import open_stored
from focused.topic.field_rules import read_rules
from focused.topic.pattern import parse_pattern
from tests.pages import html, text
from tests.workspace import Workspace


def parsed(body, title="Kettle"):
    return parse_markup(html(body, title), "http://shop.test/kettle")


def record_in(page, kind):
    return read_records(page, kind, {})[0]


def json_ld(data):
    return f'<script type="application/ld+json">{json.dumps(data)}</script>'


@pytest.mark.parametrize(
    ("written", "value", "currency"),
    [
        ("1.299,00 €", 1299, "EUR"),
        ("¥1,299", 1299, None),
        ("1\xa0299,5 zł", 1299.5, "PLN"),
        ("CHF 1'299.90", 1299.9, "CHF"),
        ("₹1,29,999", 129999, "INR"),
        ("$24.990", 24990, None),
        ("1.299", 1.299, None),
        ("１２９円", 129, "JPY"),
        ("$.99", 0.99, None),
    ],
)
def test_an_amount_is_read_as_it_is_written(written, value, currency):
    assert [(found.value, found.currency) for found in amounts_in(written)] == [(value, currency)]


@pytest.mark.parametrize(
    ("prose", "written", "price"),
    [
        ("Der Herd ist schnell heiß, und er lässt sich nach dem Kochen leicht reinigen.", "1.299", 1299),
        ("Der Herd ist schnell heiß, und er lässt sich nach dem Kochen leicht reinigen.", "1,299", 1.299),
        ("The stove heats quickly, and it is easy to clean when you have cooked on it.", "1,299", 1299),
    ],
)
def test_a_price_with_no_currency_is_read_in_the_pages_language(prose, written, price):
    declared = json_ld({"@type": "Product", "name": "Kettle"})
    page = parsed(f'{declared}<h1>Kettle</h1><p class="price">{written}</p><p>{prose}</p>')
    assert record_in(page, "product")["price"] == price


def test_the_asked_price_is_told_from_the_other_sums_and_from_a_stale_declaration():
    body = """<nav>Free delivery over £50</nav><h1>Kettle</h1><p class="price"><del>£39.99</del> <b>£24<sup>99</sup></b>
        <p>Postage £3.50<p>Item no. KT-1007<div class="related"><a href="/pan"><span class="price">£9.00</span></a>"""
    stale = json_ld({"@type": "Product", "name": "Kettle", "offers": {"price": "39.99"}})
    expected = {"name": "Kettle", "price": 24.99, "currency": "GBP", "sku": "KT-1007"}
    for page in (body, stale + body):
        assert record_in(parsed(page), "product") == expected | {"brand": None, "availability": None}


@pytest.mark.parametrize(
    ("body", "price"),
    [
        ("", 0),
        ('<div><a href="/pan">Pan</a> <span class="price">£9.00</span></div>', 0),
        ('<p>Free</p><p>Printed: <span class="price">£9.00</span>', 0),
        ('<p class="price">£9.00</p>', 9),
    ],
)
def test_a_declared_price_of_0_stands_unless_the_page_asks_another(body, price):
    declared = json_ld({"@type": "Product", "name": "Kettle", "offers": {"price": 0}})
    assert record_in(parsed(f"{declared}<h1>Kettle</h1>{body}"), "product")["price"] == price


@pytest.mark.parametrize(
    ("body", "sku"),
    [
        ("<p>Herst.-Art.-Nr.: X-900<p>Art.-Nr.: 120 455 78", "120 455 78"),
        ('<p><a href="/pan">Pan <i>SKU: P-100</i></a><p>Ürün Kodu: K-200', "K-200"),
        ("<aside><p>SKU: P-100</aside>", None),
        (f"<p>{'It boils water. ' * 9}<br>Item #4410", "4410"),
        ("<p>Model: KT-17", "KT-17"),
    ],
)
def test_the_code_is_the_shops_own_for_this_product(body, sku):
    assert record_in(parsed(f'<h1>Kettle</h1><p class="price">£9.00</p>{body}'), "product")["sku"] == sku


@pytest.mark.parametrize("markup", ["<title>Kettle</title><main>{}</main>", "<html><body><p>Menu</body></html>{}"])
def test_a_product_is_read_wherever_a_browser_would_show_it(markup):
    page = parse_markup(markup.format('<h1>Kettle</h1><p class="price">£9.00</p>'), "http://shop.test/kettle")
    assert record_in(page, "product")["price"] == 9


def test_a_declared_code_is_written_as_the_page_shows_it():
    declared = json_ld({"@type": "Product", "name": "Kettle", "sku": "10020030"})
    assert record_in(parsed(f"{declared}<h1>Kettle</h1><b>100.200.30</b>"), "product")["sku"] == "100.200.30"


def test_a_list_and_an_article_are_no_product():
    rows = "".join(f'<li><a href="/{n}">Pan</a> <span class="price">£{n}.99</span>' for n in range(1, 9))
    assert record_in(parsed(f"<h1>Kettle</h1><ul>{rows}</ul>"), "product") == {}
    assert record_in(parsed("<h1>Kettle</h1><p>It once cost <b>£5</b>."), "product") == {}


@pytest.mark.parametrize(
    ("kind", "thing", "expected"),
    [
        ("job", {"@type": "JobPosting", "baseSalary": {"value": {"minValue": "40,000"}}}, {"salary_min": 40000}),
        ("event", {"@type": "MusicEvent", "startDate": "2099-05-01T19:30"}, {"start_date": "2099-05-01"}),
        ("recipe", {"@type": "Recipe", "totalTime": "PT1H5M"}, {"minutes": 65}),
        ("article", {"@type": "NewsArticle", "author": [{"name": "A"}, "B"]}, {"author": "A; B"}),
        ("movie", {"@type": "Movie", "aggregateRating": {"ratingValue": "7,5"}}, {"rating": 7.5}),
    ],
)
def test_other_kinds_have_typed_columns(kind, thing, expected):
    assert record_in(parsed(json_ld(thing | {"name": "Kettle"})), kind).items() >= expected.items()


def test_a_column_has_a_type_only_if_nothing_is_lost():
    rows = [
        {"cost": "£5", "mixed": "£5", "sku": "12", "padded": "007", "count": "1,200", "note": "3", "day": "1 May 2020"},
        {"cost": "£7.50", "mixed": "5 €", "sku": "13", "padded": "8", "count": -2, "note": "n/a", "day": ""},
    ]
    columns = Columns.of(rows)
    assert list(columns.types.values()) == [float, str, str, str, int, str, date]
    assert list(columns.typed(rows[0]).values()) == [5, "£5", "12", "007", 1200, "3", "2020-05-01"]


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        ("price = 'css:p'", "each rule stands under"),
        ("['a.test'.price]\ncss = 'p['", "a.test.price: 'p\\[' is not valid CSS"),
        ("[['a.test'.price]]\ncolumn = 'price'", "as in product.price"),
        ("['a.test'.price]\ncss = 'p'\ntype = 'numbre'", "did you mean 'number'"),
    ],
)
def test_a_bad_rule_is_refused(tmp_path, toml, message):
    (tmp_path / "fields.toml").write_text(toml)
    with pytest.raises(FocusedError, match=message):
        read_rules(tmp_path / "fields.toml")


def test_a_pattern_without_rows_has_the_text_that_released_crawls_hashed():
    assert str(parse_pattern("regex = 'a'", "")) == "DataPattern(types=(), regex='a', fields=())"


def exported(workspace, name, **layout):
    path = workspace.path / name
    with open_stored(workspace.data) as crawl:
        write(crawl.store, Selection(), path.suffix[1:], path, layout=Layout(**layout))
    return path


def csv_rows(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


def test_a_shop_becomes_a_table_that_can_be_taught_and_searched(tmp_path, trained):
    web = {
        f"http://shop.test/p/{n}": html(
            f'<h1>Kettle {n}</h1><p class="price">{price} €</p><p>{text(str(n))}</p>'
            f"<table><tr><th>Maker<td>{maker}<tr><th>Since<td>{n} May 2020</table>",
            f"Kettle {n}",
        )
        for n, price, maker in [(1, "24,99", "Acme"), (2, "1.299,00", "=Bolt()"), (3, "49,50", "Acme Two")]
    }
    urls = list(web)
    shop = Workspace(tmp_path, trained).seeds(*urls)
    shop.replay(web, threshold=0, records="Product")
    with pytest.raises(FocusedError, match="nearest text is 'Acme'"):
        teach_fields(str(shop.data), urls[0], {"since": "2020-05-01", "maker": "Acne"})
    assert not (shop.topic / "fields.toml").exists()
    taught = teach_fields(str(shop.data), urls[0], {"maker": "acme", "since": "2020-05-01"})
    assert taught["fields"]["maker"]["others"] == {urls[1]: "=Bolt()", urls[2]: "Acme Two"}
    assert taught["fields"]["maker"]["filled"] == 3
    teach_fields(str(shop.data), urls[2], {"maker": "Acme Two"})
    assert list(read_rules(shop.topic / "fields.toml")["shop.test"]) == ["maker", "since"]

    layout = {"records": True, "fields": ["url,price,maker,since"]}
    rows = pyarrow.parquet.read_table(exported(shop, "r.parquet", **layout)).to_pylist()
    assert {"url": urls[1], "price": 1299, "maker": "=Bolt()", "since": date(2020, 5, 2)} in rows
    sheet = openpyxl.load_workbook(exported(shop, "r.xlsx", **layout)).active
    assert (urls[0], 24.99, "Acme", datetime(2020, 5, 1)) in sheet.values
    assert "'=Bolt()" in [row["maker"] for row in csv_rows(exported(shop, "r.csv", records=True))]

    def found(query):
        return sorted(urls.index(hit["url"]) for hit in Collection(shop.data).search(query)["hits"])

    assert found("price:<50") == [0, 2]
    assert found("kettle price:>=49.5 -since:>2020-05-02") == [1]
    assert found('maker:="acme two"') == [2]
    for mistyped in ("prise:<50", "sort:-prise"):
        with pytest.raises(FocusedError, match="No item has a field 'prise'"):
            found(mistyped)

    collection = Collection(shop.data)
    assert [hit["records"][0]["price"] for hit in collection.search("kettle sort:-price")["hits"]] == [
        1299,
        49.5,
        24.99,
    ]
    assert [hit["url"] for hit in collection.search("sort:-price", 2, 1, sort="maker")["hits"]] == [urls[0]]
    assert [item.url for item in collection.items(sort="-since")] == urls[::-1]


def test_the_commands_teach_a_field_and_a_refresh_tells_when_it_is_lost(work, serve):
    def kettle(n, power):
        declared = json_ld({"@type": "Product", "name": f"Kettle {n}", "brand": "Acme"})
        return html(f"{declared}<h1>Kettle {n}</h1><p>{text(str(n))}</p>{power}", f"Kettle {n}")

    web = {f"http://shop.test/{n}": kettle(n, f'<p class="power">{n},200 W</p><b id="by">Bolt</b>') for n in (1, 2)}
    first, second = web
    work.seeds(*web).replay(web, threshold=0, sitemaps=False, records="product")
    taught = work.focused("fields", work.data, first, "watts=1200", "brand=Bolt")
    assert "watts is filled in 2 of 2 items" in taught.stdout
    web[first] = kettle(1, "<p>Its power is a secret now.</p>")
    web[second] = kettle(2, '<p class="power">2,400 W</p><b id="by">Cog</b>')
    refreshed = work.focused("refresh", work.data, "--all", "-s", "DOWNLOAD_DELAY=0", server=serve(web))
    assert f"The rule for watts no longer matches {first}" in refreshed.stderr
    assert f"The rule for brand no longer matches {first}" in refreshed.stderr
    rows = {row["url"]: (row["watts"], row["brand"]) for row in Collection(work.data).records()}
    assert rows == {first: (None, "Acme"), second: (2400, "Cog")}


def test_each_row_of_a_table_is_a_record_and_each_field_a_column(tmp_path, trained):
    rows = "".join(f"<tr><td>Cell {n}<td>${n}.50" for n in range(1, 13))
    web = {"http://a.test/": html(f"<p>Page 4 of {text('a')}<table><tr><th>Name<th>Cost{rows}</table>", "Cells")}
    site = Workspace(tmp_path, trained).seeds(*web)
    pattern = "regex = 'Page (?P<sheet>\\d)'\nrows = 'tr'\n[fields]\nname = 'td'\ncost = 'td:nth-child(2)'"
    (site.topic / "pattern.toml").write_text(pattern)
    site.replay(web, threshold=0)
    lines = exported(site, "r.jsonl", records=True).read_text().splitlines()
    expected = [{"url": "http://a.test/", "name": f"Cell {n}", "cost": n + 0.5} for n in range(1, 13)]
    assert list(map(json.loads, lines)) == expected
    [item] = csv_rows(exported(site, "items.csv"))
    assert list(item.items())[-1] == ("sheet", "4")
    site.focused("export", site.data, "--since", "2000-01-01", "-o", "changes.csv")
    assert [(row["change"], row["sheet"]) for row in csv_rows(site.path / "changes.csv")] == [("added", "4")]

    collection = Collection(site.data)
    query = "sheet:=4 cost:<5 -cost:=2.5 sort:-cost"
    [hit] = collection.search(query)["hits"]
    assert ([record["name"] for record in hit["records"]], hit["record_count"]) == (["Cell 4", "Cell 3", "Cell 1"], 3)
    assert list(collection.records(query=query)) == [expected[3], expected[2], expected[0]]
    table = collection.table("", 2, 5, sort="-cost")
    assert (table["total"], table["pages"], table["rows"]) == (12, 3, expected[6:1:-1])
    assert table["columns"][1:] == [{"name": "name", "type": "text"}, {"name": "cost", "type": "number"}]


@pytest.mark.parametrize(("sort", "order"), [("cost", [4, 1, 3, 0, 2]), ("-Cost", [1, 4, 3, 0, 2])])
def test_numbers_are_sorted_first_and_missing_values_last(sort, order):
    records = [[{"cost": None}], [{"cost": "£10"}], [], [{"cost": "on request"}], [{"cost": 9}]]
    assert RowQuery(sort=sort).order([{"url": "", "fields": {}, "records": own} for own in records]) == order


def test_a_field_may_hold_a_day_that_is_yet_to_come():
    year = date.today().year + 2
    assert typed(f"5 March {year}", "date") == f"{year}-03-05"
