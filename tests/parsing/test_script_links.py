"""The links in drop-down menus and click handlers."""

import pytest

from focused.documents.response import analyse
from tests.pages import html

SITE = "http://a.test"


def parsed(body, url=f"{SITE}/news/", head=""):
    return analyse(html(body, head=head).encode(), {}, url)


OPTIONS = "<option value=''>Choose<option value='{}'>One<option disabled value='/off'>Off"


@pytest.mark.parametrize(
    ("markup", "found"),
    [
        (f"<select onchange='location=this.value'>{OPTIONS.format('one')}</select>", "/news/one"),
        (f"<SELECT>{OPTIONS.format('/one')}</SELECT>", "/one"),
        (f"<select onchange=\"MM_jumpMenu('parent',this,0)\">{OPTIONS.format('../one')}</select>", "/one"),
        (
            "<select onChange=\"window.location.href = '/y/' + this.options[this.selectedIndex].value + '.html';\">"
            f"{OPTIONS.format('2024')}</select>",
            "/y/2024.html",
        ),
        (
            "<table><tr onclick=\"document.location.href='/one'\"><td>Why the council will vote to buy it</table>",
            "/one",
        ),
        ("<button onclick='location.assign(\"\\/senate-vote\"); return false'>Read</button>", "/senate-vote"),
        ("<a href=\"javascript:void(window.open('one.html','_blank'))\">One</a>", "/news/one.html"),
        ("<b onclick=\"location='/s?q=vote&like_count=1'\">Hits</b>", "/s?q=vote&like_count=1"),
        ("<li onclick=\"location.hash='/story/3'\">Three</li>", "/news/#/story/3"),
        (f"<select name=zone>{OPTIONS.format('Europe/Paris')}</select>", None),
        (f"<form><select onchange='this.form.submit()'>{OPTIONS.format('/one')}</select></form>", None),
        ("<button onclick=\"location='/story/' + id\">Read</button>", None),
        ("<button onclick=\"if (confirm('Sure?')) location='/x/3'\">OK</button>", None),
        ("<input type=button value='Buy now' onclick=\"location='/x/3'\">", None),
        ("<button onclick=\"location='/x/3'\">删除</button>", None),
        ("<div onclick=\"location='/add-to-cart/3'\">+</div>", None),
        ("<div onclick=\"location='/a.php?do=deleteItem'\">x</div>", None),
        ("<div onclick=\"setLocation('/x'); geolocation='/y'\">x</div>", None),
        ("<a rel=nofollow onclick=\"location='/x'\">x</a>", None),
        ("<i onclick=\"window.open('http://b.test/?u=http%3A%2F%2Fa.test')\"></i>", None),
        ("<meta name=robots content=nofollow><b onclick=\"location='/x'\">x</b>", None),
    ],
    ids=lambda value: "",
)
def test_menus_and_click_handlers_are_links(markup, found):
    assert [link.url for link in parsed(markup).links] == ([SITE + found] if found else [])
