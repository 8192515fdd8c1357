"""Small pages for tests. Each name gives its own text, the same each time."""

from random import Random

WORDS = {
    ("on", "en"): "battery lithium cathode anode electrolyte cell charging voltage capacity graphite separator storage "
    "cobalt nickel discharge cycle inverter kilowatt sodium electrode",
    ("off", "en"): "football league striker goal referee stadium coach season match keeper penalty tournament recipe "
    "garlic oven flour butter violin concert orchestra",
    ("any", "en"): "the of and with for that this from are new report people year time today small large often many "
    "first other good long work",
    ("on", "zh"): "电池 锂电池 储能 正极 负极 电解液 充电 电压 容量 石墨 隔膜 电芯 放电 循环 能量 密度 电极 续航",
    ("off", "zh"): "足球 联赛 前锋 进球 裁判 球场 教练 赛季 比赛 门将 菜谱 大蒜 烤箱 面粉 黄油 小提琴 音乐会 乐团",
    ("any", "zh"): "的 和 在 是 我们 今天 报道 认为 已经 可以 问题 发展 一些 很多 时间 工作 方面 进行",
}


def text(name, subject="on", language="en", sentences=8, strength=0.5):
    """`strength` is the share of words that belong to the subject."""
    rng = Random(f"{name} {subject} {language}")
    special, common = WORDS[subject, language].split(), WORDS["any", language].split()
    space, stop = (" ", ". ") if language == "en" else ("", "。")

    def sentence():
        return space.join(rng.choice(special if rng.random() < strength else common) for _ in range(12)) + stop

    return "".join(sentence() for _ in range(sentences)).strip()


def links(*targets):
    """Each target is a URL, or a URL and its anchor."""
    pairs = [(target, "more") if isinstance(target, str) else target for target in targets]
    return "<ul>" + "".join(f'<li><a href="{url}">{anchor}</a></li>' for url, anchor in pairs) + "</ul>"


def html(body, title="", head=""):
    return f"<!doctype html><html><head>{head}<title>{title}</title></head><body>{body}</body></html>"


def page(name, *targets, subject="on", language="en", strength=0.5, head="", extra=""):
    content = text(name, subject, language, strength=strength)
    return html(f"<main><p>{content}</p>{extra}</main>{links(*targets)}", content[:24], head)


def off(name, *targets, **options):
    return page(name, *targets, subject="off", **options)


def tree(size, hosts=1, fan=4):
    """A server's answer for a web of on-topic pages, http://hN.test/NUMBER, that starts at http://h0.test/0."""

    def answer(request):
        if request.path[1:].isdigit() and (number := int(request.path[1:])) < size:
            children = range(fan * number + 1, min(fan * number + fan + 1, size))
            return page(number, *(f"http://h{child % hosts}.test/{child}" for child in children))
        return None

    return answer


def write_samples(folder):
    for side, subject in (("positive", "on"), ("negative", "off")):
        (folder / side).mkdir(parents=True)
        for number in range(12):
            name, language = f"sample {number}", ("en", "zh")[number % 2]
            if number % 3:
                (folder / side / f"{number:02}.txt").write_text(text(name, subject, language), encoding="utf-8")
            else:
                (folder / side / f"{number:02}.html").write_text(
                    page(name, subject=subject, language=language), encoding="utf-8"
                )
