"""The small web that the fixtures are crawled from. Each archive has its own copy, so this may change."""

from random import Random
from zlib import crc32

from benchmarks.server import Reply

WORDS = {
    ("on", "en"): "battery lithium cathode anode electrolyte cell charging voltage capacity graphite separator storage "
    "cobalt nickel discharge cycle inverter kilowatt sodium electrode",
    ("off", "en"): "football league striker goal referee stadium coach season match keeper penalty tournament recipe "
    "garlic oven flour butter violin concert orchestra",
    ("any", "en"): "the of and with for that this from are new report people year time today small large often many",
    ("on", "zh"): "电池 锂电池 储能 正极 负极 电解液 充电 电压 容量 石墨 隔膜 电芯 放电 循环 能量 密度 电极 续航",
    ("off", "zh"): "足球 联赛 前锋 进球 裁判 球场 教练 赛季 比赛 门将 菜谱 大蒜 烤箱 面粉 黄油 小提琴 音乐会 乐团",
    ("any", "zh"): "的 和 在 是 我们 今天 报道 认为 已经 可以 问题 发展 一些 很多 时间 工作 方面 进行",
}
SEEDS = ["http://cells.test/", "http://news.test/", "http://dianchi.test/", "http://sport.test/"]
VARIED_SEEDS = ["http://volt.test/", "http://odd.test/"]
TOOLBAR = "Smaller type | Larger type | Save for later | Zanzibar edition"
NOTICE = "Everything on this site is the view of its author alone, and none of it is advice to buy or sell a quokka."
SITEMAP = '<?xml version="1.0"?><{0} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{1}</{0}>'


def text(name, subject="on", language="en"):
    rng = Random(f"{name} {subject} {language}")
    words = WORDS[subject, language].split() * 2 + WORDS["any", language].split()
    space = " " if language == "en" else ""
    stop = ". " if language == "en" else "。"
    return "".join(space.join(rng.choices(words, k=12)) + stop for _ in range(7)).strip()


def page(name, links=(), subject="on", language="en", head="", extra=""):
    content = text(name, subject, language)
    title = " ".join(content.split()[:4])[:30]
    anchors = "".join(f'<li><a href="{url}">{text(url, subject, language)[:16]}</a></li>' for url in links)
    body = f"<main><h1>{title}</h1><p>{content}</p>{extra}</main><ul>{anchors}</ul>"
    html = f"<!doctype html><html><head>{head}<title>{title}</title></head><body>{body}</body></html>"
    return {"body": html, "headers": {"Content-Type": "text/html; charset=utf-8"}, "subject": subject}


def article(number, name):
    """A page with all that an item can tell of it."""
    head = (
        f'<meta name="author" content="Ada Writer"><link rel="canonical" href="http://cells.test/{number}">'
        f'<meta property="article:published_time" content="2024-03-{number:02}">'
    )
    figure = f'<figure><img src="/{number}.jpg" width="640" height="480"><figcaption>A cell</figcaption></figure>'
    return page(name, ["/", f"/{number % 10 + 1}"], head=head, extra=figure)


def multilingual():
    """Articles in five languages other than Chinese, and their list."""
    articles = {
        "de": "Die Lithiumbatterien der Straßenbahnen werden über Nacht geladen. Ihre Zellen halten länger, wenn sie "
        "nicht ganz entladen werden, und die Werkstätten prüfen sie deshalb in jeder Woche mit einem neuen Gerät.",
        "ru": "Литиевые аккумуляторы трамваев заряжают по ночам. Их элементы служат дольше, если не разряжать их до "
        "конца, и поэтому мастерские проверяют эти батареи каждую неделю с помощью новых приборов.",
        "ja": "路面電車のリチウムイオンバッテリーは夜間に充電されます。完全に放電しなければセルは長持ちするため、"
        "整備工場では毎週新しい装置を使って電圧と温度を測定し、その結果を記録しています。",
        "hi": "ट्रामों की बैटरियों को रात में भरा जाता है। अगर उन्हें पूरा खाली न किया जाए तो वे लंबे समय तक चलती हैं, "
        "इसलिए कारखानों में हर हफ्ते नए उपकरणों से उनकी जाँच की जाती है और नतीजे किताबों में लिखे जाते हैं।",
        "en": "The café at the depot of the trams is run with old cells. It is open to the drivers and to the public, "
        "and the owner says that the cells are good for ten more years of coffee, if they are kept from the frost.",
    }

    def reply(title, body):
        html = f"<!doctype html><title>{title}</title><main><h1>{title}</h1>{body}</main>"
        return {"body": html, "headers": {"Content-Type": "text/html; charset=utf-8"}, "subject": "on"}

    pages = {f"http://tram.test/{code}": reply(f"Tram {code}", f"<p>{text}</p>") for code, text in articles.items()}
    return pages | {"http://tram.test/": reply("Trams", "".join(f'<a href="{url}">Tram</a> ' for url in pages))}


def edition(number, listings):
    """Replies by URL. Edition N rewrites cells.test/N, takes away dianchi.test/N and adds cells.test/new-N."""
    later = range(1, number + 1)
    new = [f"/new-{n}" for n in later]
    feed = '<link rel="alternate" type="application/rss+xml" href="/feed.xml">' * listings
    web = {
        "http://cells.test/": page("cells", [*(f"/{n}" for n in range(1, 11)), "/moved", "/dead", "/private", *new]),
        "http://cells.test/robots.txt": plain("User-agent: *\nDisallow: /private\n"),
        "http://cells.test/moved": {"status": 301, "headers": {"Location": "/target"}},
        "http://cells.test/target": page("target"),
        "http://news.test/": page("news", ["/1", "/2", "/reprint"], head=feed),
        "http://news.test/1": page("news 1", extra="<p>The perovskite battery holds its charge.</p>"),
        "http://news.test/2": page("news 2"),
        "http://news.test/reprint": page("news 2", extra="<p>Printed again.</p>"),
        "http://dianchi.test/": page("dianchi", [f"/{n}" for n in range(1, 6)], language="zh"),
        "http://sport.test/": page("sport", [f"/{n}" for n in range(1, 7)], "off"),
    }
    for n in range(1, 11):
        web[f"http://cells.test/{n}"] = article(n, f"cells {n} {n in later}")
    for path in new:
        web[f"http://cells.test{path}"] = page(path)
    for n in range(number + 1, 6):
        web[f"http://dianchi.test/{n}"] = page(f"dianchi {n}", language="zh")
    for n in range(1, 7):
        web[f"http://sport.test/{n}"] = page(f"sport {n}", subject="off", language=("en", "zh")[n % 2])
    for url, reply in web.items():
        if url.startswith("http://cells.test/") and "subject" in reply:
            reply["headers"]["ETag"] = f'"{crc32(reply["body"].encode())}"'
    return web | listed() if listings else web


def listed():
    """Sitemaps and a feed, and the pages that only they lead to."""
    maps = "".join(f"<sitemap><loc>http://news.test/{name}.xml</loc></sitemap>" for name in "ab")
    entry = "<item><title>Lithium battery storage</title><link>http://news.test/fed</link></item>"
    web = {
        "http://news.test/robots.txt": plain("Sitemap: http://news.test/index.xml\n"),
        "http://news.test/index.xml": plain(SITEMAP.format("sitemapindex", maps), "application/xml"),
        "http://news.test/feed.xml": plain(f'<rss version="2.0"><channel>{entry}</channel></rss>', "application/xml"),
        "http://news.test/fed": page("fed"),
    }
    for name in "ab":
        urls = [f"http://news.test/battery-{name}{n}" for n in (1, 2)]
        entries = "".join(f"<url><loc>{url}</loc></url>" for url in urls)
        web[f"http://news.test/{name}.xml"] = plain(SITEMAP.format("urlset", entries), "application/xml")
        web |= {url: page(url) for url in urls}
    return web


def varied():
    """A site with a template, a split article and copies, and a site whose URLs each end in another way."""
    story = {
        "/story.html": ("", [("/story_2.html", "Next page")]),
        "/story_2.html": (" (2)", [("/story.html", "Previous page"), ("/story_3.html", "Next page")]),
        "/story_3.html": (" (3)", [("/story_2.html", "Previous page")]),
    }
    volt = {f"/{n}": templated(f"volt {n}", f"Cathode report {n}") for n in range(1, 8)}
    volt |= {path: templated(path, f"The long cathode story{part}", links) for path, (part, links) in story.items()}
    volt["/print/1"] = templated("volt 1", "Cathode report 1")
    french = "La batterie est dans la voiture et les cellules sont pour le stockage avec une tension qui est haute. "
    login = '<form><input name="user"><input type="password" name="password"><button>Log in</button></form>'
    odd = {
        "/noindex": page("noindex", head='<meta name="robots" content="noindex">'),
        "/french": bare("La batterie", f"<p>{french * 6}</p>"),
        "/missing": bare("Battery cell", "<main><h1>Page not found</h1><p>Try battery or lithium news.</p></main>"),
        "/empty": bare("Battery lithium cathode", "<h1>Battery lithium cathode</h1>"),
        "/login": bare("Log in", login),
        "/refused": {"status": 403, "headers": {}},
        "/teapot": {"status": 418, "headers": {}},
        "/loop": {"status": 302, "headers": {"Location": "/loop"}},
        "/picture": plain("GIF89a", "image/gif"),
        "/large": plain("cell " * 20_000),
        "/paper": plain("%PDF-1.7 and no more", "application/pdf"),
        "/packed": {"body": "not gzip", "headers": {"Content-Type": "text/html", "Content-Encoding": "gzip"}},
    }
    odd["/"] = page("odd", [*odd, "/tag/cells", "http://denied.test/"])
    volt["/"] = page("volt", [path for path in volt if path not in ("/story_2.html", "/story_3.html")])
    sites = {"volt": volt, "odd": odd}
    return {f"http://{name}.test{path}": reply for name, site in sites.items() for path, reply in site.items()}


def templated(name, headline, links=()):
    paragraphs = "".join(f"<p>{text(f'{name} {n}')}</p>" for n in range(2))
    anchors = "".join(f'<a href="{url}">{anchor}</a> ' for url, anchor in links)
    body = f"<article><h1>{headline}</h1><p>{TOOLBAR}</p>{paragraphs}<p>{NOTICE}</p></article><nav>{anchors}</nav>"
    return bare(f"{headline} | The Volt", body) | {"subject": "on"}


def bare(title, body):
    html = f"<!doctype html><html><head><title>{title}</title></head><body>{body}</body></html>"
    return plain(html, "text/html; charset=utf-8")


def plain(body, kind="text/plain"):
    return {"body": body, "headers": {"Content-Type": kind}}


def answer(web, request):
    found = web.get(request.url, {"status": 404, "headers": {}})
    if "ETag" in found["headers"] and found["headers"]["ETag"] == request.headers.get("if-none-match"):
        return Reply(status=304)
    return Reply(found.get("body", ""), found.get("status", 200), found["headers"])
