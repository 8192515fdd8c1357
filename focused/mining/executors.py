"""Mines files in local processes or on a Dask cluster, and yields each shard as it is done."""

import queue
import threading
from collections import defaultdict
from collections.abc import Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from contextlib import closing
from itertools import chain, islice
from typing import Any

from focused import extras
from focused.child_process import ChildProcess, NoAnswerError
from focused.errors import FocusedError
from focused.mining.files import cause_of, shown
from focused.mining.pieces import Piece, pieces_of
from focused.mining.shard import Shard, Task, join_pieces, mine_piece

_LONGEST = 6 * 3_600.0
_AHEAD = 2
"""The number of files in hand for each process. More would only pile up in memory."""

_of_worker_thread = threading.local()


def locally(files: Sequence[str], task: Task, processes: int) -> Generator[tuple[str, Shard], None, None]:
    """Mine files in so many processes, and yield each with its shard. A large file is split among them."""
    pieces = pieces_of(files, processes)
    done: defaultdict[str, dict[Piece, Shard]] = defaultdict(dict)
    with closing(_mine_pieces(list(chain.from_iterable(pieces.values())), task, processes)) as shards:
        for piece, shard in shards:
            file = piece.file
            if len(pieces[file]) == 1:
                yield file, shard
                continue
            done[file][piece] = shard
            if len(done[file]) == len(pieces[file]):
                yield file, join_pieces(dict(sorted(done.pop(file).items())), task)


def _mine_pieces(pieces: Sequence[Piece], task: Task, processes: int) -> Generator[tuple[Piece, Shard], None, None]:
    if min(processes, len(pieces)) <= 1:
        yield from ((piece, mine_piece(piece, task)) for piece in pieces)
        return
    children = [_new_child() for _ in range(min(processes, len(pieces)))]
    idle: queue.SimpleQueue[ChildProcess] = queue.SimpleQueue()
    for child in children:
        idle.put(child)

    def mine(piece: Piece) -> tuple[Piece, Shard]:
        child = idle.get()
        try:
            return piece, _mine_in(child, piece, task)
        finally:
            idle.put(child)

    waiting = iter(pieces)
    threads = ThreadPoolExecutor(len(children))
    running = {threads.submit(mine, piece) for piece in islice(waiting, _AHEAD * len(children))}
    try:
        while running:
            done, running = wait(running, return_when=FIRST_COMPLETED)
            running |= {threads.submit(mine, piece) for piece in islice(waiting, len(done))}
            yield from (future.result() for future in done)
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        for child in children:
            child.kill()


def on_a_cluster(files: Sequence[str], task: Task, address: str) -> Generator[tuple[str, Shard], None, None]:
    """Mine files on a Dask cluster, and yield each with its shard. Dask gives a dead worker's files to another."""
    extras.require("cluster", "--scheduler")
    import distributed

    try:
        client = distributed.Client(address, timeout=20, set_as_default=False)
    except (OSError, ValueError) as error:
        raise FocusedError(f"Cannot reach the Dask scheduler at {shown(address)}: {cause_of(error)}.") from None
    with client:
        # As a task's result, the topic goes to each worker once, and can be had again if that one dies.
        bundled = client.submit(bytes, task.bundled)
        waiting = iter(files)
        running: dict[Any, str] = {}
        finished = distributed.as_completed(loop=client.loop)

        def top_up() -> None:
            room = _AHEAD * max(sum(client.nthreads().values()), 1) - len(running)
            for file in islice(waiting, max(room, 0)):
                future = client.submit(_mine_on_a_worker, file, bundled, *task[1:], pure=False)
                running[future] = file
                finished.add(future)

        top_up()
        for future in finished:
            file = running.pop(future)
            try:
                shard = future.result()
            except Exception as error:  # Whatever a worker raised, or that it kept dying.
                shard = Shard(fault=cause_of(error))
            future.release()
            top_up()
            yield file, shard


def _mine_on_a_worker(file: str, *task: Any) -> Shard:
    """Mine a file in a child of the Dask worker.

    Dask's profiler holds on to a task's frames and frees them in another thread, which the HTML parser forbids.
    """
    if not hasattr(_of_worker_thread, "child"):
        _of_worker_thread.child = _new_child()
    return _mine_in(_of_worker_thread.child, Piece(file), Task(*task))


def _new_child() -> ChildProcess:
    return ChildProcess(f"{mine_piece.__module__}:mine_piece", "archives")


def _mine_in(child: ChildProcess, piece: Piece, task: Task) -> Shard:
    try:
        shard: Shard = child.call(_LONGEST, piece, task)
    except NoAnswerError as error:
        return Shard(fault=f"it {error.cause(_LONGEST)}")
    return shard
