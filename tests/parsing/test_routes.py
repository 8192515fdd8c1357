"""Fragments such as #/story/3, which name pages."""

import pytest

from focused import urls
from focused.documents.response import analyse
from focused.extract.content.inline import link_target
from focused.extract.item import extract_item
from focused.http.responses import redirect_location
from focused.http.robots_rules import parse_rules
from focused.parsing.scripts import shows_routes
from focused.records import Response
from focused.topic.engines import EngineAddress
from focused.topic.samples.fetched import Fetched
from tests.pages import html, links, page, text

SITE = "http://a.test"
SCRIPT = "<script src=/app.js></script>"
ESSAY = f"<p>{text(0, sentences=40)}</p>"


def parsed(body, url=f"{SITE}/news/", head=""):
    return analyse(html(body, head=head).encode(), {}, url)


@pytest.mark.parametrize(
    ("href", "fragment"),
    [
        ("#/story/3", "#/story/3"),
        ("#!/story/3", "#!/story/3"),
        ("#!topic/3", "#!topic/3"),
        ("#/guide#install", "#/guide"),
        ("#/guide:~:text=a", "#/guide"),
        ("#/电 池?q=1", "#/%E7%94%B5%20%E6%B1%A0?q=1"),
        *((plain, "") for plain in ("#section", "#", "#!", "#/", "#!/", "#!top", "#page=2", "#a/b", "#post:q=a", "")),
    ],
)
def test_a_route_is_kept_and_any_other_fragment_is_not(href, fragment):
    assert urls.resolve(href, f"{SITE}/app?a=1") == f"{SITE}/app?a=1{fragment}"


def test_a_section_of_a_route_is_on_that_page():
    here = f"{SITE}/#/guide"
    assert [urls.resolve(href, here) for href in ("#install", "#", "#/", "/#top")] == [here] * 2 + [f"{SITE}/"] * 2
    body = f"<article><h1><a href='#start'>Getting started</a></h1>{ESSAY}</article>"
    assert extract_item(parsed(body, here)).kind == "article"


def test_a_route_names_a_page_but_its_server_never_sees_it():
    story = f"{SITE}/#/story/3"
    assert len({urls.key(url) for url in (f"{SITE}/", story, f"{SITE}/#/story/4", f"{story}?p=2")}) == 4
    assert urls.key(f"{SITE}/?utm_source=a#/%73tory/3?utm_medium=b&_k=x1y2z3") == urls.key(story)
    assert urls.split(f"{story}?p=2")[2:] == ("/", "") and urls.pattern(story) == "a.test/story/*"
    assert not parse_rules("User-agent: *\nDisallow: /$", "focused").allows(story)
    assert parse_rules("User-agent: *\nDisallow: /*story\nDisallow: /*?", "focused").allows(f"{story}?p=2")
    moves = {"/app/": "/app/#/story/3", "/#/home": "/#/home", "/app#top": "/app"}
    assert {to: redirect_location(story, Response(301, {"location": to}))[len(SITE) :] for to in moves} == moves
    assert [link_target(href, story) for href in ("#/story/4", "#top")] == [f"{SITE}/#/story/4", f"{story}#top"]


def test_only_an_app_has_its_routes_rendered():
    assert shows_routes(parsed(f"{ESSAY}<a href='#/story/1'>One</a>{SCRIPT}"))
    assert not shows_routes(parsed(f"{ESSAY}<a href='/other#/2-size-s'>Other</a>{SCRIPT}", f"{SITE}/dress#/1-size-m"))


def test_what_was_stored_without_its_route_still_serves(work):
    web = {f"{SITE}/dress": page("dress"), f"{SITE}/dress#/size-m": page("dress")}
    work.seeds(f"{SITE}/dress").replay(web)
    assert work.outcome(f"{SITE}/dress#/size-m") == "kept"
    work.seeds(f"{SITE}/dress#/size-m").replay(web)
    assert list(work.items()) == [f"{SITE}/dress"]
    fetched = Fetched(work.topic)
    fetched.keep(f"{SITE}/dress", parsed(ESSAY))
    fetched.keep(f"{SITE}/app", parsed(links("#/story/3")))
    assert fetched.has(f"{SITE}/dress#/size-m") and not fetched.has(f"{SITE}/app#/story/3")
    assert EngineAddress.from_typed(f"focused:{SITE}/#/search?topic=a").name.count("#") == 1
