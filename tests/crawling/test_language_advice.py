"""What a crawl says and asks when its topic and its pages are in other languages than English and Chinese."""

from contextlib import closing

import pytest

from focused import api
from focused.modes.replay import Replay
from focused.records import Response
from focused.relevance.training.train import current_model
from focused.seeds.queries import Queries
from focused.topic.folder import Topic
from tests.pages import html, links

GERMAN = (
    "Die Folien einer Präsentation lassen sich mit wenigen Klicks sortieren, und das Programm merkt sich die Folge. "
)


def advice_for(path, **options):
    def source(url):
        body = html(f"<p>{url} {GERMAN * 3}</p>{links(*(f'/{number}' for number in range(6)))}", url)
        return None if url.endswith("robots.txt") else Response(200, body=body.encode())

    replay = Replay({"topic": path / "t", "data": path / "data"} | options, source)
    with closing(replay) as crawl:
        list(replay.run())
        return crawl.finish(crawl.ending()).advice


def test_the_summary_says_when_the_topic_has_no_words_in_the_pages_language(tmp_path):
    api.new(tmp_path / "t", about="Presentations and their slides", seeds="http://a.test/")
    keywords = tmp_path / "t/keywords.txt"
    [line] = advice_for(tmp_path)
    assert line.startswith("100% of the pages are in German, but the topic has no words in German.")
    assert str(keywords) in line
    assert advice_for(tmp_path, languages="en") == []
    keywords.write_text(keywords.read_text() + "Folien\n")
    assert advice_for(tmp_path) == []


@pytest.mark.parametrize(
    ("about", "query"),
    [("図形とグラフ", {"図形", "グラフ"}), ("차트와 그래프", {"차트", "그래프"}), ("львы и тигры", {"львы", "тигры"})],
)
def test_an_engine_is_asked_in_the_topics_language(tmp_path, about, query):
    api.new(tmp_path / "t", about=about)
    topic = Topic(tmp_path / "t")
    model = current_model(topic, tmp_path / "model")
    assert set(Queries(topic, model, ()).next([], model, [], broad=False).split()) == query
