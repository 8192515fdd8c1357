"""The links in drop-down menus and click handlers."""

import pytest

from focused.documents.response import analyse
from focused.languages.wording import rows_for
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
        ("<select><option value='/one'>Noticias del día</select>", "/one"),
        ("<b onclick=\"location='/voter-guide'\">Voter guide</b>", "/voter-guide"),
        ("<b class=like onclick=\"location='/one'\">One <i class=icon-share></i></b>", "/one"),
        ("<button onclick=\"location='/x/3'\">Add the steel kettle to my basket</button>", None),
        ("<button aria-label=Delete onclick=\"location='/x/3'\">&times;</button>", None),
        ("<span onclick=\"location='/x/3'\"><img src=a.png alt='Buy'></span>", None),
        ("<span onclick=\"location='/x/3'\"><i class='icon icon-remove'></i></span>", None),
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


ACTIONS = """Löschen, In den Warenkorb, Ajouter au panier, Voter, Se déconnecter, Añadir a la cesta, Iniciar sesión,
    Excluir, Acquista ora, Verwijderen, In winkelwagen, Köp, Rösta, USUŃ, Głosuj, Satın Al, SİL, Удалить, Проголосовать,
    Додати в кошик, ショッピングカートに入れる, ﾛｸﾞｲﾝ, 削除, 장바구니에 담기, 삭제하기, 加入购物车, Del"""
ADDRESSES = """/artikel/3/loeschen /artikel/3/l%C3%B6schen /ajouter-au-panier/3 /in-den-warenkorb/3 /carrello/aggiungi/3
    /koszyk/dodaj/3 /index.php?route=checkout/cart/add&id=3 /posting.php?mode=delete&p=3 /del_news.php?id=3"""


def test_actions_are_known_in_each_language():
    labelled = [f"<b onclick=\"location='/x/{at}'\">{label}</b>" for at, label in enumerate(ACTIONS.split(","))]
    addressed = [f"<b onclick=\"location='{address}'\">OK</b>" for address in ADDRESSES.split()]
    assert parsed("".join(labelled + addressed)).links == ()
    assert all(row.actions for row in rows_for(None))
