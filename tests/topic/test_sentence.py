"""A topic from one sentence."""

import os
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from focused import api
from focused.errors import FocusedError
from focused.topic.options import read_options
from focused.topic.terms.keywords import keywords_text, parse_keywords
from focused.topic.terms.sentence import terms_of
from tests.released.unpacked import focused


@pytest.mark.parametrize(
    ("sentence", "wanted", "unwanted"),
    [
        ("solid-state battery research and makers, not phone reviews", "solid-state|battery|makers", "phone reviews"),
        ("I want pages about whales except orcas", "whales", "orcas"),
        ("Not football, but tennis", "tennis", "football"),
        ("bread recipes without gluten or nuts. Sourdough too", "bread|Sourdough", "gluten|nuts"),
        ("not only lions but also tigers", "lions|tigers", ""),
        ('The film "Not Another Teen Movie"', "Not Another Teen Movie", ""),
        ("battery makers, not battery reviews", "battery", "battery reviews"),
        ("C++ and C# compilers", "C++|compilers", ""),
        ("固态电池的研究和厂商，不要手机评测", "固态|电池|厂商", "手机评测"),
        ("茶叶种植，不包括咖啡", "茶叶", "咖啡"),
        ("除了足球以外的体育新闻", "体育", "足球"),
        ("新能源汽车，二手车除外", "汽车", "二手车"),
        ("储能电站，也不想看广告", "储能", "广告"),
        ("不锈钢和不粘锅", "不锈钢", ""),
    ],
)
def test_terms_for_and_against(sentence, wanted, unwanted):
    weights = {keyword.terms[0]: keyword.weight for keyword in terms_of(sentence)}
    assert all(weights[term] > 0 for term in wanted.split("|"))
    against = {term for term, weight in weights.items() if weight < 0}
    assert against >= set(unwanted.split("|")) if unwanted else not against


def weights_of(sentence):
    return {keyword.terms[0]: keyword.weight for keyword in terms_of(sentence)}


@pytest.mark.parametrize(
    ("sentence", "subjects", "lesser"),
    [
        ("News about cricket", "cricket", "News"),
        ("Opera reviews", "Opera", "reviews"),
        ("Books about sailing", "sailing", "Books"),
        ("Breeds of sheep", "sheep", "Breeds"),
        ("The history of origami", "origami", "history"),
        ("Electric bicycles", "Electric bicycles|bicycles", "Electric"),
        ("Printer drivers and SANE", "Printer drivers|SANE", "drivers"),
        ("Game theory", "Game theory", "Game|theory"),
        ("Castles in Wales, Scotland and Ireland", "Castles", "Wales|Scotland|Ireland"),
        ("Prime ministers of the United Kingdom", "Prime ministers", "United Kingdom|United|Kingdom"),
        ("The lighthouses of the world", "lighthouses", "world"),
        ("Cheeses made from goat milk", "Cheeses", "made|Cheeses made|goat milk|milk"),
        ("Birds living in cities", "Birds", "living|cities"),
        ("Birds of prey", "Birds of prey", "prey"),
        ("Treatment of migraine in children", "migraine", "Treatment|children"),
        ("Caring for orchids", "orchids", "Caring"),
        ("Pests in gardens, such as aphids and slugs", "Pests|aphids|slugs", "gardens"),
        ("Knitting for beginners: lace and socks", "Knitting|lace|socks", "beginners"),
        ("Home pages of potters", "potters", "Home|Homepages"),
        ("Tea and kombucha", "Tea|kombucha", ""),
        ("Interviews and reviews", "Interviews|reviews", ""),
        ("关于围棋的新闻", "围棋", "新闻|关于"),
        ("国安的最新消息", "国安", "最新|消息"),
        ("咖啡机评测", "咖啡机", "评测"),
        ("云南的野生菌", "野生菌", "云南"),
        ("用于酿酒的葡萄", "葡萄", "酿酒"),
        ("多肉植物的养护技巧", "多肉植物", "养护|技巧"),
        ("世界各地的灯塔", "灯塔", "世界|各地"),
        ("传统乐器，比如古筝和琵琶", "传统乐器|古筝|琵琶", "传统"),
        ("如何训练导盲犬", "导盲犬", "训练"),
    ],
)
def test_the_subject_outweighs_the_rest(sentence, subjects, lesser):
    weights = weights_of(sentence)
    assert max(weights.values()) == 1
    assert all(weights[term] >= 0.6 for term in subjects.split("|")), weights
    assert all(weights.get(term, 0) < 0.5 for term in lesser.split("|")), weights


def test_a_genre_counts_against_the_topic_only_where_it_is_what_is_unwanted():
    assert weights_of("Chess, not interviews")["interviews"] < -0.5
    assert weights_of("Woodworking, not news about furniture").keys() == {"Woodworking", "furniture"}


def test_jieba_waits_for_chinese_and_leaves_no_trace(tmp_path):
    program = (
        "import sys; from focused.topic.terms.sentence import terms_of\n"
        "terms_of('News about chess'); assert 'jieba' not in sys.modules\n"
        "terms_of('围棋新闻'); assert 'jieba.posseg' in sys.modules"
    )
    done = subprocess.run([sys.executable, "-c", program], env={**os.environ, "TMPDIR": tmp_path}, capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
    assert not any(tmp_path.iterdir())


@given(
    st.text(max_size=60)
    | st.lists(st.sampled_from([*'not 不要 电池 cell " 《 》 , | - # : 3 “ ”'.split(), " "])).map("".join)
    | st.lists(st.sampled_from([*"l' de eau nicht z.B. « » 以外 の 猫 는 제외 。 、 ,".split(), " "])).map("".join),
    st.sampled_from(["en", "zh", "de", "fr", "ru", "ja", "ko", "tr", "th"]),
)
def test_the_terms_of_any_sentence_survive_their_file(sentence, language):
    terms = terms_of(sentence, language)
    assert parse_keywords(keywords_text(terms), "", lambda _: None) == terms


def test_new_shows_the_terms_and_keeps_the_sentence(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sentence = 'lithium "battery" cells, not football'
    assert "football: -" in focused("new", "cells", "--about", sentence, "--dry-run")
    assert not any(tmp_path.iterdir())
    printed = focused("new", "cells", "--about", sentence, "--keywords", "lithium: 3")
    assert "to edit in topics/cells/keywords.txt" in printed and "focused seeds cells" in printed
    assert "lithium: 3\n" in (tmp_path / "topics/cells/keywords.txt").read_text()
    assert read_options(tmp_path / "topics/cells/topic.toml", {}).about == sentence
    on, off = api.classify("cells", "Lithium battery cells", "The battery of the football team. Football!")
    assert on["on_topic"] and not off["on_topic"]


@pytest.mark.parametrize(("sentence", "cause"), [("not football", "what is wanted"), ("cat " * 600, "limit")])
def test_a_sentence_that_is_no_use_leaves_nothing(tmp_path, sentence, cause):
    with pytest.raises(FocusedError, match=cause):
        api.new(tmp_path / "topic", about=sentence)
    assert not any(tmp_path.iterdir())
