"""Which figures in a line are a page's clocks and counters, and which are what it says."""

import re

import pytest

from focused.extract.clocks import without_clocks, without_counters

LONG = "All rights reserved by the owners of this site, who take no blame for what you do with anything on it. "


def versions(line):
    """Return the two lines that one with {this/that} in it stands for."""
    return [re.sub(r"\{(.*?)/(.*?)\}", side, line) for side in (r"\1", r"\2")]


@pytest.mark.parametrize(
    "line",
    [
        "{500/900} shares",
        "Comments ({1/2})",
        "Views: {1,204/1,377}",
        "By Ann Lee, {12/13} views",
        "Ann Lee, 3 March 2026, {12/13} views",
        "Cells for the road | {12/13} comments",
        "It holds 40 Wh. {12/13} views",
        "Posted by john in tech {5 minutes/2 hours} ago",
        "jdoe commented {an hour/3 days} ago",
        "Ann Lee {2/3} days ago",
        "You are visitor #{1204/1377}",
        "{10:15:03/11:40:59}",
        "Acme News | 2026-03-01T{10:15:03/11:40:59}Z",
        "Server time: {9:15:03 AM/1:40:59 PM}",
        "All times are GMT. The time now is {10:15/11:40} AM.",
        "Today is {Monday, March 2/Tuesday, March 3}, 2026",
        "This page was last edited on {3 Mar./9 May} 2026, at {10:15/11:40} (UTC).",
        "Page generated in {0.021/0.034} seconds with 12 queries.",
        LONG + "Generated at {10:15:03/11:40:59}.",
        "Zuletzt aktualisiert: 01.03.2026 {10:15:03/11:40:59}",
        "时间：2026-03-01 来源：中国新闻网 作者：张三 浏览：{88/140}次",
        "张三 {3/4}天前",
        "最后更新时间：2026-03-0{1/2} 10:15:03",
        "现在是2026年3月{1/2}日",
    ],
)
def test_a_clock_or_a_counter_is_taken_out(line):
    before, after = map(without_clocks, versions(line))
    assert before == after


@pytest.mark.parametrize(
    "line",
    [
        "the record now stands at {2:01:09/2:00:35}",
        LONG + "She won the race in {2:01:09/2:00:35}, a record.",
        "Best time: {02:01:09/02:00:35}",
        "Kipchoge | {2:01:09/2:00:35}",
        "He holds {500/900} shares",
        "He holds 20 bonds, {500/900} shares",
        "The fund has {500/900} shareholders",
        "Museum Welcomes {500/900} Visitors",
        "The video reached {2/3}k views in a day.",
        "The cave was painted {5000/7000} years ago.",
        "The sale now ends on {March 3/May 9}",
        "Ends today at {19:00/20:30}",
        "The law was published on {March 3/May 9}.",
        "Deadline: 2026-0{3/4}-01 23:59:59",
        "Time: {19:00/20:30}",
        "Updated March 3 | Deadline: April {5/9}",
        "Updated: March 3 Deadline: April {5/9}",
        "Der Rekord liegt bei {2:01:09/2:00:35}",
        "纪录现在是{2:01:09/2:00:35}",
        "该视频获得了{500/900}万点击",
    ],
)
def test_a_figure_that_the_page_states_stays(line):
    before, after = map(without_clocks, versions(line))
    assert before != after


def test_copies_are_told_apart_by_the_figures_of_a_sentence():
    assert without_counters("He holds 500 shares. 12 views") == "He holds 500 shares. "
