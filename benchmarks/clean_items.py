"""How many of the portal's articles come out free of its toolbar, its sidebars and its name.

python -m benchmarks.clean_items [TASK] [--keep DIR]
"""

import argparse
import re
import shutil
import tempfile
import tomllib
from collections import Counter
from contextlib import closing
from pathlib import Path

from benchmarks.recorded import BENCH, load_harvest
from focused.modes.replay import Replay
from focused.records import Response

TEMPLATE = re.compile(
    r"缩小字体|放大字体|分享到|腾讯QQ|QQ空间|新浪财经APP|扫描二维码|返回顶部|加载中|"
    r"(?m:^\W*(?:收藏|微博|微信|分享|热门推荐|相关新闻|推荐阅读|相关专题|热门评论|阅读排行榜|评论排行榜|我要反馈|文章关键词)\W*$)"
)
SITE_NAME = re.compile(r"[_|-]\s*新浪|新浪网$")

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", nargs="?", default="portal-finance-far")
    parser.add_argument("--keep", type=Path, help="copy the crawl to this folder, to read its items")
    options = parser.parse_args()
    spec = tomllib.loads((BENCH / "tasks.toml").read_text())[options.task]
    task = load_harvest(BENCH).make_task(options.task, spec)

    def source(url: str) -> Response | None:
        return (found := task.web.find(url)) and Response(200, body=task.web.pages[found])

    with tempfile.TemporaryDirectory() as scratch:
        task.write_topic(topic := Path(scratch, "topic"))
        arguments = {"topic": topic, "data": Path(scratch, "data"), "max_pages": min(len(task.wanted), 600)}
        with closing(Replay(arguments, source)) as crawl:
            list(crawl.run())
            crawl.finish(crawl.ending())
            items = list(crawl.store.items())
        if options.keep:
            shutil.copytree(scratch, options.keep)
    articles = [item for item in items if item.kind == "article"]
    clean = sum(not (TEMPLATE.search(item.text) or SITE_NAME.search(item.title)) for item in articles)
    print(f"{clean} of {len(articles)} articles are clean; kinds: {dict(Counter(item.kind for item in items))}")
