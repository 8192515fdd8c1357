"""Makes a topic: writes its folder, fetches its sample URLs and trains it."""

import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from focused.atomic import temporary_folder
from focused.errors import FocusedError, about_field
from focused.messages import Message, joined
from focused.project import paths
from focused.relevance.teacher import usage
from focused.relevance.teacher.usage import Ledger
from focused.relevance.training.sample_urls import fetch_samples
from focused.relevance.training.samples import read_sample, seeds_if_any, warn_of
from focused.relevance.training.train import NothingOnTopicError, train_and_report
from focused.relevance.training.widening import with_terms
from focused.topic.draft import Draft, Materials
from focused.topic.folder import Topic, project_root
from focused.topic.lists import warn
from focused.topic.terms.keywords import keywords_text
from focused.topic.terms.sentence import limits_of


class Creation:
    """Makes a new topic from what a user gives: `preview` shows what would be fetched, and `run` does it all."""

    def __init__(self, name_or_path: str | Path, materials: Materials, labels: Mapping[str, str] | None = None) -> None:
        """Checks the input. Nothing is written or fetched yet. `labels` are a form's, for its messages."""
        with about_field("name"):
            self.topic = Topic(_free_path(name_or_path))
        ledger = Ledger()
        notices: list[str] = []
        with about_field("about"):
            self._materials = with_terms(materials, ledger, notices.append)
        draft = Draft(self._materials, labels)
        draft.notices += notices
        if ledger.read().calls:
            draft.files[usage.FILE] = ledger.read().as_json()
        self._draft = draft
        self.to_fetch = [source for source in draft.listing.sources if source.needs_fetch]
        named = {Path(value) for value in (*materials.like, *materials.unlike)}
        for file in (source.file for source in draft.listing.sources if source.file in named):
            if file and read_sample(file) is None:
                raise FocusedError(
                    "{file} is neither HTML nor text; save it as a web page or as plain text.", file=file
                )
        has_terms = any(keyword.weight > 0 for keyword in draft.keywords)
        if not (has_terms or "pattern.toml" in draft.files or any(source.on_topic for source in draft.listing.sources)):
            warn_of(draft.listing.skipped)
            raise _nothing_wanted(materials, has_keywords=bool(draft.keywords), in_a_form=bool(labels))
        wanted = (source for source in draft.listing.sources if source.on_topic)
        self.has_start = bool(draft.seeds or materials.engine or any(source.url for source in wanted))
        paths.model_folder(self.topic, paths.data_folder(self.topic))
        # Training warns of whatever else is skipped, but never sees the browser's files.
        warn_of(draft.passed_over)
        for notice in draft.notices:
            warn(notice)

    def preview(self) -> dict[str, Any]:
        sources = self._draft.listing.sources
        warn_of(self._draft.listing.skipped)
        return {
            "path": str(self.topic.path),
            "positive": sum(source.on_topic for source in sources),
            "negative": sum(not source.on_topic for source in sources),
            "keywords": len(self._draft.keywords),
            "chosen": [source.as_chosen() for source in self.to_fetch],
            "notices": self._draft.notices,
        } | self._derived()

    def _derived(self) -> dict[str, Any]:
        """Return what was derived from the sentence, in the forms in which the user can edit it."""
        given = self._materials
        return {
            "language": given.language,
            "language_limits": limits_of(given.language) if given.language else [],
            "terms": keywords_text(self._draft.terms),
            "queries": list(given.queries),
            "has_engine": bool(given.engine),
        }

    def run(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        made = [parent for parent in self.topic.path.parents if not parent.exists()]
        failed: list[dict[str, str]] = []
        try:
            self._write()
        except BaseException:
            _remove_if_empty(made)
            raise
        try:
            tried = fetch_samples(self.topic, settings, announce=False)
            failed = [{"url": url, "reason": reason} for url, reason in tried.items() if reason]
            report = train_and_report(self.topic, None)
        except FocusedError as error:
            if any(source.on_topic and self.topic.fetched.has(source.url) for source in self.to_fetch):
                raise FocusedError(
                    "{cause} What was fetched is kept in {path}.", cause=error, path=self.topic.path
                ) from None
            shutil.rmtree(self.topic.path)
            _remove_if_empty(made)
            if failed and isinstance(error, NothingOnTopicError):
                first = joined(": ", failed[0].values())
                given = self._materials
                field = "like" if given.like else "bookmarks" if given.bookmarks else "table"
                raise FocusedError(
                    "No on-topic sample gave a page ({first}), so no topic was made.", first=first, field=field
                ) from None
            raise FocusedError("{cause} No topic was made.", cause=error) from None
        failed += [{"url": one.url, "reason": one.cause} for one in self._draft.listing.skipped if one.url]
        made_of = {"seeds": seeds_if_any(self.topic), "failed": failed, "notices": self._draft.notices}
        return report | {"path": str(self.topic.path)} | made_of | self._derived()

    def _write(self) -> None:
        """Write the topic's folder, which appears whole or not at all, and can't replace one that has files."""
        path = self.topic.path
        try:
            with temporary_folder(path.parent) as partial:
                for name, content in self._draft.files.items():
                    (partial / name).parent.mkdir(parents=True, exist_ok=True)
                    if isinstance(content, Path):
                        shutil.copyfile(content, partial / name)
                    else:
                        (partial / name).write_bytes(content.encode(errors="replace"))
                partial.rename(path)
        except OSError as error:
            raise FocusedError("Cannot write {path}: {cause}.", path=path, cause=error.strerror) from None


def _nothing_wanted(materials: Materials, has_keywords: bool, in_a_form: bool) -> FocusedError:
    if materials.about:
        return FocusedError("The sentence has no word that says what is wanted; name the subject in it.", field="about")
    if has_keywords:
        message = Message("All the keywords count against the topic; give some for it. No topic was made.")
        return FocusedError(message, field="keywords")
    if in_a_form:
        return FocusedError("Nothing says what is on topic: give a sentence, pages like it or keywords.", field="about")
    return FocusedError(
        "Nothing says what is on topic: give --about, --like, --keywords, a --table with on-topic rows, "
        "--taxonomy, --ontology, --bookmarks, --history, --schema, --field or --regex."
    )


def _free_path(name_or_path: str | Path) -> Path:
    given = str(name_or_path)
    path = Path(given).expanduser()
    if not given.strip() or "://" in given or not given.isprintable() or path.name.startswith(".") or not path.name:
        raise FocusedError(
            "{given!r} can't be a topic's name; give one such as batteries, or a new folder.", given=given[:100]
        )
    is_name = path.name == given and not isinstance(name_or_path, Path)
    if is_name:
        path = project_root() / "topics" / given
    try:
        taken = path.is_symlink() or (path.exists() and (not path.is_dir() or any(path.iterdir())))
    except OSError as error:
        raise FocusedError("Cannot write {path}: {cause}.", path=path, cause=error.strerror) from None
    if taken and is_name:
        raise FocusedError("A topic called {name!r} is there already; edit that one, or take another name.", name=given)
    if taken:
        raise FocusedError("{path} is there already; edit that topic, or take another name.", path=path)
    return path


def _remove_if_empty(folders: list[Path]) -> None:
    with suppress(OSError):
        for folder in folders:
            folder.rmdir()
