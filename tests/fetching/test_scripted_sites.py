"""Sites that load their lists and pages by script, with real Chromium and real crawls."""

import json
from itertools import pairwise

import pytest

from benchmarks.server import Reply
from tests.fetching.test_rendering import chromium, script  # noqa: F401  # The first is a fixture.
from tests.pages import html, off, page, text

ADD = """let next = 1, busy = false;
    async function more() {
        if (busy) return;
        busy = true;
        const rows = await (await %s).text();
        if (rows) { list.insertAdjacentHTML('beforeend', rows); next++ } else document.querySelector('#more')?.remove();
        busy = false;
    }"""
BY_GET = ADD % "fetch('/rows/' + next)"
BY_FORM_POST = ADD % "fetch('/ajax', {method: 'POST', body: new URLSearchParams({action: 'load_more', page: next})})"
ON_SCROLL = "addEventListener('scroll', () => scrollY + innerHeight >= document.body.scrollHeight - 50 && more())"
ACTIONS = """<button onclick="fetch('/did/1')">Buy now</button><button onclick="fetch('/did/2')">Sign in to load more
    </button><form method=post action=/did/3><button>Load more</button></form>
    <div class=comments><button onclick="fetch('/did/4')">Load more</button></div>"""


def rows(screenful, anchor="Story"):
    numbers = range(5 * screenful, 5 * screenful + 5)
    return "".join(f"<li><a href='/story/{number}'>{anchor} {number}</a></li>" for number in numbers)


def listing(code, below=""):
    return html(f"<ul id=list>{rows(0)}</ul>{below}<script>{code}</script>")


def app(code):
    return html(f"<div id=app></div><script>{code}</script>")


def site_of(homes, screenfuls=2):
    """Answer for sites whose lists have so many screenfuls of five stories."""

    def answer(request):
        kind, _, number = request.path[1:].partition("/")
        if request.path == "/ajax":
            kind, number = "rows", request.body.decode().rpartition("=")[2]
        if kind == "rows":
            anchor = "Football league striker goal" if request.host == "sport.test" else "Story"
            return rows(int(number), anchor=anchor) if int(number) < screenfuls else ""
        if kind == "story":
            return (off if request.host == "sport.test" else page)(request.url)
        if kind == "text":
            return f"<p>{text(request.url)}</p>"
        if kind == "graphql":
            known = b"query" in request.body.replace(b"persistedQuery", b"")
            return rows(0) + rows(1) if known else Reply(status=400)
        return homes.get(request.url if kind else request.host)

    return answer


@pytest.mark.usefixtures("chromium")
def test_each_kind_of_site_gives_all_its_articles_and_nothing_is_done_there(work, serve):
    graphql = """const post = (body, url = '/graphql') => fetch(url, {method: 'POST', body: JSON.stringify(body)});
        const hash = {extensions: {persistedQuery: {version: 1, sha256Hash: 'ab'}}};
        post({query: 'mutation { did }'}); post([{query: '{ a }'}, {query: 'mutation { did }'}]);
        post({query: '{ a }'}, '/secret'); post({page: 1}, '/did/5'); fetch('/graphql?query=mutation{did}');
        post({page: 1, did: 6}, '/');
        post(hash).then(r => r.json()).then(r => r.errors && post({...hash, query: '{ stories }'}))
            .then(r => r.text()).then(t => app.innerHTML = t)"""
    forms = "<form method=post action=/did/5></form><form method=post><input type=hidden name=did></form>"
    router = """if (location.hash.includes('drop')) fetch('/api/items', {method: 'POST', body: '{"id": "did"}'});
        else if (location.hash.includes('story')) fetch('/text/' + location.hash.split('/')[2])
        .then(r => r.text()).then(t => app.innerHTML = t + '<a href="#top">Top</a>');
        else app.innerHTML = '<a href="#!/story/0">One</a> <a href="#!/story/1">Two</a>'
            + ' <a href="#!/drop/1">Löschen</a>'"""
    # It keeps only its latest rows, and waits on a timer.
    swapping = f"""new IntersectionObserver(([mark]) => mark.isIntersecting && window.moved && setTimeout(() =>
        list.innerHTML = {json.dumps(rows(1))}, 600)).observe(sentinel); onscroll = () => window.moved = true"""
    homes = {
        "scroll.test": listing(f"{BY_GET}; {ON_SCROLL}"),
        "press.test": listing(
            BY_FORM_POST, f"{ACTIONS}<a id=more href=# onclick='more(); mark()'>加载更多</a>"
        ).replace("</script>", "; mark = () => ['/vote/did', '/cart/add.js?did'].map(url => fetch(url))</script>"),
        "swap.test": listing(swapping, "<div id=sentinel></div><footer style='height: 3000px'></footer>").replace(
            "<ul", "<div style='height: 3000px'></div><ul"
        ),
        "graphql.test": app(graphql).replace("<script", f"{forms}<script"),
        "routes.test": app(router),
        "http://graphql.test/robots.txt": "User-agent: *\nDisallow: /secret",
    }
    server = serve(site_of(homes))
    hosts = [name for name in homes if "/" not in name]
    done = work.seeds(*hosts).crawl(server, "--json", sitemaps=False)
    stories = {f"http://{host}/story/{number}" for host in hosts[:4] for number in range(10)}
    assert work.items().keys() == stories | {f"http://routes.test/#!/story/{number}" for number in range(2)}
    assert work.items()["http://routes.test/#!/story/1"].text.startswith(text("http://routes.test/text/1"))
    sent = [f"{request.path} {request.body}" for request in server.log]
    assert not [request for request in sent if "did" in request or "secret" in request or "#" in request]
    summary = json.loads(done.stdout)
    # Five seeds, the stories, the route that deletes, and a further screenful of three lists.
    assert (summary["pages"], summary["stopped"]) == (5 + 42 + 1 + 3, "no link is left")
    assert work.status()["notes"] == {"rendered": 5 + 3}


@pytest.mark.usefixtures("chromium")
def test_an_endless_list_is_named_without_a_browser_and_ends_with_the_budget_or_the_topic(work, serve):
    endless = listing(BY_GET, "<button onclick=more()>Load more</button>")
    watching = listing(
        f"{BY_GET}; new IntersectionObserver(([m]) => m.isIntersecting && more()).observe(end)", "<p id=end>"
    )
    server = serve(site_of({"a.test": watching, "sport.test": endless}, screenfuls=10**6))
    done = work.seeds("a.test").crawl(server, sitemaps=False, env={"PATH": str(work.path)})
    assert "more to load on http://a.test/\n" in done.stderr and "no link is left" not in done.stderr
    assert len(work.items()) == 5

    server.log.clear()
    summary = json.loads(work.crawl(server, "--json", sitemaps=False, max_pages=17, DOWNLOAD_DELAY=0.2).stdout)
    assert [url for url in server.pages() if "rows" in url] == ["http://a.test/rows/1", "http://a.test/rows/2"]
    assert (summary["pages"], summary["items"], summary["unrendered"]) == (17, 14, 0)
    assert summary["more_to_load"] == ["http://a.test/"]
    assert min(later.time - earlier.time for earlier, later in pairwise(server.log)) >= 0.19

    server.log.clear()
    work.seeds("sport.test").crawl(server, sitemaps=False, data=work.path / "sport")
    assert sum("rows" in url for url in server.pages()) == 3
