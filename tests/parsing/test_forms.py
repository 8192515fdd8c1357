"""Articles that only a search form leads to."""

import re
from urllib.parse import parse_qs, quote

import pytest

from benchmarks.server import Reply
from focused.documents.response import analyse
from focused.parsing.forms import search_form
from focused.records import Response
from tests.pages import WORDS, html, off, page

SITE = "http://a.test"
BOX = '<form action="/search"><input name="q"><button>Search</button></form>'
POST_BOX = BOX.replace("<form", '<form method="POST"')


def term_of(url, encoding="utf-8"):
    return parse_qs(url.partition("?")[2], encoding=encoding).get("q", [""])[0]


def searchable(hits, home=None):
    """`hits` gives the names of the articles that a term finds."""

    def answer(url):
        if term := term_of(url):
            more = [] if "page=" in url else [f"/search?q={term}&page=2"]
            return page(url, *((f"/a/{name}", term) for name in hits(term)), *more, extra=BOX)
        return page(url) if "/a/" in url else {f"{SITE}/": home or off("home", extra=BOX)}.get(url)

    return answer


def test_a_crawl_searches_a_site_and_keeps_the_hits_but_not_the_results(work, serve):
    web = searchable(lambda term: ["one", "two"])
    server = serve(lambda request: web(request.url))
    work.seeds(f"{SITE}/").crawl(server, search_forms="true")
    assert sorted(work.items()) == [f"{SITE}/a/one", f"{SITE}/a/two"]
    terms = {term_of(request.url) for request in server.log} - {""}
    # The second three find nothing new.
    assert len(terms) == 6 and terms <= {*WORDS["on", "en"].split(), "charge", "cells", "separate"}


def test_a_search_may_be_posted(work, serve):
    box = POST_BOX.replace("/search", "/search?in=all").replace(
        "<button", "<input type=hidden name=csrf value=1><button"
    )

    def answer(request):
        if request.path == "/search?in=all":
            return Reply(status=307, headers={"Location": "/find"})
        if request.path == "/find":
            return page(request.body, "/a/one", "/search#post:q=forged") if request.body else None
        return {"/": off("home", extra=box), "/a/one": page("one")}.get(request.path)

    server = serve(answer)
    work.seeds(f"{SITE}/").crawl(server, search_forms="true")
    assert list(work.items()) == [f"{SITE}/a/one"]
    posts = [request for request in server.log if request.body]
    assert len(posts) == 12 and {request.path for request in posts} == {"/search?in=all", "/find"}
    assert all(re.fullmatch(rb"q=[a-z]+&csrf=1", request.body) for request in posts)
    assert {request.headers["content-type"] for request in posts} == {"application/x-www-form-urlencoded"}


def test_forms_are_left_alone_until_the_user_says(work):
    web = searchable(lambda term: ["one"], page("home", extra=BOX))
    assert work.seeds(f"{SITE}/").replay(web) == [f"{SITE}/"]
    assert f"{SITE}/a/one" in work.replay(web, search_forms=True)


def test_no_search_goes_out_while_the_option_is_off_and_waiting_results_are_no_items(work):
    web = searchable(lambda term: [])
    assert len(work.seeds(f"{SITE}/").replay(web, search_forms=True, max_pages=3)) == 3
    assert work.replay(web) == []
    assert len(work.replay(web, search_forms=True)) == 4 and not work.items()


def test_a_search_may_redirect_to_its_results_or_to_its_only_hit(work):
    only_hit, asked = f"{SITE}/a/results-of-tesla-s-search", []

    def web(url):
        if term := term_of(url):
            asked.append(term)
            return Response(302, {"location": only_hit if len(asked) == 1 else f"/search/{term}/"})
        if "/search/" in url:
            return page(url, "/a/late" if url.endswith("/2") else "2")
        return searchable(list)(url)

    work.seeds(f"{SITE}/").replay(web, search_forms=True)
    assert sorted(work.items()) == [f"{SITE}/a/late", only_hit]


def test_robots_txt_can_forbid_searches(work):
    web, robots = searchable(lambda term: [term]), {f"{SITE}/robots.txt": "User-agent: *\nDisallow: /search"}
    assert work.seeds(f"{SITE}/").replay(lambda url: robots.get(url) or web(url), search_forms=True) == [f"{SITE}/"]


def test_words_are_spelt_as_the_site_spells_them(work):
    home = page("home", extra=f"<p>{WORDS['on', 'en']}</p>{BOX}")
    fetched = work.seeds(f"{SITE}/").replay(searchable(lambda term: [], home), search_forms=True)
    assert len(terms := set(map(term_of, fetched[1:]))) == 3 and terms <= set(WORDS["on", "en"].split())


def test_searches_go_on_while_they_yield(work):
    fetched = work.seeds(f"{SITE}/").replay(searchable(lambda term: [term]), search_forms=True)
    assert len(set(map(term_of, fetched))) > 15 and len(set(fetched)) == len(fetched)


def test_a_site_that_is_no_seed_and_shows_no_promise_is_not_searched(work):
    web, seed = searchable(lambda term: [term]), {"http://seed.test/": page("seed", f"{SITE}/")}
    assert work.seeds(*seed).replay(lambda url: seed.get(url) or web(url), search_forms=True) == [*seed, f"{SITE}/"]


def test_keywords_come_first_in_the_language_and_encoding_of_the_site(work):
    (work.topic / "keywords.txt").write_text("solid state\n固态电池\n", encoding="utf-8")
    home = Response(200, body=page("home", language="zh", extra=BOX).encode("gbk"))
    fetched = work.seeds(f"{SITE}/").replay(lambda url: off(url) if "?" in url else home, search_forms=True)
    assert fetched[1] == f"{SITE}/search?q={quote('固态电池', encoding='gbk')}"
    assert len(fetched) == 4 and all(term_of(url, "gbk") in WORDS["on", "zh"] for url in fetched[2:])


def form_in(markup):
    return search_form(analyse(html(markup).encode(), {}, f"{SITE}/news/?old=1"))


def test_fields_are_sent_as_a_browser_sends_them():
    form = form_in(
        """<form accept-charset="gb2312" role="search"><input type="hidden" name="in" value="a b&amp;c">
        <input name="words" value="Type here"><input type="checkbox" name="exact">
        <input type="checkbox" name="all" checked>
        <input type="radio" name="by" value="date"><input type="radio" name="by" value="rank" checked>
        <select name="n"><option>10<option selected value="20">twenty</select><select name="m"><option> any </select>
        <input type="hidden" name="off" value="1" disabled><input type="submit" name="go" value="Go">
        <input type="submit" name="lucky" value="Lucky"></form>"""
    )
    assert form.term_in(form.url("电池 x").replace("/?", "/page/2/?")) == "电池 x"
    assert form.url("电池 x") == f"{SITE}/news/?in=a+b%26c&words=%B5%E7%B3%D8+x&all=on&by=rank&n=20&m=any&go=Go"


@pytest.mark.parametrize(
    "markup",
    [
        '<form method="POST" action="/ask"><input name="q"><button>Ask</button></form>',
        '<form method="POST" action="/research"><input name="name"><button>OK</button></form>',
        POST_BOX.replace("<button>", '<input type="hidden" name="_method" value="PUT"><button>'),
        POST_BOX.replace(">Search", ">Follow this search"),
        POST_BOX.replace(">Search", ">Enregistrer la recherche"),
        POST_BOX.replace("/search", "/suche/speichern"),
        BOX.replace("<button", '<button formmethod="post"'),
        BOX.replace("<button>", '<input type="password" name="p"><button>'),
        BOX.replace("<button>", '<input type="file" name="f"><button>'),
        BOX.replace("<button>", '<input name="second"><button>'),
        BOX.replace("<button>", '<input type="hidden" name="action" value="deleteItem"><button>'),
        BOX.replace("/search", "/cart/add"),
        BOX.replace("/search", "http://engine.test/search"),
        BOX.replace("/search", "javascript:go()"),
        BOX.replace("Search", "Subscribe"),
        BOX.replace("Search", "投票"),
        f"<!-- {BOX} -->",
        '<form action="/go"><input name="code"><button>OK</button></form>',
    ],
)
def test_no_other_form_is_taken_for_a_search(markup):
    assert form_in(markup) is None
    assert form_in(markup + BOX).url("x") == f"{SITE}/search?q=x"
