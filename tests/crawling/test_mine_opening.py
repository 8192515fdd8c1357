"""The first look that mining takes at a page, in any encoding and markup."""

import json

import pytest

from focused.mining.opening import glimpse_of, opening_of
from focused.records import Response

TEXTS = {
    "en": "Sharks are fish with a skeleton of cartilage, and they have lived in every ocean for a very long time. ",
    "de": "Größere Haie ernähren sich überwiegend von Fischen, während die größten nur Plankton fressen. ",
    "ru": "Акулы живут во всех океанах, и самые крупные из них питаются только планктоном и мелкой рыбой. ",
    "ja": "サメは軟骨魚類に属する魚で、世界中の海に広く分布しており、大きなものはプランクトンを食べます。",
    "zh": "鲨鱼是一类软骨鱼，生活在世界各地的海洋中，其中最大的几种只吃浮游生物和很小的鱼。",
    "tw": "鯊魚是一類軟骨魚，生活在世界各地的海洋中，其中最大的幾種只吃浮游生物和很小的魚。",
    "ko": "상어는 연골어류에 속하는 물고기로, 전 세계의 바다에 널리 살고 있으며 큰 것은 플랑크톤을 먹습니다. ",
}
TEXT = TEXTS["en"] * 16
# A small page would go to the parser.
PADDING = "<div></div>" * 500
NOISE = "We and our partners use cookies to store and read things on your device, and to show you adverts. " * 20


def opening(body, declared="text/html", read=opening_of):
    body = body.encode() if isinstance(body, str) else body
    return read(Response(200, {"content-type": declared}, body))


@pytest.mark.parametrize(
    ("language", "encoding", "declaration"),
    [
        *((language, "utf-8", "") for language in TEXTS),
        ("de", "cp1252", "iso-8859-1"),
        ("de", "utf-8", "iso-8859-1"),
        ("de", "ascii", ""),
        ("ru", "cp1251", "windows-1251"),
        ("ru", "koi8-r", "koi8-r"),
        ("ru", "ascii", ""),
        ("ru", "utf-16", ""),
        ("ja", "cp932", "shift_jis"),
        ("ja", "cp932", ""),
        ("ja", "euc-jp", ""),
        ("ja", "iso2022_jp", "iso-2022-jp"),
        ("zh", "gbk", ""),
        ("zh", "gbk", "utf-8"),
        ("tw", "big5", ""),
        ("ko", "cp949", ""),
    ],
)
def test_any_encoding_is_read(language, encoding, declaration):
    text = TEXTS[language]
    markup = f"<title>{text[:9]}.</title><p>{text * 6}</p>{PADDING}"
    in_page = f'<meta charset="{declaration}">' * bool(declaration) + markup
    for page, declared in ((in_page, "text/html"), (markup, f"text/html; charset={declaration}")):
        body = page.encode(encoding, "xmlcharrefreplace")
        for title, found in filter(None, [opening(body, declared), opening(body, declared, glimpse_of)]):
            assert title == f"{text[:9]}." and found.strip().startswith(text.strip())


@pytest.mark.parametrize(
    "markup",
    [
        f"<div>{TEXT}</div>",
        f"<TABLE><TR><TD><FONT SIZE=2>{TEXT}<BR>",
        TEXT,
        f"<p>{NOISE}</p><h1>Fish</h1><article>{TEXT}</article>",
        f"<p>{TEXT}</p><h1>Fish</h1>",
        f"<h1>Fish</h1>{'<div class=wrapper></div>' * 1000}<p>{TEXT}</p>",
        f"<SCRIPT>a<b; '<p>{NOISE}'</SCRIPT><style>/*{NOISE}*/</style><!-- <p>{NOISE} --><p>{TEXT}",
        f"<script>'<h1>{NOISE}'</script><p>{TEXT}",
        f"<!-- <h1>{NOISE} --><p>{TEXT}",
        f'<script src="a.js"/><!--><p>{TEXT}',
        f'<div x-data="() => {NOISE}"><p>{TEXT}',
        f'<li><a href="/">{NOISE}</a><li><a href="/"><span>{NOISE}</span></a><p>{TEXT}',
        "<p>" + TEXT.replace("Sharks", '<a href="/">Sharks</a>').replace("fish", "<b>fish</b>"),
        f'<nav><b>cookies</b></nav><a href="/"><i>cookies</i><i></i></a><select><option>cookies</select><p>{TEXT}',
        f'<p><a name="top">{TEXT}</p>',
        "".join(f"<span>{word} </span>" for word in TEXT.split()),
        f'<x-story><template shadowrootmode="open"><p>{TEXT}</p></template></x-story>',
        f'<script type="application/ld+json">{json.dumps({"@type": "Article", "articleBody": TEXT})}</script>',
    ],
    ids=range(18),
)
def test_any_markup_is_read(markup):
    body = f"<html><head><title>On\nsharks</title></head><body>{markup}{PADDING}"
    title, found = opening(body)
    found = " ".join(found.split()).removeprefix("Fish ")
    assert title == "On sharks" and found.startswith(TEXTS["en"][:30]) and "cookies" not in found
    # A glimpse may give up, but must not take other text for the page's.
    glimpse = opening(body, read=glimpse_of)
    assert glimpse is None or (glimpse[0] == title and TEXTS["en"][35:] in glimpse[1] and "cookies" not in glimpse[1])


@pytest.mark.parametrize("encoding", ["utf-8", "gbk"])
@pytest.mark.parametrize("before", ["", "1", "12"])
def test_a_paragraph_too_long_to_read_may_be_cut_within_a_character(encoding, before):
    body = f"<p>{before}{TEXTS['zh'] * 500}</p>".encode(encoding)
    assert TEXTS["zh"] in opening(body, "text/html; charset=iso-8859-1")[1]


def test_short_lines_are_read_in_their_place_but_leave_room_for_prose():
    table = "<h1>Fish</h1><table><tr><td>Order<td>Lamniformes</table>"
    assert opening(f"{table}<p>{TEXT}{PADDING}") == ("", f"Fish\nOrder\nLamniformes\n{TEXT}"[:1500])
    assert TEXTS["en"] in opening(f"<h1>Fish</h1>{'<button>Share this</button>' * 200}<p>{TEXT}")[1]


def test_the_links_of_a_small_page_are_read():
    assert "Hammerheads" in opening('<h1>Fish</h1><p>See <a href="/">Hammerheads</a>')[1]


def test_a_plain_text_is_read_with_or_without_lines():
    assert opening(f"Sharks\nHome\nAbout\n{TEXT}", "text/plain") == ("Sharks", TEXT[:1500])
    assert opening(TEXT, "text/plain") == (TEXT[:300], TEXT[:1500])
