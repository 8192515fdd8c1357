"""Rules for fields: from examples, for repeated rows, proposed for other sites, and from the teacher's values."""

import json
from dataclasses import replace

import pytest

from benchmarks.stand_in_teacher import completion, page_in
from focused.collection.collection import Collection
from focused.errors import FocusedError
from focused.extract.records.learning import Example, learn
from focused.extract.records.proposals import Clues, propose
from focused.extract.records.row_learning import learn_rows
from focused.extract.records.rules import RulePage
from focused.modes.propose_fields import propose_fields
from focused.modes.teach_fields import teach_fields
from focused.parsing.page import parse_markup
from focused.topic.field_rules import Field, SiteRule, read_examples, read_rules, write_rules
from tests.pages import html, text
from tests.workspace import Workspace


def shown(body):
    return RulePage(parse_markup(html(body, "Kettle"), "http://shop.test/kettle"))


def test_a_second_example_corrects_a_rule():
    first, second, third = (
        shown(f'<p id="list">{listed} €</p><p class="ours">{asked} €</p><p>By {name} on {day} March 2024')
        for listed, asked, name, day in [(5, 5, "Al Bo", 1), (9, 7, "Cy", 2), (4, 3, "Di de Vos", 3)]
    )
    assert third.first_value(learn("cost", [Example(first, "5")], [])) == 4
    assert third.first_value(learn("cost", [Example(first, "5"), Example(second, "7")], [])) == 3
    assert third.first_value(learn("author", [Example(first, "al bo")], [second])) == "Di de Vos"
    assert third.first_value(learn("day", [Example(first, "2024-03-01")], [second])) == "2024-03-03"


@pytest.mark.parametrize(
    ("language", "thousands", "decimals"),
    [("de", "1.400", "1,250"), ("en", "1,400", "1.250"), ("xx", "1,400", "1.250")],
)
def test_a_number_is_read_as_the_language_of_its_page_writes_it(language, thousands, decimals):
    def page(number):
        return RulePage(replace(shown(f'<p id="size" data-stars="4.667">{number} W</p>').page, language=language))

    for example in (Example(page(900), "900"), Example(page(thousands), "1400"), Example(page(thousands), thousands)):
        rules = learn("watts", [example], [])
        assert [page(number).first_value(rules) for number in (thousands, decimals)] == [1400, 1.25]
    assert page(900).value(SiteRule("//p/@data-stars", type="number")) == 4.667


def test_examples_of_two_layouts_give_a_rule_for_each():
    old, other_old = (shown(f'<p class="firm">{name}</p>') for name in ("Acme", "Bolt"))
    new, other_new = (shown(f"<dl><dt>Maker<dd>{name}</dl>") for name in ("Cog", "Dyno"))
    rules = learn("maker", [Example(old, "Acme"), Example(new, "Cog")], [])
    assert [page.first_value(rules) for page in (other_old, other_new)] == ["Bolt", "Dyno"]


def test_an_example_with_one_author_gives_all_the_authors_of_others():
    def byline(*names):
        return shown("<div>By " + " and ".join(f'<a rel="author" href="/a">{name}</a>' for name in names) + "</div>")

    others = [byline("Cy"), byline("Di", "Ed"), byline("Flo")]
    assert byline("Gus", "Hal").first_value(learn("author", [Example(byline("Al"), "Al")], others)) == "Gus and Hal"


def test_a_value_is_found_on_a_line_of_a_long_description():
    first, second = (shown(f"<p>{text(str(n))}<br>Weight: {n} kg<br>{text('end')}") for n in (2, 7))
    assert second.first_value(learn("weight", [Example(first, "2")], [])) == 7


GOODS = [("Kettle 5", 5), ("Pot", 12), ("Pan", 5), ("Jug", None), ("Wok", 30), ("Cup", 2)]


def each(row, missing="on request", goods=GOODS):
    return "".join(
        row.format(name=name, price=f"{price},00 €" if price else missing, parity=["odd", "even"][at % 2])
        for at, (name, price) in enumerate(goods)
    )


CARD = (
    '<div class="card {parity}"><div class="top"><h3><a href="/x">{name}</a></h3></div><b class="sum">{price}</b></div>'
)
LISTS = {
    "table": f"<table><tr><th>Name<th>Price{each('<tr class={parity}><td>{name}<td>{price}')}<tr><td colspan=2>Note 1"
    "</table><table><tr><th>Town<th>Postage<tr><td>Leeds<td>3 €</table>",
    "bare table": f"<table><tr><td>Name<td>Price{each('<tr><td><b>{name}</b><td>{price}')}</table>",
    "row headings": f"<table>{each('<tr><th>{name}<td>{price}')}</table>",
    "list": f"<ul><li>Home</ul><ul class=goods>{each('<li><a href=/x>{name}</a> <span>{price}</span>')}</ul>",
    "grid": "".join(f"<div class=line>{each(CARD, goods=GOODS[at : at + 2])}</div>" for at in (0, 2, 4)),
    "cards in a tab": f"<ul><li>{each(CARD)}</ul>",
    "table as grid": "<table>"
    + "".join(f"<tr>{each('<td><b>{name}</b><i>{price}</i>', goods=GOODS[at : at + 2])}" for at in (0, 2, 4)),
    "definitions": f"<dl>{each('<dt>{name}<dd>{price}')}</dl>",
    "lines": "<ul>" + each("<li>{name}: {price}") + "</ul>",
}


@pytest.mark.parametrize("form", LISTS)
@pytest.mark.parametrize("second", [1, 2])
def test_two_example_rows_give_all_of_them(form, second):
    page = shown(f"<h1>From 5 €</h1>{LISTS[form]}")
    name, price = GOODS[second]
    rules = learn_rows(page, {"name": ["Kettle 5", name], "price": ["5", str(price)]})
    assert page.rows({name: [rule] for name, rule in rules.items()}) == [{"name": n, "price": p} for n, p in GOODS]


def test_columns_that_are_taught_one_by_one_share_their_rows():
    page = shown(LISTS["grid"].replace('href="/x">Pot', 'href="/pot">Pot'))
    examples = {"name": ["Pot", "Wok"], "price": ["12", "2"], "link": ["http://shop.test/pot", "http://shop.test/x"]}
    rules = {name: [learn_rows(page, {name: texts})[name]] for name, texts in examples.items()}
    assert page.rows(rules)[1] == {"name": "Pot", "price": 12, "link": "http://shop.test/pot"}
    assert len(page.rows(rules)) == len(GOODS)


@pytest.mark.parametrize(
    ("other", "finds"),
    [
        ("<dl><dt>Weight<dd>3 kg<dt>POWER:<dd>{},200 W</dl>", True),
        ("<ul><li>Colour: red<li>Power: {}200W</ul>", True),
        ("<p><b>Power (W)</b> {}200<br><b>Cord</b> 2</p>", True),
        ("<p>It boils a litre with its {}200 W element.</p>", True),
        ("<p>Power: {}.2 kW</p>", False),
        ("<table><tr><th>Power<th>Cord 1<tr><td>low<td>{}</table>", False),
    ],
)
def test_another_site_gets_a_rule_from_the_label_or_the_unit(other, finds):
    example = Example(shown("<table><tr><th>Power<td>900 W</table>"), "900")
    first, second, third = (shown(other.format(n)) for n in (1, 2, 3))
    rule = propose(Clues.of_examples("watts", [example], "number"), [first, second])
    assert (rule and third.value(rule)) == (3200 if finds else None)


def test_rewriting_a_field_keeps_its_examples_and_the_rest_of_the_file(tmp_path):
    file = tmp_path / "fields.toml"
    file.write_text("# Mine\n['www.a.test'.cost]\ncss = 'b'\nexamples = { 'http://a.test/' = '5' }\n")
    [own] = read_rules(file)["a.test"]["cost"]
    for rules in [(own, SiteRule(column="product.price", proposed=True)), (own, SiteRule("./td", rows="//tr")), (own,)]:
        write_rules(file, {"a.test": {"cost": Field(rules), "other": Field(rules[::-1])}})
        assert read_rules(file) == {"a.test": {"cost": rules, "other": rules[::-1]}}
    assert read_examples(file, "a.test", "cost") == {"http://a.test/": "5"}
    assert file.read_text().startswith("# Mine") and "css = 'b'" in file.read_text()


def kettle(site, n, details):
    return html(f"<h1>Kettle {n}</h1>{details}<p>{text(f'{site}{n}')}</p>", f"Kettle {n}")


def values_of(work, name):
    return {row["url"]: row[name] for row in Collection(work.data).records() if row.get(name) is not None}


def test_an_example_fills_other_sites_and_example_rows_make_an_item_of_a_list(tmp_path, trained):
    web = {f"http://a.test/{n}": kettle("a", n, f"<table><tr><th>Maker<td>Acme {n}</table>") for n in (1, 2)}
    web |= {f"http://b.test/{n}": kettle("b", n, f"<p>Maker: Bolt {n}</p><p id=firm>Cog {n}</p>") for n in (1, 2)}
    teasers = "".join(f"<li><a href='/{n}'>{text(str(n), sentences=1)[:60]}</a> <i>{n}.50</i>" for n in range(10, 40))
    web["http://c.test/"] = html(f"<h1>Batteries</h1><ul>{teasers}</ul>", "Batteries")
    work = Workspace(tmp_path, trained).seeds(*web)
    work.replay(web, threshold=0.01, max_depth=0)
    data = str(work.data)

    assert list(teach_fields(data, "a.test/1", {"maker": "Acme 1"})["proposed"]) == ["b.test"]
    assert sorted(values_of(work, "maker").values()) == ["Acme 1", "Acme 2", "Bolt 1", "Bolt 2"]
    teach_fields(data, "b.test/1", {"maker": "Cog 1"})
    assert sorted(values_of(work, "maker").values()) == ["Acme 1", "Acme 2", "Cog 1", "Cog 2"]

    assert work.outcome("http://c.test/") == "other kind"
    with pytest.raises(FocusedError, match=r"'99\.5' is not on"):
        teach_fields(data, "c.test", {"cost": ["10.5", "99.5"]})
    assert teach_fields(data, "c.test", {"cost": ["10.5", "11.5"]})["row_count"] == 30
    assert [record["cost"] for record in work.items()["http://c.test/"].records] == [n + 0.5 for n in range(10, 40)]


def test_the_teacher_is_asked_once_for_each_layout(tmp_path, trained, serve, monkeypatch):
    layouts = {
        "old": '<div class="a"><div class="b"><div class="c"><b class="firm">Acme {}</b></div></div></div>',
        "new": '<section class="d"><dl class="e"><dt>From<dd>Acme {}</dl></section>',
    }
    web = {
        f"http://shop.example/{name}/{n}": kettle(name, n, layout.format(f"{name}{n}"))
        for name, layout in layouts.items()
        for n in range(4)
    }
    web |= {f"http://wiki.corp/{n}": kettle("wiki", n, layouts["old"].format(n)) for n in range(2)}
    work = Workspace(tmp_path, trained).seeds(*web)
    work.replay(web, threshold=0)

    def teacher(request):
        lines = page_in(request)["text"].splitlines()
        [maker] = (line.strip() for line in lines if "Acme" in line)
        values = {"maker": maker, "colour": "made up", "unasked": "Kettle"}
        return completion(json.dumps({"values": [{"field": name, "value": values[name]} for name in values]}))

    server = serve(teacher)
    for name, value in {"URL": f"{server.url}/v1", "MODEL": "small", "PRIVATE": "false"}.items():
        monkeypatch.setenv(f"FOCUSED_LLM_{name}", value)
    monkeypatch.setenv("no_proxy", "*")
    result = propose_fields(str(work.data), ["maker", "colour"])
    assert (result["filled"], result["teacher_calls"], len(server.log)) == ({"maker": 8, "colour": 0}, 2, 2)
    assert values_of(work, "maker") == {url: "Acme " + "".join(url.split("/")[3:]) for url in list(web)[:8]}
    assert propose_fields(str(work.data), ["maker"])["teacher_calls"] == 0
