import pickle
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from focused.documents.response import analyse
from focused.parsing import limits
from focused.parsing.directives import refresh_target, robots_directives
from tests.pages import html, page, text


def parse(markup, **headers):
    return analyse(markup.encode(), headers or {}, "http://a.test/dir/page")


def test_main_text_leaves_out_menus_and_scripts():
    found = parse(
        html(
            f"<nav><a href=/>Home</a></nav><script>x=1</script><main><p>{text(1)}</p></main><footer>Legal</footer>",
            " A\n title ",
        )
    )
    assert (found.title, found.text, found.language) == ("A title", text(1), "en")


def test_a_link_has_its_anchor_surroundings_and_block():
    body = "<main><p>Cells age with <a href=x>each cycle</a> of charging.</p></main><ul class=menu>"
    first, second, third = parse(html(body + "<li><a href=/y><img alt=Why></a><li><a href=/z>Z</a></ul>")).links
    assert (first.url, first.anchor, first.context.split()) == (
        "http://a.test/dir/x",
        "each cycle",
        "Cells age with of charging.".split(),
    )
    assert second.anchor == "Why"
    assert (second.block, second.group) == (third.block, third.group) != (first.block, first.group)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_english_with_a_single_curly_quote(encoding):
    content = f"{text(1)} It’s here."
    assert analyse(html(f"<p>{content}</p>").encode(encoding), {}, "").text == content


@pytest.mark.parametrize(
    ("language", "content"),
    [
        ("ja", "このダイアログでは、スライドに使うレイアウトをえらぶことができます。"),
        ("ja", "LibreOffice Impress で PDF や SVG にエクスポートするには、File メニューを開きます。"),
        ("ko", "LibreOffice Impress에서 PDF 또는 SVG로 내보내려면 File 메뉴를 엽니다."),
        ("zh", "《鬼滅の刃》是一部日本漫画，改编的动画在中国也很受欢迎，剧场版的票房打破了纪录。"),
        ("ru", "Чтобы сохранить файл, выберите команду меню и укажите имя. Click the button to save it."),
        ("ru", "Правительство вчера одобрило новый план по защите рек и лесов, но денег на него пока не хватает."),
        ("bg", "Правителството одобри вчера нов план за опазване на реките и горите, но парите не са достатъчни."),
        ("en", "Victor Basili\nProfessor\nComputer Science Department\nOffice: AVW 4111\nPublications\nCourses"),
    ],
)
def test_the_language_of_a_page(language, content):
    assert parse(html(f"<p>{content}</p>")).language == language


def test_chinese_with_many_latin_names_is_chinese():
    assert parse(html("<p>Tesla Model Y 的 LFP 电池由 CATL 供应，续航比上一代更长，充电也更快。</p>")).language == "zh"


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["NONE"], {"noindex", "nofollow"}),
        (["noindex,follow"], {"noindex"}),
        (["otherbot: noindex, nofollow"], set()),
        (["otherbot: noindex", "focused: nofollow"], {"nofollow"}),
        (["unavailable_after: 25 Jun 2010 15:00:00 PST, noindex"], {"noindex"}),
        (["max-image-preview:none", "max-image-preview: none", "focused: max-image-preview : none"], set()),
        (["noindex max-image-preview:none", "max-snippet:-1; nofollow"], {"noindex", "nofollow"}),
        (["unavailable_after: Friday, 25-Jun-10 15:00:00 GMT, nofollow"], {"nofollow"}),
        (["unavailable_after: 2030-01-01T10:00:00+08:00, max-other: large, nofollow"], {"nofollow"}),
        (["otherbot: noindex, Focused/0.1: NoFollow", "360spider: none", "focused-news: none"], {"nofollow"}),
        (["follow, index", "noindex，nofollow"], {"noindex", "nofollow"}),
        (["nofollow: true", "noindexing, nosnippet"], {"nofollow"}),
    ],
)
def test_robots_directives(values, expected):
    assert robots_directives({"x-robots-tag": "\n".join(values)}, "focused") == expected


@pytest.mark.parametrize(
    ("content", "expected"), [("0;URL='/a b'", (0, "/a b")), ("5, /x", (5, "/x")), ("300", None), ("x;url=/y", None)]
)
def test_refresh(content, expected):
    assert refresh_target(content) == expected


def test_canonical_from_a_tag_or_a_header():
    assert parse(page(1, head='<link rel="canonical" href="/a">')).canonical == "http://a.test/a"
    assert parse(page(1), link='</s.css>; rel=preload, </b>; rel="canonical"').canonical == "http://a.test/b"


def test_deep_nesting_is_cut_and_what_came_before_is_kept():
    found = parse(page(1, "/next") + "<div>" * 100_000)
    assert found.notes == {"nested too deep": 1}
    assert text(1) in found.text and len(found.links) == 1


def test_a_long_page_of_unclosed_tags_is_not_deep():
    assert not parse(html("<table>" + "<tr><td><font><b>cell</td>" * 3000 + "</table>" + "<p>words<br>" * 6000)).notes


@pytest.mark.slow
def test_links_past_the_limits_are_counted():
    many = "".join(f"<a href=/{number}>x</a>" for number in range(limits.MAX_LINKS + 5))
    found = parse(html(f"<a href=/{'x' * 5000}>long</a>{many}"))
    assert found.notes == {"too many links": 1, "link too long": 1}
    assert len(found.links) == limits.MAX_LINKS - 1


def test_a_page_keeps_its_tree_through_changes_threads_and_processes(monkeypatch):
    faults = []
    monkeypatch.setattr(sys, "unraisablehook", faults.append)
    pages = [analyse(b"<p>Cells", {}, "http://a.test/")]
    assert replace(pages[0], title="Other").lazy_tree.get() is pages[0].lazy_tree.get()
    assert replace(pages[0], markup="<p>Packs").document.query_selector("p").text == "Packs"
    assert pickle.loads(pickle.dumps(pages[0])).document.query_selector("p").text == "Cells"
    with ThreadPoolExecutor(1) as thread:
        assert thread.submit(lambda: pages.pop().document.query_selector("p").text).result() == "Cells"
    assert faults == []
