"""Words that share a keyword's stem, and how much they count."""

import pickle

import pytest

from focused.relevance.lexicon import ADDRESS, DENSITY, TAG, TITLE, Lexicon


def worths(keywords, word, language):
    """Return what a word counts for in a title, a text, an address, a tag and an anchor, against the first keyword."""
    lexicon = Lexicon([([keyword], 1.0) for keyword in keywords])

    def counts(one):
        mentions = lexicon.mentions(one, one, f"/{one}", [one], language).sum(0)
        return [*mentions[[TITLE, DENSITY, ADDRESS, TAG]], lexicon.phrase_relevance(one, language=language)]

    return [found / whole for found, whole in zip(counts(word), counts(keywords[0]), strict=True)]


@pytest.mark.parametrize(
    ("keyword", "word", "language"),
    [
        ("Virtualization", "virtual", "en"),
        ("animation", "Animals", "en"),
        ("presentations", "present", ""),
        ("présentations", "présente", "fr"),
        ("presentaciones", "presenta", "es"),
        ("축", "축소", "ko"),
        ("차", "차트", "ko"),
    ],
)
def test_a_commoner_word_of_the_same_stem_counts_for_less(keyword, word, language):
    assert all(0.15 < worth < 0.6 for worth in worths([keyword], word, language))


@pytest.mark.parametrize(
    ("keyword", "word", "language"),
    [
        ("cities", "city", "en"),
        ("gardening", "garden", "en"),
        ("programming", "program", "en"),
        ("animals", "animation", "en"),
        ("presentaciones", "presentación", "es"),
        ("kitaplar", "kitap", "tr"),
        ("hastalıkları", "hastalık", "tr"),
        ("Lehrerinnen", "Lehrer", "de"),
        ("bilarna", "bil", "sv"),
        ("презентации", "презентациями", "ru"),
        ("الاقتصاد", "اقتصاد", "ar"),
        ("السيارات", "سيارة", "ar"),
        ("kesehatan", "sehat", "id"),
        ("Buecher", "Bücher", "de"),
        ("батерија", "baterija", "sr"),
    ],
)
def test_a_keywords_forms_and_rarer_words_count_in_full(keyword, word, language):
    assert worths([keyword], word, language) == pytest.approx([1] * 5)


def test_a_word_that_the_user_typed_counts_in_full():
    assert worths(["virtualization", "virtual machine"], "virtual", "en") == pytest.approx([1] * 5)


@pytest.mark.parametrize(("keyword", "title", "language"), [("축", "축을 선택합니다", "ko"), ("茶", "绿茶", "zh")])
def test_a_korean_syllable_before_a_particle_and_a_chinese_character_count_in_full(keyword, title, language):
    assert Lexicon([([keyword], 1.0)]).mentions(title, "", language=language)[0, TITLE] == 1


def test_a_lexicon_can_be_pickled():
    lexicon = pickle.loads(pickle.dumps(Lexicon([(["rugby"], 2.0), (["scrum"], 1.0)], required=[1])))
    assert lexicon.weights.tolist() == [1, 0.5] and lexicon.lacks("Rugby", "") == 1
