"""Chunks with fragments and offsets, questions and their passages, and exporting what a search finds."""

import shutil
import sqlite3
from contextlib import closing
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from focused import api
from focused.extract.chunks.plain_text import plain_text
from focused.extract.chunks.splitting import Chunking, split_item, split_markdown
from focused.extract.content import markdown as syntax
from focused.project.paths import find_crawl
from focused.search.query_parser import parse
from tests.collection.test_export import run
from tests.pages import html, text
from tests.workspace import Workspace, json_lines

MANUAL, NEWS, CHINESE, TITLED = (f"http://h0.test/{name}" for name in ("manual", "news", "zh", "titled"))
BODY = f"""<main><p>{text(1)}</p>
<section id="usage"><h2>Usage</h2><p>Read <a href="/a/long/address">the <b>whole</b> guide</a> before you start.</p>
<dl><dt id="Pack">class Pack</dt><dd><p>A pack holds several cells, and reports on them.</p>
  <dl><dt id="Pack.drain">drain(rate)</dt><dt>drain()</dt><dd><p>Empty a pack safely for shipping by air.</p></dd></dl>
  <p>Packs can be compared with each other.</p></dd></dl>
<p>That is the whole of the interface.</p><h3>Limits</h3><p>No more than nine cells will fit.</p></section>
<h2><span id="冬 天">Winter</span></h2><p>Warm the cells in a zeppelin before charging.</p>
<h2><a name="old"></a>History</h2><p>The first packs were made of lead.</p></main>"""
WEB = {
    MANUAL: html(BODY, "The manual"),
    NEWS: html(f"<main><p>{text(2)}</p><p>A zeppelin is in the air.</p></main>", "News"),
    CHINESE: html(
        f"<main><p>{text(3, language='zh')}</p><p>飞艇在冬天需要预热。</p></main>", "消息", "<meta charset=utf-8>"
    ),
    TITLED: html(f"<main><p>{text(4)}</p></main>", "What is a zeppelin"),
}


@pytest.fixture(scope="module")
def work(tmp_path_factory, trained):
    work = Workspace(tmp_path_factory.mktemp("passages"), trained).seeds(*WEB)
    work.replay(WEB, threshold=0)
    work.collection = api.Collection(work.data)
    return work


def test_chunks_have_the_headings_and_fragments_of_their_page(work):
    chunks = [chunk for chunk in work.collection.chunks(plain_text=True) if chunk["item_url"] == MANUAL]
    assert [(chunk["url"].removeprefix(MANUAL), chunk["headings"], chunk["text"][-22:]) for chunk in chunks[1:]] == [
        ("#usage", ["Usage"], "uide before you start."),
        ("#Pack", ["Usage", "class Pack"], ", and reports on them."),
        ("#Pack.drain", ["Usage", "class Pack", "drain(rate), drain()"], "y for shipping by air."),
        ("#Pack", ["Usage", "class Pack"], "pared with each other."),
        ("#usage", ["Usage"], "hole of the interface."),
        ("#usage", ["Usage", "Limits"], "n nine cells will fit."),
        ("#%E5%86%AC%20%E5%A4%A9", ["Winter"], "pelin before charging."),
        ("#old", ["History"], "cks were made of lead."),
    ]
    assert chunks[1]["text"] == "Usage\n\nRead the whole guide before you start."
    markdown = work.items()[MANUAL].markdown
    assert all(plain_text(markdown[chunk["start"] : chunk["end"]]).text == chunk["text"] for chunk in chunks)


def test_an_item_that_was_stored_without_anchors_has_chunks_and_passages(work, tmp_path):
    shutil.copytree(work.data, tmp_path / "data")
    shutil.copytree(work.topic, tmp_path / "topic")
    with closing(sqlite3.connect(find_crawl(tmp_path / "data").database)) as db, db:
        db.execute("UPDATE item_content SET content = json_remove(content, '$.anchors')")
    collection = api.Collection(tmp_path / "data")
    found = [(chunk["url"], chunk["headings"][-1:]) for chunk in collection.chunks(query="shipping")]
    assert found == [(MANUAL, headings) for headings in ([], ["Usage"], ["Limits"], ["Winter"], ["History"])]
    assert collection.search("shipping")["hits"][0]["passages"][0]["headings"] == ["Usage"]


def test_without_markdown_the_offsets_are_in_the_text():
    written = "1. a_b *c* www.example.org\n\n\n  # Second   line [x].\nThe third line."
    chunks = split_item("", written, (), Chunking(30, plain=True))
    assert [written[chunk.start : chunk.end] for chunk in chunks] == [
        "1. a_b *c* www.example.org",
        "# Second   line [x].",
        "The third line.",
    ]


@pytest.mark.parametrize(
    ("markdown", "plain"),
    [
        ("[**a** `[b](c)`](http://x.test/a_b) \\*d\\* `` e`f ``", "a [b](c) *d* e`f"),
        ("[![A cat](http://x.test/c.png)](http://x.test/)\n\n> ## Note\n>\n> ~~\\$90~~ \\$70", "Note\n\n$70"),
        ("```py\n# a *b*\n\n\n> c\n```\n\n$a_i * [b]$", "# a *b*\n\n\n> c\n\n$a_i * [b]$"),
        ("| a | *b* |\n| --- | --- |\n| 1 | 2 |", "| a | b |\n| 1 | 2 |"),
    ],
)
def test_plain_text(markdown, plain):
    assert plain_text(markdown).text == plain


@settings(max_examples=60)
@given(st.lists(st.sampled_from([*"\\`*_[]()<>#|~$!-. 1电", "www.a.org", "word"]), max_size=12).map("".join))
def test_plain_text_undoes_escaping(written):
    assert plain_text(syntax.plain_line(written)).text == " ".join(written.split())


def test_addresses_take_no_room_in_plain_chunks():
    markdown = " ".join(f"[Word {number}.](http://x.test/{'long' * 20})" for number in range(10))
    texts = [chunk.text for chunk in split_markdown(markdown, Chunking(40, plain=True))]
    assert texts == ["Word 0. Word 1. Word 2. Word 3. Word 4.", "Word 5. Word 6. Word 7. Word 8. Word 9."]


@pytest.mark.parametrize("separator", [" ", "\n\n"])
def test_chunks_overlap_by_whole_sentences_within_a_section(separator):
    markdown = separator.join(f"Sentence {number}." for number in range(10, 30)) + "\n\n## Next\n\nLast."
    *chunks, last = split_markdown(markdown, Chunking(70, overlap=20))
    assert last.text == "## Next\n\nLast." and len(chunks) > 4
    assert all(len(chunk.text) <= 70 and chunk.text == markdown[chunk.start : chunk.end] for chunk in chunks)
    assert all(before.text[-12:] == after.text[:12] for before, after in pairwise(chunks))


@pytest.mark.parametrize(
    ("query", "telling"),
    [
        ("How do I read a file's size?", ["read", "file", "size"]),
        ("why can't json.dumps() take C++", ["json.dumps", "take", "c++"]),
        ('What does -v do in "strict mode"? site:a.test', ["v", '"strict mode"']),
        ("电池为什么在冬天需要预热", ["电池", "冬天", "需要", "预热"]),
        ("Wie drucke ich eine Seite", ["drucke", "seite"]),
        ("Qu'est-ce que l’énergie solaire", ["énergie", "solaire"]),
        ("¿Cómo se imprime una diapositiva", ["imprime", "diapositiva"]),
        ("как вставить диаграмму в слайд", ["вставить", "диаграмму", "слайд"]),
        ("スライドの印刷はなぜできないのですか", ["スライド", "印刷"]),
        ("차트를 어떻게 삽입하나요", ["차트", "삽입"]),
        ("die casting?", ["die", "casting"]),
        ("Who was the man in the war", ["man", "war"]),
        ("Tesla 的电池 is what?", ["tesla", "电池"]),
        *(
            (query, None)
            for query in ["die hard film", "mu opioid receptor", "comment syntax python", "電気自動車の電池"]
        ),
        *((query, None) for query in ["WHO report 2020", "will smith films", "how to cook -pork", "what is it?"]),
    ],
)
def test_questions_are_told_from_keywords(query, telling):
    parsed = parse(query)
    assert (parsed.telling if parsed.is_question else None) == telling


@pytest.mark.parametrize(
    "query", ["How should I empty a pack before posting it by air?", "empty the pack for air freight"]
)
def test_a_sentence_finds_its_passage(work, query):
    found = work.collection.search(query)
    [hit] = found["hits"]
    best = hit["passages"][0]
    assert (
        best["url"] == f"{MANUAL}#Pack.drain" and "Empty a pack" in hit["snippet"] and "air" in found["telling_words"]
    )
    assert work.collection.page(best["url"])["markdown"][best["start"] :].startswith("drain(rate)")


def test_a_question_needs_most_of_its_words(work):
    def urls(query):
        return [hit["url"] for hit in work.collection.search(query)["hits"]]

    assert urls("飞艇为什么要在冬天预热？") == [CHINESE]
    assert urls("What is a zeppelin?")[0] == TITLED
    assert urls("Who painted the zeppelin in Mongolia?") == urls("zeppelin air freight") == []
    assert urls('Is the zeppelin "in the air"?') == [NEWS]


def test_the_command_shows_passages_and_exports_what_it_finds(work, capsysbinary):
    run("search", work.data, "How do I empty a pack for shipping?")
    assert f"class Pack > drain(rate), drain()  {MANUAL}#Pack.drain" in capsysbinary.readouterr().out.decode()
    run("export", work.data, "--query", "zeppelin -shipping")
    assert {item["url"] for item in json_lines(capsysbinary.readouterr().out.decode())} == {NEWS, TITLED}
    flags = "--format chunks --chunk-size 100 --chunk-overlap 30 --plain-text --query shipping"
    run("export", work.data, *flags.split())
    chunks = json_lines(capsysbinary.readouterr().out.decode())
    assert chunks == list(work.collection.chunks(100, 30, plain_text=True, query="shipping"))
    assert {chunk["item_url"] for chunk in chunks} == {MANUAL}
    assert not list(work.collection.items(query="mongolia"))


def test_one_call_searches_all_topics(work, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name, urls in {"a": [MANUAL, CHINESE], "b": [NEWS], "uncrawled": []}.items():
        (topic := tmp_path / "topics" / name).mkdir(parents=True)
        (topic / "keywords.txt").write_text("battery")
        (topic / "seeds.txt").write_text("\n".join(urls))
        if urls:
            work.replay(WEB, topic=topic, data=tmp_path / "data" / name, threshold=0)
    question = "Is a zeppelin in the air?"
    pages = [api.search(question, page, 1) for page in (1, 2)]
    assert [(hit["topic"], hit["url"]) for found in pages for hit in found["hits"]] == [("b", NEWS), ("a", MANUAL)]
    assert (pages[0]["total"], pages[0]["failed"]) == (2, {})
    run("search", "--all", "zeppelin", "-shipping", "--json")
    assert [hit["topic"] for hit in json_lines(capsys.readouterr().out)] == ["b"]
    with pytest.raises(api.FocusedError, match="takes a date"):
        api.search("after:never")

    assert api.search("2030年 飞艇")["dropped"] == ["2030年"]
    (topic := tmp_path / "topics" / "uncrawled").joinpath("seeds.txt").write_text(CHINESE)
    dated = {CHINESE: WEB[CHINESE].replace("飞艇在", "2030年，飞艇在")}
    work.replay(dated, topic=topic, data=tmp_path / "data" / topic.name, threshold=0)
    assert api.search("2030年 飞艇")["dropped"] == []
