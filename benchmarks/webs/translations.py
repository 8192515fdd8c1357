"""Makes the same labelled web in six languages out of LibreOffice's help, with the tasks of languages.toml.

    apt-get download libreoffice-help-{en-us,de,ru,ja,fr,ko}
    python -m benchmarks.webs.translations *.deb
    python -m benchmarks.tasks --tasks languages.toml
    collect.py --tasks build/webs/languages.toml --webs build/webs

A web has only the pages that are translated into all six. Its home page lists them by their titles in one random
order, since the help's own contents need a script. A page's label is the program that it is about.
"""

import argparse
import hashlib
import html
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from benchmarks.webs.manuals import WEBS, relinked, save_web

FOLDERS = {"en": "en-US", "de": "de", "ru": "ru", "ja": "ja", "fr": "fr", "ko": "ko"}
"""Each language's folder in the help."""
NAMES = [f"office-{language}" for language in FOLDERS]
TASKS = Path(__file__).parents[1] / "languages.toml"

_STRIDES = {"scalc": 2, "schart": 1, "sdraw": 1, "simpress": 1, "smath": 1, "swriter": 2}
"""The programs. Of the two with the most pages, every second page is taken."""
_LEAST_TRANSLATED = 0.6
_PARAGRAPH = re.compile(r'(?s)<(p|h\d) id="([^"]+)"[^>]*>(.*?)</\1>')
_TAG = re.compile("<[^>]*>")
_TITLE = re.compile("(?s)<title>(.*?)</title>")


def title_of(markup: str) -> str:
    found = _TITLE.search(markup)
    return html.unescape(found[1]).strip() if found else ""


def _paragraphs(file: Path) -> dict[str, str]:
    markup = file.read_text("utf-8") if file.exists() else ""
    return {name: _TAG.sub("", text).strip() for _, name, text in _PARAGRAPH.findall(markup)}


def _is_translated(root: Path, path: str) -> bool:
    """Return whether most of a page's English is replaced in every other language."""
    english, *others = (_paragraphs(root / folder / path) for folder in FOLDERS.values())
    least = max(_LEAST_TRANSLATED * sum(map(len, english.values())), 1)
    return all(
        sum(len(text) for name, text in english.items() if other.get(name, text) != text) >= least for other in others
    )


def _chosen_paths(root: Path) -> list[str]:
    english = root / FOLDERS["en"]
    paths = []
    for program, stride in _STRIDES.items():
        own = sorted(file.relative_to(english).as_posix() for file in (english / "text" / program).rglob("*.html"))
        paths += [path for path in own if _is_translated(root, path)][::stride]
    return sorted(paths, key=_hashed)


def _hashed(path: str) -> str:
    return hashlib.sha1(path.encode()).hexdigest()[:12]


def write_web(language: str, paths: list[str], root: Path, out: Path) -> None:
    folder = FOLDERS[language]
    home = f"http://office-{language}.test/"
    moved = {f"/{folder}/{path}": home + _hashed(path) for path in paths}
    pages = {url: relinked((root / path[1:]).read_text("utf-8"), path, moved) for path, url in moved.items()}
    labels = {url: path.split("/")[3] for path, url in moved.items()}
    links = (f'<li><a href="{url}">{html.escape(title_of(page.decode()))}</a></li>' for url, page in pages.items())
    pages[home] = f'<meta charset="utf-8"><title>LibreOffice</title><ul>{"".join(links)}</ul>'.encode()
    save_web(pages, labels | {home: "home"}, out / f"office-{language}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("packages", nargs="+", type=Path)
    parser.add_argument("--out", type=Path, default=WEBS)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for package in options.packages:
            subprocess.run(["dpkg-deb", "--extract", package, scratch], check=True)
        root = Path(scratch, "usr/share/libreoffice/help")
        if missing := [folder for folder in FOLDERS.values() if not (root / folder).is_dir()]:
            parser.error(f"the package libreoffice-help-{missing[0].lower()} is missing")
        paths = _chosen_paths(root)
        for language in FOLDERS:
            write_web(language, paths, root, options.out)
    shutil.copy(TASKS, options.out)
    # collect.py reads this file beside the tasks. These need no labels but the webs' own.
    (options.out / "narrow.tsv").touch()
    print(f"{', '.join(NAMES)}: {len(paths)} pages each")


if __name__ == "__main__":
    main()
