import re
from urllib.parse import quote, unquote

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
    assert url.isascii() and url.count("#") == urls.has_route(url) and "@" not in urls.split(url).host


@given(spelt, st.sampled_from(["utm_medium=mail", "fbclid=1", "PHPSESSID=abc", "sid=" + "0f" * 16]))
def test_noise_in_a_query_changes_no_identity(href, noise):
    url = urls.resolve(href)
    start = f"{url}{'&' if '?' in url.rpartition('#')[2] else '?'}"
    assert urls.key(start + noise) == urls.key(url) != urls.key(start + "page=2")


ENCODINGS = st.sampled_from(["utf-8", "gb18030", "big5", "cp1252", "utf-16-le"])
starts = st.sampled_from(["", "", "/", "?", "//", "http://", "https://u:p@", "mailto:"])


@given(starts, st.text() | st.lists(st.sampled_from(PIECES)).map("".join), ENCODINGS)
def test_any_link_resolves_or_is_malformed(start, rest, encoding):
    href = start + rest
    # As a browser reads it: without tabs, line ends and leading blanks.
    read = re.sub(r"^[\x00- ]+|[\t\r\n]", "", href)
    scheme = re.match(r"([A-Za-z][A-Za-z0-9+.-]*):", read)
    may_name_a_host = scheme or re.match(r"[/\\]{2}", read)
    try:
        url = urls.resolve(href, "http://a.test/b/", encoding)
    except ValueError:
        assert may_name_a_host, "only a host or port can be malformed"
        return
    assert (url is None) == bool(scheme and scheme[1].lower() not in ("http", "https"))
    if url is not None:
        assert re.fullmatch(r"https?://[^/@]+/[^#]*(#[!/][^#]+)?", url) and re.fullmatch(r"[!-~]+", url)
        assert may_name_a_host or url.startswith("http://a.test/")
        assert urls.resolve(url) == url
        assert 0 <= urls.key(url) < 2**63 and urls.pattern(url).startswith(urls.split(urls.identity(url)).host)


@given(st.text("aZ9é电池ю", min_size=1), st.sampled_from(["utf-8", "gb18030"]))
def test_a_path_is_sent_as_utf_8_and_a_query_in_the_pages_encoding(word, encoding):
    url = urls.resolve(f"../c/{word}?q={word}#{word}", "http://a.test/a/b/", encoding)
    path, query = url.split("?q=")
    assert path == f"http://a.test/a/c/{quote(word)}"
    assert query.isascii() and unquote(query, encoding) == word


@pytest.mark.parametrize("href", ["http://", "//a b/", "http://[::1/", "http://a.test:99999/"])
def test_malformed_links(href):
    with pytest.raises(ValueError):
        urls.resolve(href, "http://a.test/")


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
