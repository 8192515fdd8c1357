"""Holds the parsed HTML of one page."""

import gc
import threading
from collections import defaultdict
from typing import Any
from weakref import WeakValueDictionary

from resiliparse.parse.html import HTMLTree

# resiliparse lets only the thread that made a tree use or free it. Trees that end elsewhere wait here for theirs.
_to_free = defaultdict[threading.Thread, list[HTMLTree]](list)


class _NoCache(WeakValueDictionary[Any, Any]):
    """A cache that keeps nothing. Its two methods are built in, so that no Python code runs for a node."""

    get: Any = {}.get
    __setitem__: Any = {}.get


def _turn_off_node_cache() -> None:
    """Have resiliparse make a new object each time that it hands out a node. Compare nodes by `==`, never by `is`.

    It looks each node up in a `WeakValueDictionary`, which is most of the cost of walking a tree and has no switch.
    """
    node = HTMLTree.parse("").document
    for cache in gc.get_objects():
        if type(cache) is WeakValueDictionary and any(value is node for value in cache.values()):
            cache.__class__ = _NoCache


_turn_off_node_cache()


class LazyTree:
    """Parses markup when its tree is first needed. Another thread or process that gets it parses the markup anew."""

    def __init__(self, markup: str) -> None:
        self.markup = markup
        self._trees: dict[threading.Thread, HTMLTree] = {}

    def get(self) -> HTMLTree:
        thread = threading.current_thread()
        if thread not in self._trees:
            _to_free.pop(thread, None)
            self._trees[thread] = HTMLTree.parse(self.markup)
        return self._trees[thread]

    def __reduce__(self) -> tuple[Any, ...]:
        return LazyTree, (self.markup,)

    def __del__(self) -> None:
        for thread in list(self._trees):
            if thread is not threading.current_thread():
                _to_free[thread].append(self._trees.pop(thread))
