import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import lionworkbench as lw
from lionworkbench.core.errors import Cancelled
from lionworkbench.render.report.relay import Relay


def relayed(relay, steps, ctx):
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(relay.result, steps, ctx)
        while not waiting.done():
            relay.advance()
    return waiting.result()


def test_the_worker_gets_what_the_other_thread_made_one_errand_after_another():
    def steps(name):
        yield 0.5
        return name, threading.current_thread()

    relay = Relay()
    for name in "ab":
        assert relayed(relay, steps(name), lw.Context()) == (name, threading.current_thread())


def test_a_step_that_fails_fails_the_worker():
    def steps():
        yield 0.5
        raise OSError("full")

    with pytest.raises(OSError, match="full"):
        relayed(Relay(), steps(), lw.Context())


def test_stop_frees_the_worker_and_leaves_the_steps_to_the_other_thread():
    relay, ctx, closers = Relay(), lw.Context(), []

    def steps():
        try:
            ctx.cancel()
            while True:
                yield 0.5
        finally:
            closers.append(threading.current_thread())

    with pytest.raises(Cancelled):
        relayed(relay, steps(), ctx)
    assert not closers
