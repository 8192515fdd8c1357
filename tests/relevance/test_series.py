"""Lists that go on over numbered pages: how they are recognised, and which of them a crawl walks."""

import pytest

from focused.frontier.series import further_pages, series_key
from focused.records import Link
from tests.pages import html, links
from tests.relevance import newsroom
from tests.relevance.newsroom import SECTIONS, SITE, article, listing, story


@pytest.mark.parametrize(
    ("first", "later"),
    [
        ("/news/", "/news/page/2/"),
        ("/news", "/news?page=12"),
        ("/list.php?cat=4", "/list.php?page=2&cat=4"),
        ("/list.php?cat=4", "/list.php?cat=4&page=2"),
        ("/roll/index.shtml", "/roll/index_3.shtml"),
    ],
)
def test_a_lists_numbered_pages_share_the_key_of_its_first(first, later):
    assert series_key(SITE + first) == series_key(SITE + later) != series_key(f"{SITE}/other/page/2/")


@pytest.mark.parametrize(
    ("page", "target", "anchor", "is_further"),
    [
        ("/", "/p/2", "2", False),
        ("/p/122", "/p/123", "Steel kettle", False),
        ("/shop/", "/shop/p123.html", "123", False),
        ("/shop/p/11", "/shop/p/12", "Steel kettle", False),
        ("/kettles/", "/kettles/p/2", "2", True),
        ("/", "/page/2", "Older", True),
    ],
)
def test_a_products_address_is_no_page_of_a_list(page, target, anchor, is_further):
    assert bool(further_pages(SITE + page, [Link(SITE + target, anchor)])) == is_further


def paged_site(pages=8, size=3):
    """Each section has a number for its name, and each page of its list links only to the next."""
    web = {f"{SITE}/": html(links(*((f"/s{number}/", f"Part {number}") for number in range(6))), "Front page")}
    for number, words in enumerate(SECTIONS.values()):
        for page in range(1, pages + 1):
            stories = {f"{SITE}/story/{number}{page}{at}": story(f"{page} {at}", words) for at in range(size + 1)}
            older = links((f"/s{number}/page/{page + 1}/", "Older")) * (page < pages)
            address = f"{SITE}/s{number}/" + f"page/{page}/" * (page > 1)
            web[address] = listing("Stories", stories).replace("</main>", f"</main>{older}")
            web |= {url: article(*one) for url, one in stories.items()}
    return web


def test_a_crawl_walks_the_list_that_pays_and_leaves_the_others(tmp_path):
    work = newsroom.workspace(tmp_path, about="Cricket")
    fetched = work.replay(paged_site(), max_pages=65)
    until_its_end = fetched[: fetched.index(f"{SITE}/s2/page/8/")]
    assert [url for url in until_its_end if "/page/5/" in url] == [f"{SITE}/s2/page/5/"]
    assert work.items() and all(url.startswith(f"{SITE}/story/2") for url in work.items())


def test_an_authors_page_with_one_story_is_a_list(tmp_path):
    headline, paragraphs = story(0, SECTIONS["cricket"])
    teaser = f'<div><a href="/story">Cricket: {headline}</a></div><p>Cricket. {paragraphs[0][:200]}</p>'
    web = {f"{SITE}/authors/ann/": html(teaser, "Cricket"), f"{SITE}/story": article(f"Cricket {headline}", paragraphs)}
    work = newsroom.workspace(tmp_path, "/authors/ann/", about="Cricket")
    work.replay(web)
    assert work.outcome(f"{SITE}/authors/ann/") == "other kind"
    assert work.items().keys() == {f"{SITE}/story"}
