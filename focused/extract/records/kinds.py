"""Reads the record of a kind of thing, such as a product or a job. Each kind has fixed columns."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import date
from typing import Any

from focused import urls
from focused.extract.patterns.schema_org import Thing, main_entity
from focused.extract.records.nodes import meta, text_of
from focused.extract.records.prices import SURE, Shown, says_free, script_prices, shown_prices
from focused.extract.records.skus import likeliest_sku
from focused.parsing.amounts import amounts_in, plain
from focused.parsing.days import day_in
from focused.records import ParsedPage

Record = dict[str, Any]

_MAX_TEXT = 5_000
_PRICE_TAGS = ("product:sale_price:amount", "product:price:amount", "og:price:amount", "og:price")
_BUYS = re.compile(
    r"(?i)add.?to.?(?:cart|basket|bag)|buy.?now|warenkorb|panier|carrito|carrello|carrinho|winkelwagen|koszyk|košík"
    r"|корзин|купить|购物车|購物車|購買|购买|カート|장바구니"
)


def _text(value: Any) -> str | None:
    if isinstance(value, dict):
        return _text(value.get("name"))
    if isinstance(value, list):
        return _text(value[0]) if value else None
    return None if value is None else plain(str(value))[:_MAX_TEXT] or None


def _texts(value: Any) -> str | None:
    return _text("; ".join(filter(None, map(_text, value))) if isinstance(value, list) else value)


def _term(value: Any) -> str | None:
    """Return a term of schema.org without its address, such as InStock."""
    return (_text(value) or "").rstrip("/").rpartition("/")[2] or None


def _number(value: Any) -> float | None:
    return next((amount.value for amount in amounts_in(_text(value) or "")), None)


def _day(value: Any) -> str | None:
    text = _text(value) or ""
    with suppress(ValueError):
        return date.fromisoformat(text[:10]).isoformat()
    return day_in(text[:100], future=True)


def _clock(value: Any) -> str | None:
    return match[1] if (match := re.search(r"\d[T ](\d\d:\d\d)", _text(value) or "")) else None


def _minutes(value: Any) -> int | None:
    match = re.fullmatch(r"P(?:0Y0M)?(?:(\d{1,4})D)?T?(?:(\d{1,4})H)?(?:(\d{1,6})M)?(?:[\d.]+S)?", _text(value) or "")
    days, hours, minutes = (int(part or 0) for part in match.groups()) if match else (0, 0, 0)
    return (days * 24 + hours) * 60 + minutes or None


# Each column's reader, and the paths at which schema.org may have its value.
_Columns = dict[str, tuple[Callable[[Any], Any], str]]
_OFFER: _Columns = {
    "price": (_number, "offers.price offers.priceSpecification.price offers.lowPrice hasVariant.offers.price price"),
    "currency": (_text, "offers.priceCurrency offers.priceSpecification.priceCurrency hasVariant.offers.priceCurrency"),
}
_COLUMNS: dict[str, _Columns] = {
    "product": {
        "name": (_text, "name"),
        **_OFFER,
        "sku": (_text, "sku offers.sku"),
        "brand": (_text, "brand manufacturer"),
        "availability": (_term, "offers.availability hasVariant.offers.availability"),
    },
    "jobposting": {
        "title": (_text, "title name"),
        "employer": (_text, "hiringOrganization"),
        "location": (_text, "jobLocation.address.addressLocality jobLocation.address jobLocation"),
        "employment_type": (_texts, "employmentType"),
        "salary_min": (_number, "baseSalary.value.minValue baseSalary.value.value baseSalary.value baseSalary"),
        "salary_max": (_number, "baseSalary.value.maxValue baseSalary.value.value baseSalary.value baseSalary"),
        "salary_period": (_text, "baseSalary.value.unitText baseSalary.unitText"),
        "currency": (_text, "baseSalary.currency salaryCurrency"),
        "posted": (_day, "datePosted"),
        "closes": (_day, "validThrough"),
    },
    "event": {
        "name": (_text, "name"),
        "start_date": (_day, "startDate"),
        "start_time": (_clock, "startDate"),
        "end_date": (_day, "endDate"),
        "venue": (_text, "location"),
        "city": (_text, "location.address.addressLocality"),
        "organizer": (_text, "organizer"),
        **_OFFER,
    },
    "recipe": {
        "name": (_text, "name"),
        "author": (_texts, "author"),
        "minutes": (_minutes, "totalTime"),
        "servings": (_number, "recipeYield"),
        "calories": (_number, "nutrition.calories"),
        "rating": (_number, "aggregateRating.ratingValue"),
        "ingredients": (_texts, "recipeIngredient ingredients"),
    },
    "article": {
        "title": (_text, "headline name"),
        "author": (_texts, "author"),
        "published": (_day, "datePublished"),
        "modified": (_day, "dateModified"),
        "publisher": (_text, "publisher"),
        "section": (_text, "articleSection"),
    },
}
_ANY_THING: _Columns = {
    "name": (_text, "name headline title"),
    "description": (_text, "description"),
    "author": (_texts, "author creator director"),
    "date": (_day, "datePublished startDate dateCreated"),
    "city": (_text, "address.addressLocality location.address.addressLocality"),
    "rating": (_number, "aggregateRating.ratingValue reviewRating.ratingValue"),
    **_OFFER,
}


KINDS = ("product", "article", "job", "event", "recipe")


def columns_of(kind: str) -> list[str]:
    return list(_columns(kind))


def _columns(kind: str) -> _Columns:
    return _COLUMNS.get("jobposting" if kind == "job" else kind, _ANY_THING)


def record_of(kind: str, root: Any, page: ParsedPage) -> Record:
    """Return the record of the thing that a page is about, or an empty one if it is about no such thing."""
    kind = "jobposting" if kind == "job" else kind
    base = urls.fetchable(root.xpath("string(//base/@href)"), page.url) or page.url
    entity = main_entity(root, page, base, [kind])
    thing: Thing = {} if isinstance(entity, str) else entity
    record = {name: _first(thing, read, paths) for name, (read, paths) in _columns(kind).items()}
    og_type = (meta(root, "og:type") or "").lower()
    if kind == "product":
        return _product(record, root, page, thing, bool(thing) or "product" in og_type)
    if kind == "article" and (thing or og_type == "article"):
        return _filled(record, _open_graph_article(root, page))
    return record if thing else {}


def _first(thing: Thing, read: Callable[[Any], Any], paths: str) -> Any:
    for path in paths.split():
        value: Any = thing
        for name in path.split("."):
            value = value[0] if isinstance(value, list) and value else value
            value = value.get(name) if isinstance(value, dict) else None
        if (found := read(value)) is not None:
            return found
    return None


def _filled(record: Record, others: Record) -> Record:
    return {name: others.get(name) if value is None else value for name, value in record.items()}


def _open_graph_article(root: Any, page: ParsedPage) -> Record:
    return {
        "title": _text(meta(root, "og:title") or page.title),
        "author": _text(meta(root, "author") or page.author),
        "published": _day(meta(root, "article:published_time")) or page.published,
        "modified": _day(meta(root, "article:modified_time")),
        "publisher": _text(meta(root, "og:site_name")),
        "section": _text(meta(root, "article:section")),
    }


def _product(record: Record, root: Any, page: ParsedPage, thing: Thing, is_declared: bool) -> Record:
    """Complete a product's record from Open Graph and from the page itself."""
    headings = (text_of(heading) for heading in root.iter("h1"))
    open_graph = {
        "name": _text(next(filter(None, headings), None) or meta(root, "og:title") or page.title),
        "price": _number(meta(root, *_PRICE_TAGS)),
        "currency": _text(meta(root, "product:price:currency", "og:price:currency")),
        "brand": _text(meta(root, "product:brand", "og:brand")),
        "availability": _term(meta(root, "product:availability", "og:availability")),
    }
    record = _filled(record, open_graph)
    shown = shown_prices(root, page.title, page.language)
    if not is_declared and record["price"] is None:
        # A list has many prices that are marked alike, and an article has no way to buy.
        rivals = {found.amount.value for found in shown if found.score > shown[0].score - 0.4}
        can_buy = bool(_BUYS.search(page.markup))
        is_for_sale = shown and (can_buy or shown[0].is_marked) and shown[0].score >= SURE - 1.5 * can_buy
        if not is_for_sale or len(rivals) > 3:
            return {}
    if asked := _asked(record["price"], shown, root, page.title):
        record["price"] = asked.amount.value
        record["currency"] = asked.amount.currency or record["currency"]
    if record["price"] is None:
        record["price"] = next(iter(script_prices(root)), None)
    other_codes = [_first(thing, _text, path) or "" for path in ("productID", "mpn", "gtin13 gtin gtin12 isbn")]
    record["sku"] = likeliest_sku(root, page, record["sku"], other_codes)
    return record


def _asked(declared: float | None, shown: list[Shown], root: Any, title: str) -> Shown | None:
    """Return the sum on the page that is the asked price: the declared one, or one that has taken its place."""
    if not shown:
        return None
    best = shown[0]
    if declared is None:
        return best if best.score >= 2 else None
    same = [found for found in shown if found.amount.value == declared]
    # A teaser for the same product may still show the price that is struck out here.
    is_struck = any(found.is_former for found in same)
    if standing := [found for found in same if not (found.is_former or (is_struck and found.may_be_others))]:
        return standing[0]
    if same:
        return best if best.score >= SURE - 1 else same[0]
    # Some shops declare 0 where they have left the price out, but others do give things away.
    is_replaced = best.score >= SURE + 1 and not best.may_be_others and (declared or not says_free(root, title))
    return best if is_replaced else None
