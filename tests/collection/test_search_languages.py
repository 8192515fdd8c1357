"""One collection in several languages: each item is matched in its own."""

import pytest

from focused.api import Collection
from focused.records import Response
from tests.pages import html
from tests.released.web import multilingual
from tests.workspace import Workspace

MORE = {
    "plans": "Die Ziele des Planes der Stadt sind nicht klar, denn die Preise für das Brot und die Milch steigen.",
    "plan": "This is the plan for the bridge of the town, and it is open to the public from the first of the month.",
    "ko": "새 전기자동차는 배터리를 밤에 충전합니다. 정비소에서 매주 전압을 측정하고 그 결과를 기록합니다.",
    "food": "佐々木さんは時々たこやきを作ります。人々はそれを楽しみにしています。",
    "meal": "代々木の店では、すきやきとはちみつを売っています。とてもおいしいと評判です。",
    "th": "แบตเตอรี่ของรถรางจะถูกชาร์จในเวลากลางคืน และช่างจะนำเสนอผลการตรวจสอบทุกสัปดาห์",
    "zh": "电车的电池在夜间充电，工厂每周测定电压和温度，并且记录结果。",
}


@pytest.fixture(scope="module")
def collection(tmp_path_factory, trained):
    web = {
        url: Response(200, body=reply["body"].encode())
        for url, reply in multilingual().items()
        if not url.endswith("/")
    }
    web |= {f"http://tram.test/{name}": html(f"<main><p>{text}</p></main>", "Tram") for name, text in MORE.items()}
    work = Workspace(tmp_path_factory.mktemp("languages"), trained).seeds(*web)
    work.replay(web, threshold=0)
    return Collection(work.data)


@pytest.mark.parametrize(
    ("query", "marked"),
    [
        ("Bahn", {"de": ["bahnen"]}),
        ("Bahn - Nacht", {"de": ["bahnen", "Nacht"]}),
        ("Werkstatt Geraet", {"de": ["Werkstätten", "Gerät"]}),
        ('"литиевый аккумулятор"', {"ru": ["Литиевые аккумуляторы"]}),
        ("イオン", {"ja": ["イオン"]}),
        ("電圧の測定", {"ja": ["電圧", "測定"]}),
        ("整備工場", {"ja": ["整備工場"]}),
        ("たこやき", {"food": ["たこやき"]}),
        ("たこやきの店", {}),
        ("みつばち", {}),
        ("おいしいお店", {"meal": ["店", "おいしい"]}),
        ("佐々木", {"food": ["佐々木"]}),
        ("人々", {"food": ["人々"]}),
        ("測定", {"ja": ["測定"], "zh": ["测定"]}),
        ("测定", {"zh": ["测定"]}),
        ("자동차를", {"ko": ["자동차"]}),
        ("นำเสนอ", {"th": ["นำเสนอ"]}),
        ("किताब?", {"hi": ["किताबों"]}),
        ("planes", {"plans": ["Planes"]}),
        ("(Bahn OR аккумулятор) -Zelle", {"ru": ["аккумуляторы"]}),
    ],
)
def test_a_query_finds_and_marks_its_words_in_each_items_language(collection, query, marked):
    hits = {hit["url"].rpartition("/")[2]: hit for hit in collection.search(query)["hits"]}
    assert {name: [hit["snippet"][slice(*span)] for span in hit["marks"]] for name, hit in hits.items()} == marked
    assert all(hit["passages"][0]["marks"] for hit in hits.values())


@pytest.mark.parametrize(("name", "common"), [("de", {"die", "werden", "sie"}), ("ru", {"по", "не", "их"})])
def test_an_items_keywords_leave_out_its_languages_common_words(collection, name, common):
    keywords = collection.page(f"http://tram.test/{name}")["keywords"]
    assert len(keywords) == 10 and common.isdisjoint(keywords)
