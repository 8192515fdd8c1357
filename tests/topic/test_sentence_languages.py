"""A topic from a sentence in a language other than English or Chinese."""

import dataclasses
import re

import pytest
import regex

from focused import api
from focused.errors import FocusedError
from focused.languages.phrases import has_words_in, language_of_phrase, languages_of_terms
from focused.languages.wording import any_of, languages, wording
from focused.text import language_code
from focused.topic.terms.sentence import language_of_sentence, terms_of
from tests.released.unpacked import focused


def weights_of(sentence, language):
    return {keyword.terms[0]: keyword.weight for keyword in terms_of(sentence, language)}


@pytest.mark.parametrize(
    ("language", "sentence", "terms"),
    [
        (
            "de",
            "Präsentationen und ihre Folien, nicht Tabellenkalkulation",
            "Präsentationen|Folien|-Tabellenkalkulation",
        ),
        ("de", "Ich suche Artikel über Vulkane, z. B. Ätna, aber keine Werbung", "Vulkane|Ätna|-Werbung"),
        ("de", "Tennis, Fußball interessiert mich nicht", "Tennis|-Fußball"),
        ("de", "Wärmepumpen, nicht aber Gasheizungen", "Wärmepumpen|-Gasheizungen"),
        ("de", "Tennis, Golf aber nicht", "Tennis|-Golf"),
        ("tr", "İstanbul'da, otel değil", "İstanbul|-otel"),
        ("de", "Nicht Fußball, sondern Handball", "Handball|-Fußball"),
        ("de", "alles ueber segeln ausser regatten", "segeln|-regatten"),
        ("de", "Rezepte ohne Obst, z.B. Äpfel", "Rezepte|-Obst|-Äpfel"),
        ("de", "Fußballnachrichten", "Fußballnachrichten|Fußball"),
        ("nl", "Nieuws over wielrennen behalve doping", "wielrennen|-doping"),
        ("sv", "Nyheter om ishockey men inte fotboll", "ishockey|-fotboll"),
        ("fr", "L'éolien et l’hydrogène, sauf le nucléaire", "éolien|hydrogène|-nucléaire"),
        ("fr", "Des articles à propos de l'aviation, mais je ne veux pas d'hélicoptères", "aviation|-hélicoptères"),
        ("fr", "Le rugby, le football ne m'intéresse pas", "rugby|-football"),
        ("fr", "Réseaux sans fil", "Réseaux sans fil|Réseaux|fil"),
        ("es", "Diapositivas, no hojas de cálculo", "Diapositivas|-hojas de cálculo|-hojas|-cálculo"),
        ("es", "No quiero fútbol sino baloncesto", "baloncesto|-fútbol"),
        ("es", "Energías no renovables", "Energías|renovables"),
        ("pt", "Notícias sobre futebol no Brasil, exceto Flamengo", "futebol|Brasil|-Flamengo"),
        ("pt", "receitas sem carne, nao quero sobremesas", "receitas|-carne|-sobremesas"),
        ("it", "Ricette senza carne né pesce", "Ricette|-carne|-pesce"),
        ("it", "Notizie sull'atletica, maratona esclusa", "atletica|-maratona"),
        (
            "ru",
            "Презентации и их слайды, но не электронные таблицы",
            "Презентации|слайды|-электронные таблицы|-электронные|-таблицы",
        ),
        ("ru", "Не футбол, а теннис", "теннис|-футбол"),
        ("ru", "Новости о космосе, реклама не нужна", "космосе|-реклама"),
        ("ru", "не только львы, но и тигры", "львы|тигры"),
        ("uk", "Новини про космос, крім астрології", "космос|-астрології"),
        ("pl", "Wiadomości o siatkówce, bez transferów", "siatkówce|-transferów"),
        ("tr", "Futbol hariç spor", "spor|-Futbol"),
        ("ja", "プレゼンテーションとスライドについて", "プレゼンテーション|スライド"),
        ("ja", "サッカー、野球以外のスポーツ", "スポーツ|-サッカー|-野球"),
        ("ja", "図形について、グラフは除く", "図形|-グラフ"),
        ("ja", "りんごとみかんに関する記事を集めたい。広告はいらない", "りんご|みかん|-広告"),
        ("ja", "猫だけでなく犬も", "猫|犬"),
        ("ko", "프레젠테이션과 슬라이드에 대해, 스프레드시트는 제외", "프레젠테이션|슬라이드|-스프레드시트"),
        ("ko", "고양이와 민주주의에 관한 글, 광고는 빼고", "고양이|민주주의|-광고"),
        ("ko", "축구 말고 야구", "야구|-축구"),
        ("ko", "스포츠 축구 제외", "스포츠|-축구"),
    ],
)
def test_the_terms_for_and_against(language, sentence, terms):
    weights = weights_of(sentence, language)
    assert {("-" if weight < 0 else "") + term for term, weight in weights.items()} == set(terms.split("|"))


@pytest.mark.parametrize(
    ("language", "sentence", "subject", "lesser"),
    [
        ("de", "Die Geschichte der Raumfahrt", "Raumfahrt", "Geschichte"),
        ("de", "Burgen in Bayern", "Burgen", "Bayern"),
        ("fr", "Livres sur la voile", "voile", "Livres"),
        ("fr", "Châteaux de la Loire", "Châteaux de la Loire", "Loire"),
        ("ru", "История оригами", "оригами", "История"),
        ("ja", "ヨットについての本", "ヨット", "本"),
        ("ja", "初心者向けの編み物", "編み物", "初心者"),
        ("ko", "초보자를 위한 뜨개질", "뜨개질", "초보자"),
    ],
)
def test_the_subject_outweighs_the_rest(language, sentence, subject, lesser):
    weights = weights_of(sentence, language)
    assert weights[subject] >= 0.6 and 0 < weights[lesser] < 0.5, weights


@pytest.mark.parametrize(
    ("language", "sentence"),
    [
        ("en", "News about chess"),
        ("en", "Die casting"),
        ("en", "Films like «La vie et rien d'autre»"),
        ("de", "Tabellenkalkulation"),
        ("pt", "Futebol no Brasil"),
        ("fi", "Tulivuoret ja niiden purkaukset"),
        ("ru", "Драйверы для Linux"),
        ("uk", "Новини про космос"),
        ("ja", "図形描画"),
        ("ja", "機械学習"),
        ("ja", "Pythonの本"),
        ("zh", "臺灣的溫泉"),
        ("zh", "鬼灭の刃的新闻，不要游戏"),
        ("de", "Alles über ポケモン, nicht die Karten"),
        ("en", "α-synuclein"),
        ("el", "ηφαίστεια και σεισμοί"),
        ("ko", "축구"),
        ("th", "ภูเขาไฟ"),
        ("en", "123 ?"),
    ],
)
def test_the_language_is_told_from_the_sentence(language, sentence):
    assert language_of_sentence(sentence) == language


def test_characters_that_two_languages_share_go_to_the_likely_one():
    assert (language_of_phrase("東京"), language_of_phrase("東京", ["ja"])) == ("zh", "ja")


def test_a_code_is_taken_for_the_one_that_pages_are_given():
    assert list(map(language_code, ["nb-NO", "CZ", "pt_BR"])) == ["no", "cs", "pt"]


def test_the_languages_of_keywords():
    assert languages_of_terms(["Folien", "Präsentationen", "слайды", "図形", "グラフ", "3"]) == ["de", "ru", "ja"]
    assert has_words_in(["slides", "talks", "presentations", "Folien"], "de")
    assert not has_words_in(["slides", "software", "presentations"], "de")
    assert not has_words_in(["Folien", "Präsentationen"], "en")
    assert not has_words_in(["电池"], "ja")


def test_forms_of_one_word_are_one_term():
    assert weights_of("Folien, nicht Folie", "de") == {"Folien": 1}


@pytest.mark.parametrize("language", languages())
def test_each_row_of_the_table_has_sound_patterns_and_words_in_lower_case(language):
    row = wording(language)
    assert row.not_before or row.not_after
    for value in dataclasses.astuple(row):
        if isinstance(value, tuple):
            assert not regex.search(any_of(value), "")
        elif isinstance(value, frozenset):
            assert [word for word in value if word != word.lower() or re.search(r"[|\\(]", word)] == []


def test_new_says_the_language_and_takes_a_correction(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    printed = focused("new", "t", "--dry-run", "--about", "Tulivuoret ja niiden purkaukset")
    assert "read as Finnish (fi)" in printed and "put a - before any unwanted term" in printed
    assert api.new("t", dry_run=True, about="Rugby, pas golf", language="en")["terms"].count("-") == 0
    corrected = api.new("t", dry_run=True, about="Rugby, pas golf", language="fr-CA")
    assert (corrected["language"], corrected["language_limits"]) == ("fr", []) and "golf: -" in corrected["terms"]


@pytest.mark.parametrize(
    ("about", "language", "cause"),
    [("Rugby", "qq", "no language has it"), ("Rugby", "jp", "did you mean 'ja'"), ("", "de", "option `languages`")],
)
def test_a_language_that_is_no_use(tmp_path, about, language, cause):
    with pytest.raises(FocusedError, match=cause):
        api.new(tmp_path / "t", about=about, keywords="rugby", language=language)
