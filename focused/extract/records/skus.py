"""Finds the code by which a shop knows a product."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from focused.extract.records.nodes import (
    is_elsewhere,
    is_in_link,
    marks_of,
    meta,
    script_values,
    short_elements,
    text_of,
)
from focused.records import ParsedPage

_CODE = r"(?=[A-Za-z./_-]{0,20}\d)[A-Za-z0-9][A-Za-z0-9./_-]{1,30}[A-Za-z0-9]"
_SPACED_CODE = r"\d{2,4}(?: \d{2,4}){1,3}(?![\w.,%-]| ?[€$£])"
_LABELS = (
    r"sku(?: ?(?:id|code|number|no))?|asin|item(?= ?:)|art(?=\.)|(?:item|product|article|catalog(?:ue)?|cat\.|stock"
    r"|style|web|online|internet|ad|advert|listing|post(?:ing)?(?= id)|order(?= code)|art\.?)"
    r" ?(?:code|number|no|nr|id|ref|#)"
    r"|(?:art(?:ikel|\.)?|produ[ck]t|bestell?|best\.|anzeigen|advertentie|vare)[ -]?(?:nummer|nr|id|code)"
    r"|r[ée]f(?:[ée]rence|er[eê]ncia)?|rif(?:erimento)?|(?:code|n[°o]|num[ée]ro) (?:de |d['’] ?)?(?:produit|article)"
    r"|c[oó]d(?:igo|ice|\.)?(?: (?:del? |do )?(?:produc?to|produs|prodotto|art[ií]c[uo]lo|art|interno))?"
    r"|k[oó]de?(?: produktu?| zboží| tovaru| towaru)?|(?:nr|numer) (?:katalogowy|artykułu|produktu)|indeks"
    r"|(?:katalogové|objednací) číslo|cikkszám|termékkód|tuote(?:numero|koodi|nro)|(?:ürün|stok|ilan) (?:kodu|no)"
    r"|šifra(?: artikla| proizvoda)?|κωδικ[οό]ς(?: προϊόντος)?|mã (?:sản phẩm|sp|hàng)"
    r"|арт(?:икул|\.)|код(?: товар[ау]| продукта)?|номер (?:товара|объявления)"
)
_UNSPACED_LABELS = (
    r"(?:商品|产品|產品)(?:编号|編號|编码|編碼|番号|コード|管理番号|ID)|货号|貨號|品番|(?:상품|제품) ?(?:번호|코드)"
    r"|รหัสสินค้า|מק\"ט|(?:رمز|رقم|كود) المنتج|کد (?:کالا|محصول)"
)
_LABELLED = re.compile(
    rf"(?i)(?:\b(?:{_LABELS})(?![a-z])|{_UNSPACED_LABELS})[ .:#№\u200e\u200f-]{{0,5}}(?:No )?({_SPACED_CODE}|{_CODE})"
)
_NOT_THE_SHOPS = re.compile(
    r"(?i)\b(?:manufacturer\S*|mfr|mfg|supplier|vendor|herst\w*|lieferant\w*|fabrikant|promo\w*|coupon|with|use|con"
    r"|com|il|el|штрих|промо)[ .-]*$"
)
"""What turns a label into that of the maker's code, or of a coupon."""
_MODEL = re.compile(
    rf"(?i)(?:\b(?:model+o?|mod[eè]le|part|mpn|модель)(?: ?(?:number|no|#))?|型号|型番)[ .]?[:#][ :]*({_CODE})"
)
_KEYS = (
    r"(?:product|item)?_?sku(?:_?(?:id|code))?|(?:products?|item|article|prod|goods)_?(?:id|code|no|number)|ecomm_prodid"
    r"|id_?product|asin"
)
_IS_KEY = re.compile(rf"(?i)(?:data)?(?:{_KEYS})")
_PARAMETERS = ("id", "pid", "item", "product", "add-to-cart")
_IN_PATH = re.compile(r"(?:\b[A-Z]{1,3})?\d{5,20}(?![A-Z])|\b(?=[A-Z]*\d[A-Z]*\d)(?=\d*[A-Z])[A-Z\d]{7,20}\b")
_ENOUGH = 2.0


def likeliest_sku(root: Any, page: ParsedPage, declared: str | None, other_codes: Sequence[str]) -> str | None:
    """Return the code that the page shows its reader, or else the declared one, or else what other signs agree on.

    `other_codes` are those that the page declares under other names, the most telling first.
    """
    labelled, of_others = _labelled(root)
    if declared and any(_bare(declared) == _bare(code) for code in labelled):
        return _as_shown(declared, root)
    if labelled:
        return next((code for code in labelled if code in page.url), labelled[0]) if len(labelled) > 2 else labelled[0]
    # Some shops declare the product's name in its place.
    if declared and not re.search(r"[^\W\d]{3} | [^\W\d]{3}", declared):
        return _as_shown(declared, root)
    votes: dict[str, dict[str, float]] = defaultdict(dict)
    named_otherwise = zip(("productID", "mpn", "gtin"), map(_first_word, other_codes), (3.0, 2.0, 1.0), strict=True)
    for source, code, weight in (*named_otherwise, *_evidence(root)):
        if re.fullmatch(_CODE, code) and code not in of_others:
            votes[code].setdefault(source, weight)
    address = urlsplit(unquote(page.url))
    place = f"{address.path}?{address.query} {page.canonical or ''}".lower()
    named = [code for name, code in parse_qsl(address.query) if name.lower() in _PARAMETERS or _IS_KEY.fullmatch(name)]
    in_path = sorted(_IN_PATH.findall(address.path), key=len)
    if in_address := [code for code in in_path + named if re.fullmatch(_CODE, code)]:
        votes[in_address[-1]]["address"] = 1.0
    for code, sources in votes.items():
        if len(code) > 3 and re.search(rf"(?<!\d){re.escape(code.lower())}(?!\d)", place):
            sources["in address"] = 1.5
    best = max(votes, key=lambda code: sum(votes[code].values()), default=None)
    return _as_shown(best, root) if best and sum(votes[best].values()) >= _ENOUGH else declared


def _first_word(identifier: str) -> str:
    """Return an identifier without its scheme, as in sku:123, and without any words after it."""
    return identifier.rpartition(":")[2].strip().partition(" ")[0]


def _as_shown(code: str, root: Any) -> str:
    """Return a code with the dots, dashes or slashes that the page shows it with."""
    spelling = re.compile(rf"(?<![\w./-]){'[./-]?'.join(map(re.escape, re.sub(r'[./-]', '', code[:40])))}(?![\w/-])")
    texts = root.xpath("//body//text()[not(parent::script or parent::style)]", smart_strings=False)
    shown = spelling.search(" ".join(texts))
    return shown[0] if shown and len(shown[0]) > len(code) else code


def _bare(code: str) -> str:
    return re.sub(r"[\W_]", "", code).lower()


def _labelled(root: Any) -> tuple[list[str], set[str]]:
    """Return the codes that the page shows with a label, such as "Item no.", in order, and those of other products."""
    labelled = []
    others: set[str] = set()
    for element, _ in short_elements(root, 70):
        if re.search(r"\d", "".join(element.itertext())):
            text = text_of(element)
            codes = _codes_in(text)
            if re.search(r"\b(?:sku|product (?:id|code))\b", marks_of(element)) and re.fullmatch(_CODE, text):
                codes = codes or [text]
            if codes and (is_elsewhere(element) or is_in_link(element)):
                others.update(codes)
            else:
                # An outer element has the codes of its inner ones again.
                labelled += [code for code in codes if code not in others or not len(element)]
    return list(dict.fromkeys(labelled)), others


def _codes_in(text: str) -> list[str]:
    matches = _LABELLED.finditer(text)
    return [match[1] for match in matches if not _NOT_THE_SHOPS.search(text, max(match.start() - 20, 0), match.start())]


def _evidence(root: Any) -> Iterator[tuple[str, str, float]]:
    """Yield each source, a code from it and its weight. Later codes weigh less, since they may be neighbours'."""
    for element in root.xpath("//*[@itemprop = 'sku' or @itemprop = 'productID']")[:1]:
        yield "itemprop", _first_word(element.get("content") or text_of(element)), 3.0
    yield "meta", meta(root, "product:retailer_item_id", "product:sku", "og:sku") or "", 3.0
    shown = " ".join(map(text_of, root.iter("body")))
    # Within a long text, a label may be that of a part or an accessory.
    for code in _codes_in(shown)[:1]:
        yield "text", code, 2.0
    for code in _MODEL.findall(shown)[:1]:
        yield "model", code, 2.0
    inputs = [(node.get("name") or node.get("id") or "", node.get("value", "")) for node in root.iter("input")]
    inputs = [("product_id" if name in ("pid", "product", "add-to-cart") else name, code) for name, code in inputs]
    attributes = [pair for node in root.iter("*") for pair in node.items() if pair[0].startswith("data-")]
    for source, pairs in (("input", inputs), ("attribute", attributes), ("script", script_values(root, _KEYS))):
        named = ((name, code.strip()) for name, code in pairs if _IS_KEY.fullmatch(name.replace("-", "")))
        for place, (name, code) in enumerate(dict.fromkeys(islice(named, 20))):
            yield source, code, (2.0 if "sku" in name.lower() else 1.3) / (1 + place / 3)
