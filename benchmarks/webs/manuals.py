"""Makes two more labelled webs out of Debian's documentation packages, in the format that harvest.py reads.

    apt-get download postgresql-doc-15 libreoffice-help-zh-cn
    python -m benchmarks.webs.manuals *.deb

The paths become meaningless, since they give the labels away, and links that leave a manual are removed.
"""

import argparse
import hashlib
import lzma
import re
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urldefrag, urljoin

from benchmarks.replays import write_warc

WEBS = Path(__file__).resolve().parents[2] / "build" / "webs"

_HREF = re.compile(r' href="([^"]*)"')
_BASE = re.compile(r'<base href="([^"]*)">')
# LibreOffice's footer names the page's source file.
_GIVEAWAYS = re.compile(r"(?s)<(script|noscript|footer)\b.*?</\1>|<base [^>]*>|<link [^>]*>")


class Manual(NamedTuple):
    folder: str
    home: str
    label_of: Callable[[str], str]


MANUALS = {
    "postgres": Manual("usr/share/doc/postgresql-doc-15/html", "index.html", lambda path: re.split("[-.]", path)[0]),
    "office": Manual(
        "usr/share/libreoffice/help", "zh-CN/text/shared/05/new_help.html", lambda path: [*path.split("/"), "", ""][2]
    ),
}


def write_web(name: str, manual: Manual, root: Path, out: Path) -> int:
    folder = root / manual.folder
    paths = sorted(file.relative_to(folder).as_posix() for file in folder.rglob("*.html"))
    moved = {f"/{path}": f"http://{name}.test/{hashlib.sha1(path.encode()).hexdigest()[:12]}" for path in paths}
    moved[f"/{manual.home}"] = f"http://{name}.test/"
    pages = {moved[f"/{path}"]: relinked((folder / path).read_text("utf-8"), f"/{path}", moved) for path in paths}
    save_web(pages, {moved[f"/{path}"]: manual.label_of(path) for path in paths}, out)
    return len(pages)


def save_web(pages: dict[str, bytes], labels: dict[str, str], out: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    plain = write_warc(pages, out / "pages.warc")
    (out / "pages.warc.xz").write_bytes(lzma.compress(plain.read_bytes(), preset=1))
    plain.unlink()
    (out / "labels.tsv").write_text("".join(f"{url}\t{label}\n" for url, label in labels.items()))


def relinked(html: str, path: str, moved: dict[str, str]) -> bytes:
    """Return a page with its links led to the `moved` pages, and without those that lead elsewhere."""
    base = urljoin(path, found[1]) if (found := _BASE.search(html)) else path

    def relink(link: re.Match[str]) -> str:
        target = moved.get(urldefrag(urljoin(base, link[1])).url)
        return f' href="{target}"' if target else ""

    return _HREF.sub(relink, _GIVEAWAYS.sub("", html)).encode()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("packages", nargs="+", type=Path)
    parser.add_argument("--out", type=Path, default=WEBS)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for package in options.packages:
            subprocess.run(["dpkg-deb", "--extract", package, scratch], check=True)
        for name, manual in MANUALS.items():
            if Path(scratch, manual.folder).is_dir():
                print(f"{name}: {write_web(name, manual, Path(scratch), options.out / name)} pages")


if __name__ == "__main__":
    main()
