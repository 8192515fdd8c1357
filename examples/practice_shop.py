"""The two made-up shops of docs/shop.md, which the practice web serves too."""

from random import Random

_MAKERS = ("Acme", "Boilwell", "Copperline", "Dunst & Sohn")
_MATERIALS = ("Steel", "Glass", "Copper", "Enamel")
_SHAPES = ("jug", "dome", "gooseneck")
_TOWNS = ("Leeds", "Bath", "York", "Derby", "Hull", "Ely", "Truro", "Ripon", "Wells", "Perth", "Bangor", "Newry")

_KETTLES_TEST = """<p class="price"><del>£{was:.2f}</del> <b>£{price:.2f}</b></p><p>Postage £3.50</p>
<p>Item no. KT-{number}</p><table><tr><th>Maker<td>{maker}<tr><th>Power<td>{watts:,} W</table>"""
_TEAHOUSE_TEST = """<div class="cost">£{price:.2f}</div>
<ul><li>SKU: {number}7<li>Power: {watts}W<li>Maker: {maker}</ul>"""


def _page(title: str, body: str) -> str:
    return f'<!doctype html><html lang="en"><title>{title}</title><main><h1>{title}</h1>{body}</main></html>'


def _shop(host: str, layout: str, shapes: tuple[str, ...], more_links: str = "") -> dict[str, str]:
    rng = Random(host)
    pages = {}
    links = ""
    for number, (material, shape) in enumerate(((one, other) for one in _MATERIALS for other in shapes), 1001):
        name = f"{material} {shape} kettle"
        price = rng.randrange(18, 90) - 0.01
        watts = rng.randrange(1200, 3100, 100)
        facts = layout.format(price=price, was=price + 10, number=number, maker=rng.choice(_MAKERS), watts=watts)
        about = f"<p>This {name.lower()} boils a cup of water in {100_000 // watts} seconds.</p>"
        pages[f"http://{host}/p/{number}"] = _page(name, f"{facts}<button>Add to basket</button>{about}")
        links += f'<li><a href="/p/{number}">{name}</a>'
    return pages | {f"http://{host}/": _page("Kettles", f"<ul>{links}</ul>{more_links}")}


def generate() -> dict[str, str]:
    """Return the pages by their URLs."""
    rows = "".join(f"<tr><td>{town}<td>£{len(town) * 3}.50" for town in _TOWNS)
    repairs = _page("Kettle repairs", f"<p>We mend any kettle.</p><table><tr><th>Town<th>Fee{rows}</table>")
    return {
        **_shop("kettles.test", _KETTLES_TEST, _SHAPES, '<p><a href="/repairs">Kettle repairs</a></p>'),
        **_shop("teahouse.test", _TEAHOUSE_TEST, ("travel", "whistling")),
        "http://kettles.test/repairs": repairs,
    }
