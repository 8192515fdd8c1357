"""Records in Chromium: turning them on, their table, teaching a field, and text that reads right to left."""

import csv
import json
from html import escape
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from focused.http import contact
from focused.service import fields
from focused.storage.folder import DataFolder
from focused.topic.field_rules import read_rules
from focused.topic.options import read_options
from tests.pages import html, page, text
from tests.service import test_browser
from tests.service.test_browser import move
from tests.service.test_browser_topics import tab_of
from tests.service.test_serve import MARKUP, SEED, Client, serving
from tests.workspace import Workspace

browser = test_browser.browser

KETTLES = [f"http://h0.test/p/{number}" for number in range(8)]
ARABIC = "Acme غلاية كهربائية من الفولاذ (2 لتر)!"
NAMES = ["Steel kettle", "Glass kettle", 'Tall 12" urn', "Copper pan", "电热水壶", "Travel kettle", "Tea pot", ARABIC]
PRICES = [24.99, 5, 120, 15.5, 1299, 50, 9.95, 35]
SPARES = "<table><tr><th>Spare</th><th>Stock</th></tr>{}</table>".format(
    "".join(f"<tr><td>{part}</td><td>{70 + len(part)}</td></tr>" for part in ("Lid", "Spout", "Handle", "Cord"))
)
HEBREW = "Acme היא יצרנית של קומקומים חשמליים, והיא מוכרת אותם בכל העולם."


def kettle(number):
    """The first page has one maker twice, so that its example alone leaves the rule in doubt."""
    offer = {"@type": "Offer", "price": PRICES[number], "priceCurrency": "EUR"}
    title = NAMES[number]
    data = json.dumps({"@type": "Product", "name": title, "offers": offer})
    hebrew = f"<p>{HEBREW}</p><ul><li>{HEBREW}</li><li>Made of steel.</li></ul>" * (NAMES[number] == ARABIC)
    main = f'<h1>{title}</h1><p>{text(number)}</p>{hebrew}<p>Power: <b id="power">{1000 + 250 * number}</b> W</p>'
    seller = f'<p id="seller">{"Shop" if number else "Maker"} {number}</p>'
    body = f"<main>{main}</main><footer><p>{escape(MARKUP)}</p>{seller}<p><i>Maker {number}</i></p></footer>"
    return html(body, title, f'<script type="application/ld+json">{data}</script>')


@pytest.fixture(scope="module")
def shop(tmp_path_factory, trained):
    work = Workspace(tmp_path_factory.mktemp("shop"), trained)
    work.replay(
        {url: kettle(number) for number, url in enumerate(KETTLES)} | {SEED: page("seed", *KETTLES, extra=SPARES)},
        records="job",
    )
    return work


@pytest.fixture(scope="module")
def address(browser, shop):
    with serving(shop.data, "--token", "sesame", "--read-token", "guest") as url:
        yield url


@pytest.fixture(scope="module")
def tab(browser, address):
    """One tab, on a topic whose records are set to products in Settings, though its crawl was told to look for jobs."""
    with tab_of(browser, viewport={"width": 1100, "height": 760}) as tab:
        tab.goto(f"{address}#/records")
        tab.locator("main").get_by_role("link", name="Settings").click()
        tab.get_by_label("Kind of record").fill("Products")
        tab.get_by_role("button", name="Save").click()
        expect(tab.locator(".effect")).to_contain_text("The collection still has")
        yield tab


def column(tab, name):
    expect(tab.get_by_role("columnheader", name=name, exact=True)).to_be_visible()
    return tab.locator(f"tbody td:nth-child({tab.locator('th').all_text_contents().index(name) + 1})")


def narrow(tab, name, typed):
    box = tab.get_by_label(f"Filter by {name}", exact=True)
    drawn = box.element_handle()
    box.fill(typed)
    box.press("Enter")
    drawn.wait_for_element_state("hidden")
    expect(box).to_be_focused()


def test_the_table_is_sorted_filtered_and_downloaded(tab):
    move(tab, "search")
    tab.get_by_role("link", name="Show as a table").click()
    prices = column(tab, "price")
    tab.get_by_role("link", name="price", exact=True).click()
    expect(prices).to_have_text([f"{price:.2f}" for price in sorted(PRICES)])
    assert sorted(column(tab, "name").all_text_contents()) == sorted(NAMES)
    tab.keyboard.press("Enter")
    expect(prices.first).to_have_text("1299.00")
    for typed, expected in [
        ("5", ["5"]),
        ("＞= 120", ["1299", "120"]),
        ("10..50", ["50.00", "35.00", "24.99", "15.50"]),
    ]:
        narrow(tab, "price", typed)
        expect(prices).to_have_text(expected)
    narrow(tab, "name", "KETTLE")
    expect(column(tab, "name")).to_have_text(["Travel kettle", "Steel kettle"])
    with tab.expect_download() as download:
        tab.get_by_role("link", name="CSV").click()
    rows = csv.DictReader(download.value.path().read_text(encoding="utf-8-sig").splitlines())
    assert [(row["name"], float(row["price"])) for row in rows] == [("Travel kettle", 50), ("Steel kettle", 24.99)]

    narrow(tab, "price", "<cheap")
    expect(tab.get_by_role("alert")).to_contain_text("compared with a number")
    narrow(tab, "price", "<1")
    expect(tab.get_by_text("Nothing matches")).to_be_visible()
    tab.get_by_role("link", name="Clear the filters").click()
    expect(prices).to_have_count(8)
    narrow(tab, "name", '12" urn')
    expect(prices).to_have_text(["120"])


def select(place, words):
    """Select some words in an element that has nothing but text."""
    place.evaluate(
        """(node, words) => {
            const start = node.firstChild.data.indexOf(words);
            getSelection().setBaseAndExtent(node.firstChild, start, node.firstChild, start + words.length);
        }""",
        words,
    )


@pytest.mark.usefixtures("tab")
def test_the_export_route_gives_a_row_for_each_record(address):
    def export(query):
        return Client(address).send(f"/api/export?records=true&{query}", {"Authorization": "Bearer sesame"})

    rows = map(json.loads, export("format=jsonl&sort=-price").body.splitlines())
    dearest_first = sorted(zip(PRICES, NAMES, KETTLES, strict=True), reverse=True)
    assert [(row["price"], row["name"], row["url"]) for row in rows] == dearest_first
    refused = export("format=warc")
    assert refused.status == 400 and "not for warc" in json.loads(refused.body)["error"]


def test_a_field_is_taught_by_selecting_it_then_corrected_and_removed(tab, shop):
    value, name, teach = (
        tab.get_by_label("Value on this page"),
        tab.get_by_label("Name of the field"),
        tab.locator(".teach"),
    )
    move(tab, "read", url=KETTLES[0])
    select(tab.locator("article strong"), "1000")
    expect(value).to_have_value("1000")
    tab.locator(".judgement .badge").click()
    expect(teach).to_be_hidden()

    tab.get_by_role("button", name="Teach a field").click()
    value.fill("Makr 0")
    name.fill("made by")
    name.press("Enter")
    expect(teach.get_by_role("alert")).to_contain_text("the nearest text is 'Maker 0'")
    assert not (shop.topic / "fields.toml").exists()
    tab.get_by_text("All the text of the page").click()
    expect(tab.locator(".whole-text")).to_contain_text(MARKUP)
    select(tab.locator(".whole-text p").last, "Maker 0")
    expect(value).to_have_value("Maker 0")
    name.press("Enter")
    expect(tab.locator(".preview b")).to_contain_text(["Shop"] * 5)
    expect(tab.locator(".values")).to_contain_text("Maker 0")

    maker = tab.locator(".preview b").first.inner_text().replace("Shop", "Maker")
    tab.get_by_role("link", name="Correct it").first.click()
    expect(name).to_have_value("made by")
    tab.get_by_text("All the text of the page").click()
    select(tab.locator(".whole-text p").last, maker)
    expect(value).to_have_value(maker)
    tab.get_by_role("button", name="Teach", exact=True).dblclick()
    expect(tab.locator(".preview b")).to_contain_text(["Maker"] * 5)
    tab.get_by_role("link", name="Show as a table").click()
    narrow(tab, "made by", "=maker 2")
    expect(column(tab, "price")).to_have_text(["120"])

    tab.locator("tbody a").click()
    tab.get_by_role("button", name="中文").click()
    tab.set_viewport_size({"width": 360, "height": 640})
    tab.get_by_role("button", name="标注字段").click()
    tab.once("dialog", lambda question: question.accept())
    expect(tab.get_by_role("button", name="移除“made by”")).to_be_visible()
    tab.get_by_role("button", name="移除“made by”").click()
    expect(teach).to_contain_text("已移除“made by”的规则")
    expect(tab.locator(".values")).not_to_contain_text("Maker")
    move(tab, "records")
    expect(tab.locator(".count").first).to_have_text("8 条记录")
    assert tab.evaluate("document.documentElement.scrollWidth <= innerWidth")
    tab.set_viewport_size({"width": 1100, "height": 760})
    tab.get_by_role("button", name="English").click()


def test_two_example_rows_give_all_the_rows_of_a_table(tab):
    move(tab, "read", url=SEED)
    tab.get_by_role("button", name="Teach a field").click()
    tab.get_by_label("It repeats").check()
    for name, examples in {"spare": ("Lid", "Spout"), "stock": ("73", "75")}.items():
        for words, label in zip(examples, ("Value on this page", "Its value in another row"), strict=True):
            tab.locator("article").get_by_role("cell", name=words, exact=True).dblclick(position={"x": 18, "y": 18})
            expect(tab.get_by_label(label)).to_have_value(words)
        tab.get_by_label("Name of the field").fill(name)
        tab.keyboard.press("Enter")
        expect(tab.locator(".teach .saved")).to_contain_text(name)
    for place in (".values", ".teach"):
        expect(tab.locator(f"{place} tbody tr")).to_have_text(["Lid73", "Spout75", "Handle76", "Cord74"])
    tab.get_by_role("link", name="4 records").click()
    expect(column(tab, "stock")).to_have_count(4)


def test_right_to_left_text_has_its_direction_even_after_a_latin_name(tab):
    def expect_direction(direction, *places):
        for place in places:
            expect(place).to_have_css("direction", direction)

    move(tab, "search", q="קומקומים")
    expect_direction("rtl", tab.get_by_role("searchbox"), tab.locator(".hits h2"), tab.locator(".snippet"))
    expect_direction("ltr", tab.locator(".hits .url"), tab.locator(".hits .facts span").first)
    tab.locator(".hits h2 a").click()
    expect_direction("rtl", tab.locator("h1"), tab.locator("article p", has_text="יצרנית"), tab.locator("article ul"))
    expect_direction("ltr", tab.locator("article p").first, tab.locator("article li").last)
    # With a direction of its own, a match would be cut out of its sentence.
    expect(tab.locator("article mark").first).to_have_css("unicode-bidi", "normal")
    move(tab, "records")
    expect_direction("rtl", tab.locator("td div", has_text="غلاية"))
    expect_direction("ltr", tab.locator("td div", has_text="Steel"))


def test_the_contact_address_is_checked_and_kept_outside_the_topic(tab, shop):
    move(tab, "settings")
    box = tab.get_by_label("Contact address")
    box.fill("me (at) home")
    box.press("Enter")
    expect(box).to_have_attribute("aria-invalid", "true")
    box.fill("mailto:me@home.test")
    box.press("Enter")
    expect(box).to_have_value("me@home.test")
    try:
        assert contact.with_contact("focused/1 (crawler)") == "focused/1 (crawler; me@home.test)"
        assert "home.test" not in (shop.topic / "topic.toml").read_text()
        tab.get_by_role("button", name="Undo").click()
        expect(box).to_have_value("")
        assert contact.stored() == ""
    finally:
        contact.contact_file().unlink()


def test_teaching_has_the_guards_of_the_other_writing_routes(address, shop):
    api = Client(address)
    usual = {"Content-Type": "application/json", "Authorization": "Bearer sesame"}

    def teach(values, url=KETTLES[0], **headers):
        response = api.send("/api/fields", usual | headers, json.dumps({"url": url, "values": values}))
        return response.status, json.loads(response.body).get("field")

    good = {"watts": "1000"}
    assert teach(good, Authorization="") == (401, None)
    assert teach(good, Authorization="Bearer guest") == teach(good, Origin="http://other.test") == (403, None)
    assert teach(good, **{"Content-Type": "text/plain"}) == (415, None)
    assert api.send(f"/api/fields?token=guest&url={quote(KETTLES[0])}").status == 403
    for values in ({}, {"a": " "}, {"a": 1}, {"a": "1" * 1001}, {"a": None, **good}, {"a": []}, {"a": ["1"] * 11}):
        assert teach(values) == (400, "values")
    for name in ("", "a\nb", 'a"b', "a" * 101):
        assert teach({name: "1000"}) == (400, "name")
    assert teach(good, "http://h0.test/unknown")[0] == teach({"untaught": None})[0] == 400
    lock = DataFolder(shop.data).claim(shop.topic)
    assert teach(good) == (409, None)
    lock.release()
    assert all("watts" not in record for item in shop.items().values() for record in item.records)


def test_a_new_topic_has_its_kind_of_record_and_keeps_the_contact_address(browser, tmp_path):
    with serving(cwd=tmp_path) as address, tab_of(browser, locale="zh-CN") as tab:
        tab.goto(f"{address}#/new")
        typed = {"name": "pots", "keywords": "kettle", "seeds": SEED, "records": "a, b", "contact": "me@home.test"}
        for name, value in typed.items():
            tab.locator(f"[name={name}]").fill(value)
        tab.locator("[name=records]").press("Enter")
        expect(tab.locator("#mistake")).to_contain_text("记录类型")
        tab.locator("[name=records]").fill("Jobs")
        tab.locator("[name=records]").press("Enter")
        tab.wait_for_url("**made=1")
    kept = contact.stored()
    contact.contact_file().unlink()
    assert (kept, read_options(tmp_path / "topics/pots/topic.toml", {}).records) == ("me@home.test", "job")


def test_proposed_rules_are_removed_with_the_last_taught_one(tmp_path):
    file = tmp_path / "fields.toml"
    marks = {"a": "", "b": "", "c": "proposed = true", "d": "proposed = true", "e": "proposed = true"}
    file.write_text("".join(f"[{site}.watts]\ncss = 'b'\n{mark}\n" for site, mark in marks.items()))
    for site, left in {"e": "abcd", "a": "bcd", "b": ""}.items():
        fields._remove(file, site, ["watts"])
        assert "".join(read_rules(file)) == left
