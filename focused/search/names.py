"""Tells a Chinese name from a part of a longer one, as 韦德 is of 巴尔韦德."""

import json
import re
import sqlite3
from itertools import islice

from focused.text import HAN, fold
from focused.text.chinese import segmenter

_NAME = re.compile(f"[{HAN}]{{2,6}}")
# A segmenter cuts a foreign name that it doesn't know anywhere. These are the characters that spell such names,
# without those that often stand beside one as a word of their own, such as 比 and 加.
_TRANSCRIBING = frozenset(
    "阿埃艾爱安昂奥澳巴拜班邦保鲍贝本彼毕宾波伯博勃卜布查茨达戴黛丹道德登邓迪狄蒂丁杜敦顿多厄恩尔法凡范菲费芬丰佛"
    "夫弗福伏甫盖甘冈戈哥格贡古圭哈海罕汉豪赫黑亨洪胡华怀惠霍基吉贾杰捷金津喀卡凯坎康考柯科克肯孔库夸奎昆拉莱赖兰朗"
    "劳勒雷蕾黎里理利莉丽廉林琳隆卢鲁路伦罗洛吕玛马迈麦曼芒梅门蒙孟米密缪摩莫墨默姆穆纳娜奈南内尼妮涅宁纽努诺欧帕潘"
    "庞佩蓬皮珀普齐奇契恰乔切琼丘茹瑞若萨塞赛桑瑟森沙莎尚绍舍申施什史舒斯丝松苏索塔泰坦汤唐特滕提廷图托陀瓦万旺威韦"
    "维温文翁沃乌伍西希锡夏肖谢辛欣休逊雅亚娅扬耶叶伊依尤约扎赞泽詹朱兹佐祖"
)
_MENTIONS_READ = 10
_CONTEXT = 4


def inside_longer_names(db: sqlite3.Connection, typed: str, pages: list[int]) -> list[int]:
    """Return the ids of those items in which most mentions of a name are only parts of longer names."""
    name = fold(typed)
    if not _NAME.fullmatch(name):
        return []
    select = """SELECT id, title || char(10) || text FROM pages JOIN texts ON page = id
        WHERE id IN (SELECT value FROM json_each(?))"""
    found = []
    for page, written in db.execute(select, (json.dumps(pages),)):
        # Folding is slow, and most pages spell the name as it is.
        text = written if name in written else fold(written)
        parts = [_is_part(text, *mention.span()) for mention in islice(re.finditer(name, text), _MENTIONS_READ)]
        if 2 * sum(parts) > len(parts):
            found.append(page)
    return found


def _is_part(text: str, start: int, end: int) -> bool:
    """Return whether these characters of a text lie in a longer foreign name, or in one that the dictionary has."""
    name = text[start:end]
    neighbours = fold(text[max(start - 1, 0) : start] + text[end : end + 1])
    if _TRANSCRIBING.issuperset(name) and not _TRANSCRIBING.isdisjoint(neighbours):
        return True
    tagged = segmenter.jieba.tag(text[max(start - _CONTEXT, 0) : end + _CONTEXT])
    return any(tag.startswith("nr") and name in word and word != name for word, tag in tagged)
