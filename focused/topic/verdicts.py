"""The user's verdicts on crawled pages. Each is an ordinary sample, named after its page's key."""

from contextlib import suppress

from focused.atomic import write_whole
from focused.errors import FocusedError
from focused.topic.folder import Topic
from focused.topic.sources import VERDICTS


class Verdicts:
    """Reads and stores the user's verdicts, as files in the topic's folder."""

    def __init__(self, topic: Topic) -> None:
        self._folders = {True: topic.path / "positive" / VERDICTS, False: topic.path / "negative" / VERDICTS}

    def all(self) -> dict[int, bool]:
        """Whether each page is on topic, by its key."""
        found = {}
        for on_topic, folder in self._folders.items():
            for path in folder.glob("*.txt"):
                with suppress(ValueError):
                    found[int(path.stem, 16) % 2**63] = on_topic
        return found

    def content(self, key: int, on_topic: bool) -> str:
        """A verdict's title and text, on lines of their own; nothing if it has just been withdrawn."""
        with suppress(OSError):
            return (self._folders[on_topic] / f"{key:016x}.txt").read_text("utf-8", "replace").removesuffix("\n")
        return ""

    def put(self, key: int, on_topic: bool | None, title: str = "", text: str = "") -> None:
        """Store a verdict, or with None withdraw it."""
        name = f"{key:016x}.txt"
        try:
            if on_topic is not None:
                write_whole(self._folders[on_topic] / name, f"{title}\n{text}\n".encode())
            for side, folder in self._folders.items():
                if side != on_topic:
                    (folder / name).unlink(missing_ok=True)
        except OSError as error:
            raise FocusedError(f"Cannot store the verdict in {error.filename}: {error.strerror}.") from None
