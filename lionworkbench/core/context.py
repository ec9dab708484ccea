"""A computation's link to its caller: progress, notes, curves, Stop, threads and randomness."""

import hashlib
import os
import threading
from collections.abc import Callable, Hashable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from lionworkbench.core.curves import CurveLog, Track
from lionworkbench.core.errors import Cancelled
from lionworkbench.core.snapshot import Snapshot, worth_keeping
from lionworkbench.core.tally import NoteTally

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class HeldOutAnswers(NamedTuple):
    """Numbers that a learner predicted while it trained, each for a row that was held out honestly."""

    row_ids: NDArray[np.int64]
    estimates: NDArray[np.float64]
    std: NDArray[np.float64] | None = None
    costly: bool = False
    """Whether training again for more would cost too much, however few these are."""


class _SharedThreads(NamedTuple):
    pool: ThreadPoolExecutor
    joined: threading.Event
    """Set once this work's parts are in the pool's queue."""


class _Shared:
    """What all the contexts of one job have in common."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.stop_flag = np.zeros(1, np.uint8)
        self.status = ""
        self.published: dict[Hashable, Any] = {}


class Context:
    """One per job, with a child for each part of the work.

    Random numbers depend only on the seed and on the names along the path of children, so
    neither threads nor other work can change a result.
    """

    def __init__(self, seed: int = 0, threads: int | None = None) -> None:
        self.threads = max(1, threads or available_cores())
        self._path: tuple[str | int, ...] = (int(seed),)
        self._shared = _Shared()
        self._parent: Context | None = None
        self._share = 1.0
        self._done = 0.0
        self._notes: tuple[dict[str, None], ...] = ({},)
        self._logs: tuple[CurveLog, ...] = (CurveLog(),)
        self.only_predicts = False
        """Whether the models fitted here are never described, as in a fold. Children inherit it."""
        self._snapshots: list[Snapshot] | None = None
        self._tallies: list[NoteTally] | None = None
        self._offers: list[HeldOutAnswers] | None = None
        self._queue: _SharedThreads | None = None

    def child(self, *names: str | int, share: float = 0.0, quiet: bool = False) -> "Context":
        """A context for `share` of this one's work; with `names`, it has its own random numbers.

        It keeps its own notes and curves, and passes them up unless it is `quiet`.
        """
        child = object.__new__(type(self))
        vars(child).update(vars(self))
        child._path = (*self._path, *(name if isinstance(name, str) else int(name) for name in names))
        child._parent, child._share, child._done = self, share, 0.0
        child._notes = ({}, *(() if quiet else self._notes))
        child._logs = (CurveLog(), *(() if quiet else self._logs))
        child._snapshots = None if names or quiet else self._snapshots
        child._offers = None if names or quiet else self._offers
        return child

    def reseeded(self, seed: int | None) -> "Context":
        """A child for all the work that is left, drawing as `Context(seed)` would; None keeps the path."""
        child = self.child(share=1.0 - self._done)
        if seed is not None:
            child._path = (int(seed),)
        return child

    def rng(self, *names: str | int) -> np.random.Generator:
        """A fresh generator. The same names give the same numbers again."""
        path = (*self._path, *(name if isinstance(name, str) else int(name) for name in names))
        return np.random.default_rng(int.from_bytes(hashlib.sha256(ascii(path).encode()).digest()[:16]))

    def map(
        self,
        work: Callable[[_Item, "Context"], _Result],
        items: Iterable[_Item],
        *,
        name: str = "",
        share: float = 1.0,
        quiet: bool = False,
        parallel: bool = True,
    ) -> list[_Result]:
        """`work(item, child)` for each item, in order, over the cores that this context may use.

        Item i gets `child(name, i)`. Threads help only where the work releases the interpreter lock.
        """
        every = list(items)
        workers = min(self.threads, len(every)) if parallel else 1

        def run(index: int) -> _Result:
            self.check()
            child = self.child(name, index, share=share / len(every), quiet=quiet)
            child.threads, child._queue = -(-self.threads // workers), None
            result = work(every[index], child)
            child.progress(1.0)
            return result

        if workers <= 1:
            return [run(index) for index in range(len(every))]
        if self._queue is None:
            return self._on_threads(run, range(len(every)), workers)
        futures = [self._queue.pool.submit(run, index) for index in range(len(every))]
        self._queue.joined.set()
        try:
            return [future.result() for future in futures]
        finally:
            wait([future for future in futures if not future.cancel()])

    def overlap(
        self, work: Callable[[_Item, "Context"], _Result], items: Sequence[_Item], parts: int
    ) -> list[_Result]:
        """`work(item, child)` for each item, in order, where the work is mostly a `map` over so many `parts`.

        The next item's parts take the cores as they fall free. The children have no names, so an item's
        random numbers do not depend on its place.
        """

        joined = [threading.Event() for _ in items]

        def run(index: int, pool: ThreadPoolExecutor | None = None) -> _Result:
            try:
                # A quick item must not end up behind the parts of a slow one that follows it.
                if index:
                    joined[index - 1].wait()
                self.check()
                child = self.child(share=1 / len(items))
                child._queue = None if pool is None else _SharedThreads(pool, joined[index])
                result = work(items[index], child)
            finally:
                joined[index].set()
            child.progress(1.0)
            return result

        if min(self.threads, parts, len(items)) <= 1:
            return list(map(run, range(len(items))))
        with ThreadPoolExecutor(min(self.threads, parts), thread_name_prefix="lionworkbench") as pool:
            return self._on_threads(partial(run, pool=pool), range(len(items)), 2)

    def _on_threads(
        self, run: Callable[[_Item], _Result], items: Iterable[_Item], threads: int
    ) -> list[_Result]:
        with ThreadPoolExecutor(threads, thread_name_prefix="lionworkbench") as pool:
            try:
                return list(pool.map(run, items))
            except KeyboardInterrupt:
                self.cancel()
                raise

    def cancel(self) -> None:
        self._shared.stop_flag[0] = 1

    @property
    def cancelled(self) -> bool:
        return bool(self._shared.stop_flag[0])

    @property
    def stop_flag(self) -> NDArray[np.uint8]:
        return self._shared.stop_flag

    def check(self) -> None:
        """Raises `Cancelled` after Stop. Long work calls this, or `progress`, every 50 ms or so."""
        if self._shared.stop_flag[0]:
            raise Cancelled

    def progress(self, done: float) -> None:
        """Reports the share of this context's work that is done. It never goes back."""
        self.check()
        with self._shared.lock:
            gain, context = min(done, 1.0) - self._done, self
            while gain > 0:
                context._done += gain
                if context._parent is None:
                    break
                gain, context = gain * context._share, context._parent

    @property
    def done(self) -> float:
        return min(self._done, 1.0)

    def announce(self, status: str) -> None:
        """Says in a few words what the job is doing now."""
        self._shared.status = status

    @property
    def status(self) -> str:
        return self._shared.status

    def note(self, text: str) -> None:
        """Tells the user something that they should know about the result. Repeats are dropped."""
        for notes in self._notes:
            notes[text] = None

    def tell(self, tally: NoteTally) -> None:
        """A note on new rows that can be added to the same note on others."""
        if sentence := tally.sentence():
            self.note(sentence)
        if self._tallies is not None:
            self._tallies.append(tally)

    def watch_tallies(self) -> list[NoteTally]:
        """The list that this context and its later children will fill as they `tell`."""
        self._tallies = []
        return self._tallies

    def untallied(self) -> "Context":
        """A quiet child for a second look at the same rows, which must not count them again."""
        child = self.child(quiet=True)
        child._tallies = None
        return child

    def gather_held_out(self) -> list[HeldOutAnswers]:
        """The list that this work's learner may `offer` to. A named or quiet child is other work."""
        self._offers = []
        return self._offers

    def offer(self, answers: HeldOutAnswers) -> None:
        """Spares the fits that would otherwise calibrate the model's bounds."""
        if self._offers is not None:
            self._offers.append(answers)

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(self._notes[0].copy())

    def record(self, track: Track, x: float, y: float) -> None:
        for log in self._logs:
            log.add(track, x, y)

    @property
    def log(self) -> CurveLog:
        return self._logs[0]

    def watch(self) -> list[Snapshot]:
        """The list that this work's snapshots will fill. A named or quiet child is other work."""
        self._snapshots = []
        return self._snapshots

    def watches(self, step: int = 0) -> bool:
        """Whether a snapshot of this step is wanted. Learners ask first, so it costs nothing otherwise."""
        return self._snapshots is not None and worth_keeping(step)

    def keep(self, snapshot: Snapshot) -> None:
        if self._snapshots is not None:
            self._snapshots.append(snapshot)

    def keep_stages(self, unit: str, steps: range, predictor_at: Callable[[int], Any]) -> None:
        """Snapshots from a learner whose result still holds its earlier stages, as a forest does."""
        if self.watches():
            for step in filter(worth_keeping, steps):
                self.keep(Snapshot(unit, step, partial(predictor_at, step)))

    def publish(self, key: Hashable, value: Any) -> None:
        """Offers a partial result, such as a finished model or a fold's `log`, to whoever watches."""
        self._shared.published[key] = value

    @property
    def published(self) -> dict[Hashable, Any]:
        return self._shared.published.copy()


def start(seed: int | None, ctx: Context | None) -> Context:
    """The context for a public call that takes `seed=` and `ctx=`. With neither, the seed is 0."""
    return Context(seed or 0) if ctx is None else ctx.reseeded(seed)
