"""Keeps the user's contact address for the user agent, and asks for it before a first visit to Wikipedia.

Wikimedia's policy wants one, and its servers slow down or block crawlers without. The address is in the user's own
configuration folder, since topics are passed on.
"""

import logging
import os
import re
import sys
import unicodedata
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from platformdirs import user_config_path

from focused import consent, console, urls
from focused.errors import FocusedError
from focused.topic.files import read_lines

logger = logging.getLogger(__name__)

_WIKIMEDIA = [
    f"{name}.org"
    for name in "wikipedia wikimedia wikidata wiktionary wikibooks wikinews wikiquote wikisource wikiversity "
    "wikivoyage mediawiki".split()
]
# Brackets and backslashes would end or escape the header's comment.
_ADDRESS = re.compile(r"(?a)[\w.+'%-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,8}|https?://[!-'*-\[\]-~]{3,200}")
_QUESTION = (
    "Wikipedia asks crawlers for a way to reach their user. Yours would be sent in the user agent, to every site.\n"
    "Your email address or web page (Enter for none): "
)
_NO_ADDRESS = "That is no address such as you@example.org or https://example.org/you. Try again (Enter for none): "


def contact_file() -> Path:
    return user_config_path("focused") / "contact.txt"


def stored() -> str:
    """Return the address as it is written in the file, or "" if there is none."""
    file = contact_file()
    return next((line for _, line in read_lines(file)), "") if _exists(file) else ""


def checked(typed: str) -> str:
    """Return an address that was typed into a form as it is to be stored. Nothing at all stands for no address."""
    if typed.strip() and not _address_in(typed):
        raise FocusedError(
            "{typed!r} is no address such as you@example.org or https://example.org/you.",
            typed=typed[:100],
            field="contact",
        )
    return _address_in(typed)


def store(address: str) -> None:
    """Store a checked address for all of the user's topics."""
    file = contact_file()
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"{address}\n", encoding="utf-8")
    except OSError as error:
        raise FocusedError("Cannot write {file}: {cause}.", file=file, cause=error.strerror, field="contact") from None


def with_contact(user_agent: str) -> str:
    """Return the default user agent with the user's address, if one is kept, at the end of its comment."""
    if not (typed := stored()):
        return user_agent
    if not (address := _address_in(typed)):
        raise FocusedError("{file} must hold an email address, a web page's URL, or nothing.", file=contact_file())
    return f"{user_agent.removesuffix(')')}; {address})"


def ask_if_wanted(visited: Iterable[str], ask_setting: object = None) -> None:
    """Ask for an address if one of these URLs is Wikimedia's and the user was never asked.

    It only warns where there is no terminal, or where `ask_setting`, the value of FOCUSED_ASK, is false.
    """
    file = contact_file()
    if _exists(file) or not any(urls.within(urls.split(url).host, _WIKIMEDIA) for url in visited):
        return
    if str(ask_setting).lower() in ("false", "0") or not consent.can_ask():
        return _warn_once(file)
    question = _QUESTION
    while True:
        print(question, end="", file=sys.stderr, flush=True)
        if not (line := sys.stdin.readline()):
            return
        if (address := _address_in(line)) or not line.strip():
            return _keep(address, file)
        question = _NO_ADDRESS


def _exists(file: Path) -> bool:
    return os.path.exists(file)  # noqa: PTH110  Unlike Path's, it doesn't raise in a home that can't be read.


def _address_in(typed: str) -> str:
    """Return the address as a header can carry it, or "" if the text is none."""
    address = unicodedata.normalize("NFKC", typed).strip().strip("<>").removeprefix("mailto:")
    return address if _ADDRESS.fullmatch(address) else ""


def _keep(address: str, file: Path) -> None:
    try:
        store(address)
    except FocusedError as error:
        logger.warning("%s Put your address in the setting USER_AGENT instead.", error)
    else:
        console.say(f"To change your answer, edit {file}.")


@cache
def _warn_once(file: Path) -> None:
    logger.warning("Wikipedia may block a crawler that gives no contact address. Put your email address in %s.", file)
