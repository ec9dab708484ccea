import threading

import numpy as np
import pytest

from lionworkbench import Cancelled, Context
from lionworkbench.core.context import start
from lionworkbench.core.curves import TRAINING_ENERGY


def test_random_numbers_depend_only_on_the_seed_and_the_path():
    ctx = Context(7)
    first = ctx.child("fold", 1).rng().random()
    ctx.child("other").rng().random(100)
    assert first == ctx.child().child("fold").rng(np.int64(1)).random() == Context(7).rng("fold", 1).random()
    others = (Context(8).rng("fold", 1), ctx.rng("fold", 2), ctx.rng("fold", "1"), ctx.rng("fold1"))
    assert len({first, *(rng.random() for rng in others)}) == 5


def test_a_public_call_takes_the_seed_given_or_else_the_contexts():
    def draw(ctx):
        return ctx.rng().random()

    assert draw(start(None, None)) == draw(Context(0))
    assert draw(start(3, Context(9).child("a"))) == draw(Context(3))
    assert draw(start(None, Context(9))) == draw(Context(9))


def test_map_gives_the_same_results_in_order_on_any_number_of_threads():
    results = [
        Context(threads=threads).map(lambda item, ctx: (item, ctx.rng().random()), range(9))
        for threads in (1, 2, 5)
    ]
    assert results[0] == results[1] == results[2]
    assert [item for item, _ in results[0]] == list(range(9)) and len({x for _, x in results[0]}) == 9
    assert Context().map(lambda item, ctx: item, ()) == []


def test_progress_adds_up_by_shares_and_never_goes_back():
    ctx = Context()
    inner = ctx.child(share=0.5).child(share=0.5)
    inner.progress(0.8)
    inner.progress(0.1)
    assert ctx.done == pytest.approx(0.2)
    ctx.reseeded(None).map(lambda item, ctx: item, range(7))
    assert ctx.done == pytest.approx(1.0)


@pytest.mark.parametrize("threads", [1, 2])
def test_stop_reaches_every_child_and_skips_the_work_that_is_left(threads):
    ctx, started = Context(threads=threads), []

    def work(item, child):
        started.append(item)
        child.cancel()

    with pytest.raises(Cancelled):
        ctx.map(work, range(100))
    assert len(started) <= threads and ctx.cancelled and ctx.child().stop_flag[0] == 1


def test_notes_and_curves_pass_up_unless_the_child_is_quiet():
    ctx = Context()
    quiet = ctx.child(quiet=True)
    for child, note in ((ctx.child(), "said"), (ctx.child(), "said"), (quiet.child(), "kept")):
        child.note(note)
        child.record(TRAINING_ENERGY, 1, len(note))
    assert (ctx.notes, quiet.notes) == (("said",), ("kept",))
    assert [len(context.log.curves()[0].x) for context in (ctx, quiet)] == [2, 1]


def test_the_next_items_parts_take_the_cores_that_fall_free():
    second_began, running, most = threading.Event(), [], []

    def work(item, ctx):
        def part(index, ctx):
            running.append(index)
            most.append(len(running))
            if item == "second":
                second_began.set()
            # The first item ends only if the second starts meanwhile.
            waited = second_began.wait(30) if (item, index) == ("first", 2) else True
            running.pop()
            return waited, ctx.map(lambda _, inner: inner.rng().random(), range(2))

        return ctx.map(part, range(3))

    ctx = Context(0, 2)
    first, second = ctx.overlap(work, ["first", "second"], 3)
    assert first == second == Context(0, 1).overlap(work, ["second"], 3)[0]
    assert all(waited for waited, _ in first) and max(most) <= 2 and ctx.done == pytest.approx(1)


def test_a_failed_part_leaves_the_other_items_their_threads():
    def work(item, ctx):
        try:
            return ctx.map(lambda index, _: item / index, range(item, 4))
        except ZeroDivisionError:
            return None

    assert Context(0, 2).overlap(work, [0, 2], 4) == [None, [1, 2 / 3]]


def test_an_item_begins_only_when_the_parts_of_the_one_before_are_queued():
    second_began, order = threading.Event(), []

    def work(item, ctx):
        if item:
            second_began.set()
        else:
            second_began.wait(0.05)
        return ctx.map(lambda *_: order.append(item), range(6))

    Context(0, 2).overlap(work, [0, 1], 6)
    assert order[:5] == [0] * 5
