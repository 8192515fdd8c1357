import pytest

from tests.pages import page

WEB = {
    "http://www.a.test/": page(
        0, "/one", "/tag/x", "/photo.JPG", "http://sub.a.test/", "http://b.test/", "http://nota.test/"
    ),
    "http://www.a.test/one": page(1, "/two"),
    "http://www.a.test/two": page(2, language="zh"),
    "http://www.a.test/tag/x": page(3),
    "http://www.a.test/photo.JPG": page(4),
    "http://sub.a.test/": page(5),
    "http://b.test/": page(6),
    "http://nota.test/": page(7),
}
ALL = set(WEB) - {"http://www.a.test/photo.JPG"}


@pytest.mark.parametrize(
    ("options", "left_out"),
    [
        ({}, []),
        ({"max_depth": 1}, ["/two"]),
        ({"same_site": "true"}, ["b.test/", "nota.test/"]),
        ({"allowed_domains": "a.test,b.test"}, ["nota.test/"]),
        ({"same_site": "true", "allowed_domains": "b.test"}, ["nota.test/"]),
        ({"denied_domains": "sub.a.test"}, ["sub.a.test/"]),
        ({"denied_urls": "/tag/"}, ["/tag/x"]),
        ({"allowed_urls": "/(one|two)$"}, ["/tag/x", "sub.a.test/", "b.test/", "nota.test/"]),
        ({"max_pages_per_host": 1}, ["/one", "/two", "/tag/x"]),
    ],
)
def test_a_rule_holds_and_lifting_it_goes_on(work, options, left_out):
    outside = {url for url in ALL if url.endswith(tuple(left_out))}
    assert set(work.seeds("www.a.test").replay(WEB, **options)) == ALL - outside
    assert set(work.replay(WEB)) == outside


@pytest.mark.parametrize(
    ("flags", "asked"),
    [([], "zh, de;q=0.9, *;q=0.1"), (["-s", 'DEFAULT_REQUEST_HEADERS={"accept-language": "fr"}'], "fr")],
)
def test_requests_ask_for_the_languages_that_are_kept(work, serve, flags, asked):
    server = serve(WEB)
    work.seeds("www.a.test").crawl(server, *flags, languages="zh,de", max_pages=1)
    assert {request.headers["accept-language"] for request in server.log} == {asked}


def test_a_page_in_another_language_is_no_item(work):
    work.seeds("www.a.test").replay(WEB, languages="zh")
    assert list(work.items()) == ["http://www.a.test/two"]
    assert work.outcome("http://b.test/") == "other language"


def test_the_threshold_can_be_set(work):
    work.seeds("www.a.test").replay(WEB, threshold=1)
    assert not work.items()


def test_a_link_too_deep_comes_back_when_a_shorter_way_is_found(work):
    web = {
        "http://a.test/": page(0, "/long"),
        "http://a.test/long": page(1, "/longer"),
        "http://a.test/longer": page(2, "/target"),
        "http://a.test/target": page(3),
        "http://b.test/": page(4, "http://a.test/target"),
    }
    assert "http://a.test/target" not in work.seeds("a.test").replay(web, max_depth=2)
    assert "http://a.test/target" in work.seeds("a.test", "b.test").replay(web, max_depth=2)
