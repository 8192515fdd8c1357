"""Which of an archive's pages get past the sieve."""

from dataclasses import replace

import numpy as np
import pytest
from opencc import OpenCC

from focused.mining.glance import Glance
from focused.mining.mine import mine
from focused.mining.sieve import Sieve
from focused.modes.captures import Capture
from focused.records import Response
from focused.relevance.judge import Judge
from focused.relevance.lexicon import Lexicon
from focused.relevance.model_files import load_model
from focused.relevance.training.train import model_and_samples, train
from focused.topic.folder import Topic
from focused.topic.options import Options
from tests.crawling.test_mine import warc
from tests.crawling.test_mine_opening import PADDING, TEXTS, opening
from tests.pages import html, off, page, write_samples


def passes(topic, model, *bodies, threshold=None, glance=None):
    judge = Judge(topic, model, Options())
    sieve = Sieve(model, glance, lambda parsed: judge.score(judge.features(parsed))[0], "focused", threshold)
    responses = (Response(200, {"content-type": "text/html"}, body) for body in bodies)
    passing = sieve.passing({number: Capture("http://a.test/", one, True) for number, one in enumerate(responses)})
    return [number in passing for number in range(len(bodies))]


def test_samples_let_through_what_the_model_would_keep(tmp_path):
    write_samples(tmp_path / "topic")
    topic = Topic.find(tmp_path / "topic")
    model = train(topic, tmp_path / "model").model
    bodies = [made("a", language=language).encode() for made in (page, off) for language in ("en", "zh")]
    assert passes(topic, model, *bodies, b"%PDF-1.7") == [True, True, False, False, True]
    assert all(passes(topic, model, *bodies, threshold=0))
    # A model may know a topic mostly by the words that its pages lack.
    against = replace(model.weights, values=np.minimum(model.weights.values, 0) * 2)
    assert passes(topic, replace(model, weights=against, intercept=0.9), *bodies) == [True, True, False, False]


@pytest.fixture
def with_samples(tmp_path):
    write_samples(tmp_path / "topic")
    topic = Topic.find(tmp_path / "topic")
    return topic, *model_and_samples(topic, tmp_path / "model")


def test_a_glance_tells_the_sides_apart_in_any_case_and_form_of_chinese(with_samples):
    glance = Glance.fit(*with_samples[1:])
    texts = [opening(made("a", language=language))[1] for made in (page, off) for language in ("en", "zh")]
    for spell in (str, str.upper, OpenCC("s2t").convert):
        assert glance.passes([("", spell(text)) for text in texts]) == [True, True, False, False]
    assert glance.passes([]) == []
    assert glance.passes([("", ""), ("\ud800", "😀 12"), ("", texts[2])]) == [True, True, False]


def test_a_glance_rejects_only_a_page_that_it_can_read_and_yields_to_a_low_threshold(with_samples):
    topic, model, samples = with_samples
    glance = Glance.fit(model, samples)
    large = page("a", extra=PADDING)
    bodies = large.encode(), large.encode("utf-16"), page("a").encode(), b"%PDF-1.7"
    assert all(passes(topic, model, *bodies, glance=glance))
    strict = replace(glance, least=9.0)
    assert passes(topic, model, *bodies, glance=strict) == [False, True, True, True]
    assert all(passes(topic, model, *bodies, glance=strict, threshold=0.2))


def test_there_is_no_glance_where_the_samples_have_no_say(with_samples):
    _, model, samples = with_samples
    assert Glance.fit(replace(model, provisional=True), samples) is None
    in_english = replace(model, sample_counts=np.array([10.0, 0.0]))
    assert Glance.fit(replace(in_english, lexicon=Lexicon([(["shark"], 1.0)])), samples)
    assert Glance.fit(replace(in_english, lexicon=Lexicon([(["鲨鱼"], 1.0)])), samples) is None


def test_a_model_that_is_stored_gives_the_same_glance(with_samples, tmp_path):
    topic, model, samples = with_samples
    again = Glance.fit(*model_and_samples(topic, tmp_path / "model"))
    assert np.array_equal(again.weights.values, Glance.fit(model, samples).weights.values)


@pytest.mark.parametrize(
    ("language", "keyword", "encoding"),
    [("de", "Fisch", "cp1252"), ("ru", "акула", "cp1251"), ("ja", "サメ", "cp932"), ("tw", "鲨鱼", "big5")],
)
def test_a_keyword_is_found_in_its_other_forms_and_in_any_encoding(tmp_path, language, keyword, encoding):
    (tmp_path / "keywords.txt").write_text(keyword, encoding="utf-8")
    topic = Topic.find(tmp_path)
    model = train(topic, tmp_path / "model").model
    on_topic = html(f"<div>{TEXTS[language] * 3}</div>{PADDING}", head=f'<meta charset="{encoding}">').encode(encoding)
    assert passes(topic, model, on_topic, off("a").encode()) == [True, False]


@pytest.mark.slow
def test_a_keyword_is_not_taken_for_common_because_only_pages_with_it_are_stored(tmp_path):
    (topic := tmp_path / "topic").mkdir()
    (topic / "keywords.txt").write_text("zinc\nvanadium")
    named = {number: "zinc and vanadium" if number == 0 else "zinc" for number in range(20)}
    pages = {f"http://a{number}.test/": page(number, extra=f"<p>It has {name}.</p>") for number, name in named.items()}
    others = {f"http://b.test/{number}": off(number) for number in range(180)}
    (archive := tmp_path / "a.warc.gz").write_bytes(warc(pages | others))
    assert mine({"topic": topic, "data": tmp_path / "data"}, [str(archive)], None, 1, None, "")["judged"] == 20
    # It is on a tenth of the pages, and on all that were stored.
    assert load_model(tmp_path / "data" / "refitted").keyword_weights[0] == pytest.approx(0.91, abs=0.01)
