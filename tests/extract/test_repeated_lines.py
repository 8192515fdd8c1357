"""The lines that a site repeats, counted among its latest pages."""

from array import array

from focused.extract.repeated_lines import _WINDOW, _Site

SHORT, PROSE = 2, 3


def test_a_line_is_repeated_from_its_fourth_story_whether_or_not_those_were_read_back():
    stored = [(story, array("q", [SHORT, 100 + 2 * story]).tobytes()) for story in (1, 2, 2, 3)]
    site = _Site(set(), stored)
    assert site.count(3, [SHORT]) == []
    assert site.count(4, [8, SHORT]) == [SHORT]
    assert site.count(5, [SHORT]) == [] and site.repeated == {SHORT}


def test_only_the_latest_pages_count_and_prose_needs_more_of_them():
    site = _Site(set(), [])
    for story in range(_WINDOW):
        site.count(story, [SHORT] if story < 3 else [1_000 + 2 * story])
    assert site.count(_WINDOW, [SHORT]) == []
    assert [site.count(-story, [PROSE]) for story in range(1, 13)] == [[]] * 11 + [[PROSE]]
