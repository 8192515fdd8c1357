"""Keeps finished shards on disk until their turn, so that the order of the files decides and no kill costs one."""

import json
import shutil
from pathlib import Path

from xxhash import xxh3_64_hexdigest

from focused.atomic import temporary_folder
from focused.errors import FocusedError
from focused.mining.shard import Shard
from focused.storage.folder import DataFolder


def name_of(file: str) -> str:
    """Return the name of a file's shard. It changes with a local file's size, but not with a URL's signature."""
    identity = (
        file.partition("?")[0] if "://" in file else f"{file} {Path(file).stat().st_size if Path(file).exists() else 0}"
    )
    return xxh3_64_hexdigest(identity.encode(errors="replace"))


class Spool:
    """Holds each finished shard as a data folder."""

    def __init__(self, path: Path, topic: Path) -> None:
        self._path = path
        self._topic = topic

    def has(self, file: str) -> bool:
        return self.folder(file).path.exists()

    def folder(self, file: str) -> DataFolder:
        return DataFolder(self._path / name_of(file))

    def counts(self, file: str) -> dict[str, int]:
        return dict(json.loads((self.folder(file).path / "counts.json").read_bytes()))

    def put(self, file: str, shard: Shard) -> None:
        try:
            with temporary_folder(self._path) as partial:
                shard.unpack(partial, self._topic)
                counts = {"pages": shard.pages, "damaged": shard.damaged, "truncated": shard.truncated}
                (partial / "counts.json").write_text(json.dumps(counts))
                partial.rename(self.folder(file).path)
        except OSError as error:
            raise FocusedError(f"Cannot write {self._path}: {error.strerror}.") from None

    def discard(self, file: str) -> None:
        shutil.rmtree(self.folder(file).path, ignore_errors=True)
