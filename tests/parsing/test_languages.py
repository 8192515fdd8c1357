"""Words match in each language as its readers expect, for keywords, the index and snippets alike."""

import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from focused.relevance.background import commonness_in, leading_languages, usual_commonness
from focused.relevance.lexicon import Lexicon
from focused.search.snippets import Marker
from focused.text import index_tokens, stems, terms, token_ids, tokeniser, words
from focused.text.stemming import BY_LANGUAGE


@pytest.mark.parametrize(
    ("language", "term", "text", "marked"),
    [
        ("en", "cafe", "Two Cafés.", "Cafés"),
        ("en", "hyphenation", "On hy\xadphen\xadation", "hy\xadphen\xadation"),
        ("de", "Folie", "Die Folienübergänge", "Folien"),
        ("de", "Uebergang", "Die Folienübergänge", "übergänge"),
        ("de", "Strassenbahn", "Mit den Straßenbahnen", "Straßenbahnen"),
        ("de", "Tabellenkalkulation", "Eine Tabellen-Kalkulation", "Tabellen-Kalkulation"),
        ("de", "Auto", "Neue Elektroautos", "autos"),
        ("de", "Arbeit", "Die Arbeitszeit", "Arbeits"),
        ("de", "Zeit", "Die Arbeitszeit", "zeit"),
        ("nl", "fiets", "Een fietsenstalling", "fietsen"),
        ("nl", "zonnepaneel", "Twee zonnepanelen", "zonnepanelen"),
        ("fr", "electricite", "L'électricité", "électricité"),
        ("fr", "velo", "Deux vélos", "vélos"),
        ("fr", "oeuvre", "Les ŒUVRES", "ŒUVRES"),
        ("fr", "été", "Cet e\u0301te\u0301", "e\u0301te\u0301"),
        ("pt", "apresentacao", "As apresentações", "apresentações"),
        ("pl", "samochod", "Dwa samochody", "samochody"),
        ("tr", "istanbul", "İSTANBUL'da", "İSTANBUL"),
        ("tr", "ışık", "IŞIKLAR", "IŞIKLAR"),
        ("tr", "sunum", "Yeni sunumlar", "sunumlar"),
        ("ru", "ёлка", "Две елки", "елки"),
        ("ru", "электронные таблицы", "В электронных табли\u0301цах", "электронных табли\u0301цах"),
        ("en", "таблица", "Known as таблицы in Russian", "таблицы"),
        ("ru", "battery", "Ёмкость batteries", "batteries"),
        ("el", "άνθρωπος", "ΟΙ ΑΝΘΡΩΠΟΙ", "ΑΝΘΡΩΠΟΙ"),
        ("ar", "كتاب", "في الكِتَابِ", "الكِتَابِ"),
        ("ar", "احمد", "قال أحمد", "أحمد"),
        ("fa", "كتاب", "این کتاب\u200cها", "کتاب\u200cها"),
        ("he", "שלום", "שָׁלוֹם לך", "שָׁלוֹם"),
        ("hi", "किताब", "नई किताबें।", "किताबें"),
        ("ja", "スライド", "新しいスライドショーを作る", "スライド"),
        ("ja", "図形の設定", "その図形の設定画面", "図形の設定"),
        ("ko", "전기 자동차", "새 전기자동차를 샀다", "전기자동차"),
        ("th", "นำเสนอ", "การนำเสนอและสไลด์", "นำเสนอ"),
        ("zh", "c#", "学C#语言", "C#"),
        ("zh", "5g", "#5G#手机", "5G"),
    ],
)
def test_a_term_is_found_and_marked_in_another_form(language, term, text, marked):
    assert len(Lexicon([([term], 1.0)]).mentions("", text, language=language)) == 1
    assert [text[start:end] for start, end in Marker([term], language).marks(text)] == [marked]


@pytest.mark.parametrize(
    ("language", "term", "text"),
    [
        ("sv", "får", "Min far"),
        ("es", "año", "El ano"),
        ("vi", "má", "Nhưng mà"),
        ("ru", "зайка", "Он заика"),
        ("hi", "काम", "बहुत कम"),
        ("ja", "機", "大きな机"),
        ("de", "Ende", "Die folgenden"),
        ("de", "schaffen", "Die Mannschaft"),
    ],
)
def test_other_words_stay_apart(language, term, text):
    assert not len(Lexicon([([term], 1.0)]).mentions("", text, language=language))


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("ja", "図形の設定とプレゼンテーションファイル", "図形 の 設定 と プレゼンテーション ファイル"),
        ("ja", "ｽﾗｲﾄﾞのトランジション", "スライド の トランジション"),
        ("ko", "전기자동차는", "전기 자동차 는"),
        ("de", "Bildschirmpräsentationen", "bild schirm präsentationen"),
        ("zh", "設定", "设定"),
    ],
)
def test_runs_and_compounds_are_cut_into_words(language, text, expected):
    assert words(text, language) == expected.split()


def test_a_thai_word_has_the_same_terms_inside_a_sentence():
    assert set(terms("นำเสนอ", "th")) < set(terms("การนำเสนอและสไลด์", "th"))
    assert index_tokens("นำ\u200bเสนอ", "th") == index_tokens("นำเสนอ", "th")


def test_each_listed_stemmer_exists():
    assert all(tokeniser(language) is not tokeniser("") for language in BY_LANGUAGE)


@given(st.text("aBİIßé\u0301\xad 1_+#-’\nёשָ电鋰のｽไ้한\ud800\0", max_size=30), st.sampled_from(["", "de", "ja", "tr"]))
def test_any_text_is_cut_the_same_whatever_stands_on_its_other_lines(text, language):
    other = "电池" * 50
    for cut in (words, stems, index_tokens, lambda *given: token_ids(*given).tolist()):
        assert cut(f"{other}\n{text}", language) == cut(other, language) + cut(text, language)
    assert all(0 <= start < end <= len(text) for start, end in Marker([text], language).marks(text))


@pytest.mark.parametrize(
    ("language", "common", "rare"), [("de", "und", "Folie"), ("ru", "это", "слайд"), ("ja", "の", "スライド")]
)
def test_a_language_has_its_own_common_words(language, common, rare):
    of_common, of_rare = commonness_in(language, usual_commonness(), terms(f"{common} {rare}", language))
    assert of_common > 8 and 0 < of_rare < 4


def test_a_stray_page_adds_no_language():
    assert leading_languages(["de"] * 3 + ["en"] * 16 + ["", "fi"]) == ["en", "de"]


@pytest.mark.slow
def test_only_the_languages_that_are_met_are_loaded():
    script = """import sys
from focused.text import token_ids, word_lists
read = set()
find = word_lists._file_of
word_lists._file_of = lambda language, *size: read.add(language) or find(language, *size)
for text, language in ("A café", "en"), ("Слайды", "ru"), ("図形の設定", "ja"):
    token_ids(text, language)
print(*read, *{"wordfreq", "rjieba", "opencc"} & set(sys.modules))"""
    found = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert found.stdout.split() == ["ja"]
