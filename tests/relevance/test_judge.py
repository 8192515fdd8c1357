"""What the judge keeps of a news site, from a sentence or a few samples, and what answers do to that."""

import json

import numpy as np
import pytest

from focused import api, urls
from focused.api import Collection
from focused.collection.stored_judge import stored_judge
from focused.engine.engine import Engine
from focused.project.stored_crawl import open_stored
from focused.relevance.lexicon import Lexicon
from focused.relevance.model_files import load_model, save_model
from focused.relevance.training.refit import refit
from tests.pages import html, links
from tests.relevance import newsroom
from tests.relevance.newsroom import SECTIONS, SITE, answer, article, listing, site, stories_of, story
from tests.workspace import Workspace

RUGBY = stories_of("union", "league")
LISTS = {f"{SITE}/{name}/" for name in SECTIONS}
ONLY_UNION = {f"{SITE}/union/{n}": "on" for n in range(3)} | {f"{SITE}/league/{n}": "off" for n in range(3)}


@pytest.fixture(scope="module")
def crawled(tmp_path_factory):
    """A crawl for "News about rugby", of a site that has a second address for each story on rugby league."""
    work = newsroom.workspace(tmp_path_factory.mktemp("rugby"), about="News about rugby")
    web = site()
    reprints = {url.replace("/league/", "/wire/"): web[url] for url in sorted(stories_of("league"))}
    work.replay(web)
    work.seeds(f"{SITE}/", *reprints).replay(web | reprints)
    return work.path


@pytest.fixture
def rugby(tmp_path, crawled):
    work = Workspace(tmp_path, crawled)
    # A copied crawl would go on naming the topic that it was copied from.
    note = work.data / "crawl.json"
    note.write_text(json.dumps(json.loads(note.read_text()) | {"topic": str(work.topic)}))
    return work


def scores(work, pages):
    with open_stored(work.data) as crawl:
        return np.array([crawl.store.get(urls.key(url)).score for url in sorted(pages)])


def model_and_pages(work):
    """Return the model that a crawl goes by, and the features of its pages by URL."""
    with open_stored(work.data) as crawl:
        model, features, *_ = stored_judge(crawl)
        return model, {row.url: features.of(row) for row in crawl.store.pages()}


def test_a_sentence_keeps_the_stories_on_its_subject_and_no_list(rugby):
    assert rugby.items().keys() == RUGBY
    why = rugby.explain(f"{SITE}/union/")
    assert why["outcome"] == "other kind" and "list" in why["reason"]


def test_scores_follow_the_answers_also_for_pages_like_them(rugby):
    union, league = (stories_of(name) - ONLY_UNION.keys() for name in ("union", "league"))
    union_before, league_before = scores(rugby, union), scores(rugby, league)
    answer(rugby, ONLY_UNION)
    assert scores(rugby, ONLY_UNION).tolist() == [ONLY_UNION[url] == "on" for url in sorted(ONLY_UNION)]
    assert (scores(rugby, league) < league_before).all()
    assert scores(rugby, union).min() > 0.5 > scores(rugby, league).mean()
    assert scores(rugby, union).mean() > union_before.mean() - 0.1


def test_three_answers_on_each_side_part_two_sections_that_share_only_the_keyword(rugby):
    answer(rugby, ONLY_UNION)
    assert scores(rugby, stories_of("union")).min() > 0.5 > scores(rugby, stories_of("league")).max()
    assert rugby.items().keys() == stories_of("union")


def test_answers_win_pages_that_have_no_keyword(rugby):
    answer(rugby, {f"{SITE}/cricket/{n}": "on" for n in range(3)} | {f"{SITE}/opera/0": "off"})
    assert rugby.items().keys() == RUGBY | stories_of("cricket")


def test_withdrawing_the_answers_restores_the_collection(rugby):
    before = rugby.items(), rugby.status()["precision"]
    answer(rugby, ONLY_UNION)
    assert rugby.items() != before[0]
    answer(rugby, dict.fromkeys(ONLY_UNION))
    assert (rugby.items(), rugby.status()["precision"]) == before


def test_a_sheet_holds_ten_different_pages_and_no_list_or_copy(rugby):
    assert rugby.outcome(f"{SITE}/wire/0") == "copy"
    asked = []
    for _ in range(3):
        sheet = [page["url"] for page in Collection(rugby.data).review(10)["pages"]]
        assert len(set(sheet)) == 10 and set(sheet) <= stories_of(*SECTIONS) - set(asked)
        # The pages of one section are alike, so an answer on one tells of the others.
        assert len({url.split("/")[3] for url in sheet}) >= 4
        answer(rugby, {url: "on" if url in RUGBY else "off" for url in sheet})
        asked += sheet


def test_the_estimate_of_precision_is_the_mean_score_and_narrows_with_verdicts(rugby):
    widths = []
    for count in (0, 3, 8, 12):
        answer(rugby, dict.fromkeys(stories_of("union", "league", size=count), "on"))
        found = rugby.status()["precision"]
        assert found["estimate"] == pytest.approx(np.mean([item.score for item in rugby.items().values()]), abs=1e-4)
        assert found["low"] <= found["estimate"] <= found["high"] and found["verdicts"] == 2 * count
        widths.append(found["high"] - found["low"])
    assert widths[0] > widths[1] > widths[2] > widths[3] == 0


def test_a_model_with_verdicts_and_a_context_survives_saving_and_loading(rugby, tmp_path):
    answer(rugby, ONLY_UNION)
    _, pages = model_and_pages(rugby)
    model = refit(load_model(rugby.data / "model"), list(pages.values()))
    assert model.context and model.posterior and len(model.verdicts) == 6
    save_model(model, tmp_path / "saved")
    loaded = load_model(tmp_path / "saved")
    for page in pages.values():
        assert loaded.assess(page).effects == model.assess(page).effects
    assert (loaded.threshold, loaded.threshold_for(0.9)) == (model.threshold, model.threshold_for(0.9))
    assert loaded.phrase_relevance("scrum lineout") == model.phrase_relevance("scrum lineout") > 0
    assert [(one.page.pack(), *one[1:]) for one in loaded.verdicts] == [
        (one.page.pack(), *one[1:]) for one in model.verdicts
    ]


def test_a_page_scores_the_same_from_its_stored_features_as_when_it_was_fetched(tmp_path, monkeypatch):
    fetched = {}
    visit = Engine.visit

    def note_the_score(engine, entry, *others):
        found = visit(engine, entry, *others)
        fetched[entry.url] = engine.judge.model, found.judgement.score
        return found

    monkeypatch.setattr(Engine, "visit", note_the_score)
    work = newsroom.workspace(tmp_path, about="News about rugby")
    work.replay(site(size=6))
    _, pages = model_and_pages(work)
    assert pages.keys() == fetched.keys() and any(model.context for model, _ in fetched.values())
    for url, (model, score) in fetched.items():
        assert model.assess(pages[url]).score == score, url


@pytest.mark.parametrize(("kinds", "stories"), [("list", set()), ("list,article", stories_of("union", size=8))])
def test_lists_are_kept_when_kinds_asks_for_them(tmp_path, kinds, stories):
    work = newsroom.workspace(tmp_path, about="Rugby scrums, lineouts and mauls")
    work.replay(site({name: SECTIONS[name] for name in ("union", "opera", "garden")}, size=8), kinds=kinds)
    assert work.items().keys() == {f"{SITE}/union/"} | stories


@pytest.mark.parametrize(
    "text", ["zebra quagga okapi giraffe", "The council met to discuss parking and the new library."]
)
def test_a_page_that_resembles_neither_side_of_the_samples_is_not_kept(work, text):
    [found] = api.classify(work.topic, text, data=work.data)
    assert not found["on_topic"]


def test_lists_come_and_go_with_kinds_in_a_stored_crawl(rugby):
    assert rugby.replay({}, kinds="list,article") == []
    assert rugby.items().keys() == RUGBY | {f"{SITE}/union/", f"{SITE}/league/"}
    assert rugby.replay({}) == []
    assert rugby.items().keys() == RUGBY


@pytest.mark.parametrize("of_lists", [True, False])
def test_lists_are_kept_when_the_samples_are_lists(tmp_path, of_lists):
    def sample(number):
        stories = {f"{SITE}/old/{n}": story(f"sample {number} {n}", SECTIONS["union"]) for n in range(12)}
        return listing(f"Archive {number}", stories) if of_lists else article(*stories[f"{SITE}/old/0"])

    work = newsroom.workspace(tmp_path, like=newsroom.sample_files(tmp_path, map(sample, range(3))))
    work.replay(site({name: SECTIONS[name] for name in ("union", "opera", "garden")}, size=8))
    assert work.items().keys() & LISTS == ({f"{SITE}/union/"} if of_lists else set())


@pytest.mark.parametrize("size", [8, 17, 60])
@pytest.mark.parametrize("given", ["a sentence", "three samples"])
def test_a_section_that_is_wholly_on_topic_keeps_all_its_pages(tmp_path, given, size):
    samples = (article(*story(f"sample {n}", SECTIONS["union"])) for n in range(3))
    materials = {"about": "Rugby"} if given == "a sentence" else {"like": newsroom.sample_files(tmp_path, samples)}
    work = newsroom.workspace(tmp_path, start="/union/", **materials)
    web = site({"union": SECTIONS["union"]}, size)
    del web[f"{SITE}/"]
    work.replay(web)
    assert work.items().keys() == stories_of("union", size=size)


def test_a_keyword_that_is_on_every_page_stops_counting(tmp_path):
    """Each story names the town as often as a story on rugby names that."""
    work = newsroom.workspace(tmp_path, keywords="rugby, bristol")
    sections = {name: f"{SECTIONS[name]} bristol" for name in ("union", "opera", "garden", "markets")}
    opera = article(*story("new", sections["opera"] + " bristol")).encode()
    [before] = api.classify(work.topic, opera, data=work.data)
    work.replay(site(sections, size=8))
    [after] = api.classify(work.topic, opera, data=work.data)
    assert before["on_topic"] and not after["on_topic"]
    assert work.items().keys() == stories_of("union", size=8)


@pytest.mark.parametrize(
    ("text", "matches"),
    [
        ("James Cook sailed to the Cook Islands", False),
        ("The Cooks of Whitby", False),
        ("How to cook rice", True),
        ("Cooking with rice", True),
        ("Rice is cooked in water", True),
    ],
)
def test_cooking_does_not_match_the_name_cook(text, matches):
    lexicon = Lexicon([(["cooking"], 1.0)])
    assert bool(len(lexicon.mentions(text, ""))) == bool(len(lexicon.mentions("", text))) == matches
    assert bool(len(lexicon.mentions("", "", tags=[" ".join(text.split()[:3])]))) == matches
    assert (lexicon.phrase_relevance(text) > 0) == matches


def test_a_name_is_no_mention_in_an_address_nor_of_a_required_keyword():
    lexicon = Lexicon([(["cooking"], 1.0)], required=[0])
    assert not len(lexicon.mentions("James Cook", "He was a captain.", "/wiki/James_Cook"))
    assert lexicon.lacks("James Cook", "Cook was a captain.") == 0
    assert lexicon.lacks("Rice", "How to cook it.") is None
    assert len(Lexicon([(["cooking"], 1.0), (["Cook"], 1.0)]).mentions("James Cook", ""))


def test_a_crawl_for_cooking_keeps_the_herbs_and_not_the_captain(tmp_path):
    work = newsroom.workspace(tmp_path, about="Herbs and spices used in cooking")
    sections = {
        "kitchen": "herbs spices basil thyme cumin saffron oregano nutmeg cooking",
        "voyages": "Cook Cook Endeavour captain pacific islands voyage tahiti navigator",
        "opera": SECTIONS["opera"],
    }
    work.replay(
        {url: body.replace(" cook", " Cook") if "voyages" in url else body for url, body in site(sections, 8).items()}
    )
    assert work.items().keys() == stories_of("kitchen", size=8)


@pytest.mark.parametrize("given", ["a sentence", "three samples"])
def test_a_crawl_whose_topic_is_absent_keeps_next_to_nothing(tmp_path, given):
    """One story mentions the subject in passing, which makes it the best of a bad lot."""
    samples = (article(*story(f"sample {n}", SECTIONS["union"])) for n in range(3))
    materials = {"about": "Rugby"} if given == "a sentence" else {"like": newsroom.sample_files(tmp_path, samples)}
    work = newsroom.workspace(tmp_path, **materials)
    web = site({name: SECTIONS[name] for name in ("cricket", "opera", "garden", "markets")})
    web[f"{SITE}/opera/0"] = web[f"{SITE}/opera/0"].replace("</p></article>", " He once played rugby.</p></article>")
    work.replay(web)
    assert work.status()["judged"] == len(web) and work.items().keys() <= {f"{SITE}/opera/0"}


def test_a_crawl_that_finds_nothing_tries_the_rest_of_the_menu_before_going_deeper(tmp_path):
    """Most sections end at once, one has no end, and the last holds the topic."""
    names = [f"room{letter}" for letter in "abcdefghijklmnopqrstuvwx"]
    menu = f"<nav>{links(*((f'/{name}', name) for name in names))}</nav>"

    def with_menu(path, words, onwards=()):
        headline, paragraphs = story(path, words)
        onwards = links(*((url, " ".join(story(url, words)[0].split()[:2])) for url in onwards))
        return html(
            f"{menu}<article><h1>{headline}</h1><p>{'</p><p>'.join(paragraphs)}</p>{onwards}</article>", headline
        )

    web = {f"/{name}": with_menu(name, SECTIONS["garden"]) for name in ["", *names]}
    deep = [f"/{names[0]}", *(f"/archive/{number}" for number in range(1, 400))]
    web |= {path: with_menu(path, SECTIONS["opera"], deep[9 * at + 1 : 9 * at + 10]) for at, path in enumerate(deep)}
    wanted = [f"/union/{number}" for number in range(8)]
    web |= {path: with_menu(path, SECTIONS["union"]) for path in wanted}
    web[f"/{names[-1]}"] = with_menu("last", SECTIONS["union"], wanted)
    work = newsroom.workspace(tmp_path, about="Rugby")
    work.replay({SITE + path: body for path, body in web.items()}, max_pages=70)
    assert work.items().keys() >= {SITE + path for path in wanted}


def test_an_unwanted_term_counts_against_a_page_about_it_and_not_one_that_mentions_it_in_passing(tmp_path):
    work = newsroom.workspace(tmp_path, about="Rugby, not cricket")
    headline, paragraphs = story(0, SECTIONS["union"])
    pages = [
        article(headline, paragraphs),
        article(headline, [*paragraphs[:-1], paragraphs[-1] + " He once played cricket."]),
        article(f"Cricket: {headline}", [f"Cricket came first. {paragraph}" for paragraph in paragraphs]),
    ]
    plain, passing, about = (one["score"] for one in api.classify(work.topic, *map(str.encode, pages), data=work.data))
    assert passing == pytest.approx(plain, abs=0.005) and about < plain / 2


def test_one_more_unwanted_term_never_raises_a_score(tmp_path):
    (tmp_path / "keywords").mkdir()
    (tmp_path / "keywords" / "keywords.txt").write_text("rugby\ncricket: -0.3\nopera: -1\n")
    text = ("Rugby and cricket. " + "People work all year. " * 15) * 10
    pages = (article("Rugby and cricket", [f"{text} He likes {word}."]).encode() for word in ("tea", "opera"))
    without, with_it = (one["score"] for one in api.classify(tmp_path / "keywords", *pages, data=tmp_path / "data"))
    assert with_it <= without
