"""Generated tables whose rows depend on each other, as files, and the default comparison's cheap stand-in."""

import numpy as np
import pandas as pd

import lionworkbench as lw


def as_read(frame, target, shuffle=None):
    """The table as reading its file gives it."""
    frame = frame if shuffle is None else frame.sample(frac=1, random_state=shuffle)
    return lw.read(frame.reset_index(drop=True), target=target)


def noise(rows, rate=0.5, seed=0, features=5):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(rows, features)).round(4), columns=list("abcdefghij"[:features]))
    return frame.assign(label=np.where(rng.permutation(rows) < rate * rows, "yes", "no"))


def patients(name="patient_id", text=True, subjects=150, visits=5, jitter=0.02, seed=0):
    """Near-identical visits, and a coin flip for each patient."""
    rng = np.random.default_rng(seed)
    frame = noise(subjects, seed=seed).loc[np.repeat(np.arange(subjects), visits)]
    codes = 1000 + rng.permutation(subjects)[frame.index]
    frame[list("abcde")] += jitter * rng.normal(size=(len(frame), 5))
    return frame.assign(**{name: [f"P{code}" for code in codes] if text else codes}).reset_index(drop=True)


def walks(days=730, seed=0):
    """Five unrelated random walks, one of them the target."""
    steps = np.random.default_rng(seed).normal(size=(days, 5))
    frame = pd.DataFrame(steps.cumsum(axis=0).round(3), columns=[*"abcd", "sales"])
    return frame.assign(date=pd.date_range("2021-01-01", periods=days).strftime("%Y-%m-%d"))


def panel(shops=30, days=40, seed=0):
    """Each shop has a level of its own in every column, and all share the same unrelated drifts."""
    rng, drift = np.random.default_rng(seed), walks(days, seed)
    frames = []
    for shop in range(shops):
        own = drift.copy()
        own[[*"abcd", "sales"]] += 3 * rng.normal(size=5) + 0.2 * rng.normal(size=(days, 5))
        frames.append(own.assign(shop=f"S{shop}"))
    return pd.concat(frames, ignore_index=True)


def memorizer(k=1):
    return lw.Pipeline(learner=lw.KNN(k))
