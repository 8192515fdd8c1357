"""Which lists seem to have more, and what may be pressed on them."""

from dataclasses import replace

import pytest

from focused.documents.response import analyse
from focused.parsing.load_more import controls, has_more
from focused.scrapy_app.rendering.layouts import Layouts
from tests.pages import html, links, text

SITE = "http://a.test"
ROWS = links(*((f"/story/{number}", f"Story {number}") for number in range(5)))
SCRIPT = "<script src=/app.js></script>"
ESSAY = f"<p>{text(0, sentences=40)}</p>"
DATED = '<meta property="article:published_time" content="2024-05-06">'


def parsed(body, url=f"{SITE}/news/", head=""):
    return analyse(html(body, head=head).encode(), {}, url)


@pytest.mark.parametrize(
    "more",
    [
        "<button>Load more</button>",
        "<div class=pager><a href='#'><span>LOAD MORE</span> ↓</a></div>",
        "<p>5 of 20</p><button>Load 5 more articles</button>",
        "<div class=btn-more>点击加载更多</div>",
        "<button class=js-loadMore>Vezi mai mult</button>",
        "<button>Show more</button>",
        "<div class=commentary><button>Load more</button></div>",
        "<button type=submit class=btn-reset>\n  Load more&nbsp;&raquo;\n</button>",
        "<button onclick=addRows() data-url='/rows?sort=create_time'>Load more</button>",
        "<nav class=pagination><button>Load more</button></nav>",
        "<form><input type=button value='Load more'></form>",
        "<div id=sentinel></div>",
        "<div hx-get=/p/2 hx-trigger=revealed></div>",
        "<script src=/jquery.infinite-scroll.js></script>",
        '<script type=application/json>{"pageInfo": {"hasNextPage": true}}</script>',
        "<script>addEventListener('scroll', () => fetch('/p/2').then(show))</script>",
    ],
)
def test_a_list_that_has_more(more):
    assert has_more(parsed(ROWS + more + SCRIPT))
    assert not has_more(parsed(f"<article>{ESSAY}</article>{ROWS}{more}{SCRIPT}", head=DATED))


@pytest.mark.parametrize(
    "other",
    [
        "<a href=/older>Load more</a>",
        "<button>Load more comments</button>",
        "<button>Sign in to load more</button>",
        "<button class=load-more>Buy more</button>",
        "<button class=load-more>Купить ещё</button>",
        "<button>Cargar más comentarios</button>",
        "<button onclick='subscribe()'>Load more</button>",
        "<button data-url=/vote/3>Load more</button>",
        "<form method=post><button><span class=more>Load more</span></button></form>",
        "<button form=order>Load more</button>",
        "<button disabled>Load more</button>",
        "<div style='display: none'><button>Load more</button></div>",
        f"<nav>{ROWS}<button>More</button></nav>",
        "<aside><button>Load more</button></aside>",
        "<p>A text that is cut</p><button>Show more</button>",
        "<script>addEventListener('scroll', () => bar.className = 'stuck')</script>",
    ],
)
def test_nothing_else_is_pressed_or_sent_to_a_browser(other):
    shown = parsed(ROWS + other + SCRIPT)
    assert not has_more(shown) and not controls(shown)


@pytest.mark.parametrize(
    ("language", "label"),
    [
        ("it", "Carica altri articoli"),
        ("it", "Mostra di più"),
        ("nl", "Meer laden"),
        ("nl", "Toon meer"),
        ("pl", "Pokaż więcej"),
        ("sv", "Ladda fler"),
        ("tr", "Daha Fazla Yükle"),
        ("uk", "Показати ще"),
    ],
)
def test_load_more_is_known_in_the_language_of_its_page(language, label):
    shown = parsed(f"{ROWS}<button>{label}</button>{SCRIPT}")
    assert has_more(replace(shown, language=language))


def test_pages_like_those_that_had_no_more_are_left_alone():
    def listing(number, rows, below=""):
        return parsed(links(*(f"/story/{row}" for row in range(rows))) + below + SCRIPT, f"{SITE}/tag/{number}")

    layouts, button = Layouts(), "<button>Load more</button>"
    assert not any(layouts.has_more(listing(number, 4)) for number in range(10))
    assert not layouts.has_more(listing(10, 4, button))
    full = listing(11, 5, button)
    for gained in (False, False, True, False, False, False):
        assert layouts.has_more(full)
        layouts.record_try([full, full], gained)
    assert not layouts.has_more(full) and layouts.has_more(parsed(ROWS + button + SCRIPT))
