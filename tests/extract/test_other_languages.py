"""The words that pages are recognised by, in languages other than English and Chinese."""

import pytest

from focused.extract.metadata.metadata import extract_metadata
from focused.extract.pagination import headline_of_all_parts, next_part
from focused.extract.soft_404 import is_soft_404
from focused.http.login_signs import logs_out, says_log_out
from focused.parsing.days import day_in
from focused.parsing.page import parse_markup

PROSE = {
    "it": "Il governo ha approvato ieri un nuovo piano per la protezione dei fiumi e delle foreste della regione. ",
    "ru": "Правительство вчера одобрило новый план по защите рек и лесов, но денег на него пока не хватает. ",
    "ja": "政府はきのう、川と森を守るための新しい計画をまとめましたが、予算はまだ足りていません。",
    "ko": "정부는 어제 강과 숲을 보호하기 위한 새로운 계획을 승인했지만 예산은 아직 부족하다. ",
    "cs": "Vláda včera schválila nový plán na ochranu řek a lesů, ale peněz na něj zatím není dost. ",
    "id": "Pemerintah kemarin menyetujui rencana baru untuk melindungi sungai dan hutan di daerah itu. ",
}


def page_of(title, body):
    return parse_markup(f"<html><title>{title}</title><article><h1>{title}</h1>{body}</article>", "http://a.test/story")


@pytest.mark.parametrize(
    ("language", "lines", "author", "published"),
    [
        ("it", "di Maria Rossi|Pubblicato il 3 marzo 2020", "Maria Rossi", "2020-03-03"),
        ("ru", "Автор: Анна Петрова|Обновлено 9 мая 2021|Дата публикации: 3 мая 2020 г.", "Анна Петрова", "2020-05-03"),
        ("ja", "著者：山田太郎|更新日：2021年6月9日|掲載日：令和2年5月3日", "山田太郎", "2020-05-03"),
        ("ko", "홍길동 기자|수정 2021.06.09. 10:00|입력 2020.05.03. 09:30", "홍길동", "2020-05-03"),
        ("cs", "3. července 2020", None, "2020-07-03"),
        ("id", "3 Mei 2020 di Jakarta", None, "2020-05-03"),
    ],
)
def test_bylines_and_datelines(language, lines, author, published):
    body = "".join(f"<p>{line}</p>" for line in [*lines.split("|"), PROSE[language] * 8])
    found = extract_metadata(page_of("Plan 2030", body))
    assert (found.author, found.published) == (author, published)


@pytest.mark.parametrize(
    ("written", "locale", "day"),
    [
        ("3. listopada 2020.", "hr", "2020-10-03"),
        ("3 listopada 2020", "pl", "2020-11-03"),
        ("2020. május 3.", "hu", "2020-05-03"),
        ("3 d’abril de 2020", "ca-es", "2020-04-03"),
        ("3 травня 2020 р.", "uk", "2020-05-03"),
        ("Май 3, 2020", "ru", "2020-05-03"),
        ("3 Μαΐου 2020", "el", "2020-05-03"),
        ("3 مايو 2020", "ar", "2020-05-03"),
        ("3 במאי 2020", "he", "2020-05-03"),
        ("3 मई 2020", "hi", "2020-05-03"),
        ("令和元年5月3日", "ja", "2019-05-03"),
        ("3. März 2020", "../", "2020-03-03"),
        ("3 Kommentare 2020", "de", None),
    ],
)
def test_months_in_the_language_of_the_page(written, locale, day):
    assert day_in(written, locale) == day


@pytest.mark.parametrize(
    "said",
    [
        "Seite nicht gefunden",
        "Die angeforderte Seite existiert leider nicht.",
        "Cette page n’existe pas",
        "Página no encontrada",
        "Página não encontrada",
        "Pagina non trovata",
        "Pagina niet gevonden",
        "Страница не найдена",
        "お探しのページは見つかりませんでした",
        "페이지를 찾을 수 없습니다",
    ],
)
def test_no_such_page(said):
    assert is_soft_404(page_of(said, ""))
    assert not is_soft_404(page_of(said, f"<p>{PROSE['it'] * 10}</p>"))


@pytest.mark.parametrize(
    "anchor",
    ["Nächste Seite »", "Pagina successiva", "Próxima página", "Следующая страница →", "次のページへ", "다음 페이지"],
)
def test_the_next_page(anchor):
    assert next_part(page_of("Plan", f'<a href="/rest">{anchor}</a>')) == ("http://a.test/rest", True)


def test_the_next_post_is_no_part():
    assert next_part(page_of("Plan", '<a href="/story/2">Далее</a>')) is not None
    assert next_part(page_of("Plan", '<a href="/story/2">Далее</a> <a href="/story/2">Следующая статья</a>')) is None


@pytest.mark.parametrize("number", ["Страница 2 из 3", "página 2 de 3", "（2ページ目）", "Seite 2 von 3"])
def test_a_page_number_is_no_part_of_the_headline(number):
    assert headline_of_all_parts(f"Plan – {number}") == "plan"


def test_logout_links():
    assert all(
        map(says_log_out, ["Abmelden (anna)", "Se déconnecter", "Выйти »", "ÇIKIŞ YAP", "ログアウト", "로그아웃"])
    )
    assert not any(map(says_log_out, ["Auto abmelden", "Salir de viaje", "»", ""]))
    assert all(
        logs_out(f"http://a.test/{end}") for end in ["konto/abmelden/", "cerrar-sesion.php", "?a=deconnexion&b=1"]
    )
    assert not any(logs_out(f"http://a.test/{end}") for end in ["auto-abmelden", "salir/madrid", "2020"])
