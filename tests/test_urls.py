import pytest
from hypothesis import given
from hypothesis import strategies as st

from focused import urls

PIECES = [
    "/",
    "a",
    "B",
    ".",
    "..",
    "%",
    "%2F",
    "%2e",
    "%7e",
    "%41",
    "%B5%E7",
    "4",
    "?",
    "&",
    "=",
    "#",
    ";",
    " ",
    "电",
    "\\",
]
PIECES += ["utm_source=x", ";jsessionid=A1.n2", "PHPSESSID=9", "'", "|", "\t", "@", "+"]
hosts = st.sampled_from(
    ["http://a.test", "HTTPS://A.test:443", "http://u:p@a.test.:81", "http://电池.test", "http://[::1]"]
)
spelt = st.builds(lambda host, rest: f"{host}/{''.join(rest)}", hosts, st.lists(st.sampled_from(PIECES), max_size=12))


@given(spelt)
def test_normalising_twice_changes_nothing(href):
    url = urls.resolve(href)
    assert urls.resolve(url) == url
    assert urls.identity(urls.identity(url)) == urls.identity(url)
    assert url.isascii() and "#" not in url and "@" not in urls.split(url).host


@given(spelt, st.sampled_from(["utm_medium=mail", "fbclid=1", "PHPSESSID=abc", "sid=" + "0f" * 16]))
def test_noise_in_a_query_changes_no_identity(href, noise):
    url = urls.resolve(href)
    assert urls.key(f"{url}{'&' if '?' in url else '?'}{noise}") == urls.key(url)


@given(st.text(), st.sampled_from(["utf-8", "gb18030", "big5", "cp1252", "utf-16-le"]))
def test_any_link_resolves_or_is_malformed(href, encoding):
    try:
        url = urls.resolve(href, "http://a.test/b/", encoding)
    except ValueError:
        return
    assert url is None or (urls.key(url) >= 0 and urls.pattern(url))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("HTTP://A.TEST:80/a/../#top", "http://a.test"),
        ("http://a.test/x;jsessionid=A1.node2?b=2&a=1", "http://a.test./x?a=1&b=2"),
        ("http://a.test/(S(lit3py55t21z5v55vlm25s55))/x", "http://a.test/x"),
        ("http://a.test/%7euser/%e7%94%b5", "http://a.test/~user/电"),
        ("http://电池.test/", "http://xn--btw71q.test/"),
    ],
)
def test_spellings_of_one_page(one, other):
    assert urls.key(urls.resolve(one)) == urls.key(urls.resolve(other))


@pytest.mark.parametrize(
    ("one", "other"),
    [("/a", "/A"), ("/a", "/a/"), ("/a%2Fb", "/a/b"), ("/?sid=1", "/?sid=2"), ("/?a=1&a=2", "/?a=2&a=1")],
)
def test_different_pages(one, other):
    assert urls.key(f"http://a.test{one}") != urls.key(f"http://a.test{other}")


def test_the_url_to_fetch_keeps_what_identity_drops():
    assert urls.resolve("/s?z=%B5%E7&utm_source=x&a=1", "http://a.test/") == "http://a.test/s?z=%B5%E7&utm_source=x&a=1"


@pytest.mark.parametrize(
    "href", ["mailto:a@a.test", "javascript:void(0)", "file:///etc/hostname", "ftp://a.test/", "data:,x"]
)
def test_other_schemes_are_no_links(href):
    assert urls.resolve(href, "http://a.test/") is None


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("a.test", "http://a.test/"),
        ("a.test:81/x", "http://a.test:81/x"),
        ("//a.test/x y", "http://a.test/x%20y"),
        ("localhost", "http://localhost/"),
    ],
)
def test_typed_urls(typed, meant):
    assert urls.from_typed(typed) == meant


@pytest.mark.parametrize(
    "typed", ["not a url", "battery", "http://", "http://a.test]", "ftp://a.test", "a.test,b.test", "htp:/x"]
)
def test_typed_nonsense(typed):
    with pytest.raises(ValueError, match=r"^its? |only"):
        urls.from_typed(typed)


def test_registered_domains():
    hosts = ["news.bbc.co.uk", "a.b.site.test:81", "me.github.io", "127.0.0.1:81"]
    assert [urls.domain(host) for host in hosts] == ["bbc.co.uk", "site.test", "me.github.io", "127.0.0.1:81"]
