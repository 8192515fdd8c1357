"""A crawl weighs each page, and the links on it, in that page's language."""

from benchmarks.replays import crawl, source_from
from focused.api import Collection
from tests.pages import html

GERMAN = "Das ist die Liste mit allen Seiten, die wir haben, und Sie können jede von ihnen lesen, wenn Sie möchten."


def test_a_keyword_inside_a_compound_steers_and_keeps(tmp_path):
    anchors = ["Wetterberichte", "Kochrezepte", "Sportvereine", "Batteriezellen", "Stadtführungen", "Gartenmöbel"]
    links = "".join(f'<li><a href="/{number}">{anchor}</a></li>' for number, anchor in enumerate(anchors))
    web = {f"http://a.test/{n}": html(f"<p>{anchor}. {GERMAN}</p>", anchor) for n, anchor in enumerate(anchors)}
    web["http://a.test/"] = html(f"<main><p>{GERMAN}</p><ul>{links}</ul></main>", "Liste")
    topic = tmp_path / "topic"
    topic.mkdir()
    (topic / "seeds.txt").write_text("http://a.test/\n")
    (topic / "keywords.txt").write_text("Batterien\n")
    source = source_from({url: page.encode() for url, page in web.items()})
    assert crawl(source, topic=topic, data=tmp_path / "data", max_pages=2) == ["http://a.test/", "http://a.test/3"]
    assert [item.title for item in Collection(tmp_path / "data").items()] == ["Batteriezellen"]
