"""Reads a table."""

import io
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from lionworkbench.core.context import Context
from lionworkbench.core.dataset import Dataset
from lionworkbench.core.schema import Column, Kind, Role
from lionworkbench.io.options import ReadOptions
from lionworkbench.io.retyping import retype, with_task
from lionworkbench.io.roles import guess_target, guess_task, with_guessed_roles
from lionworkbench.io.source import Source


@dataclass(frozen=True)
class Reading:
    data: Dataset
    resolved: ReadOptions
    sheets: tuple[str, ...] = ()
    doubts: tuple[str, ...] = ()
    strays: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    merged: tuple[str, ...] = ()


def load(
    source: Any,
    options: ReadOptions | None = None,
    ctx: Context | None = None,
    *,
    like: Any = None,
    limit: int | None = None,
) -> Reading:
    import pandas as pd

    options, ctx, frame = options or ReadOptions(), ctx or Context(), source
    if isinstance(source, str | os.PathLike):
        source = Source.from_path(source)
    if isinstance(source, Source):
        raw = source.content(ctx)
        separator = options.separator or max(",;\t", key=raw[:2000].decode("latin-1").count)
        header = None if options.header is False else 0
        frame = pd.read_csv(
            io.BytesIO(raw), sep=separator, header=header, nrows=limit, na_values="?", skipinitialspace=True
        )
    columns, arrays = [], []
    for name, series in frame.items():
        name = f"column_{name + 1}" if isinstance(name, int) else name
        if series.dtype.kind in "iuf":
            columns.append(Column(name))
            arrays.append(series.to_numpy(float))
        else:
            codes, levels = pd.factorize(series, sort=True)
            columns.append(Column(name, Kind.CATEGORICAL, levels=tuple(map(str, levels))))
            arrays.append(np.where(codes < 0, np.nan, codes))
    data = Dataset.of(columns, arrays, has_header=options.header is not False)
    if like is None:
        data = with_guessed_roles(data, (), (), ctx)
        if guess := guess_target(data):
            data = data.with_role(guess[0], Role.TARGET)
            data = with_task(data, guess_task(data.column(guess[0]), data.y))
    return Reading(data, options)


def read(
    source: Any,
    target: str | None = None,
    task: str | None = None,
    *,
    positive: str | None = None,
    sigma: str | None = None,
    ignore: Iterable[str] = (),
    features: Iterable[str] = (),
    categorical: Iterable[str] = (),
    like: Any = None,
    ctx: Context | None = None,
    **options: Any,
) -> Dataset:
    data = load(source, ReadOptions(**options), ctx, like=like).data
    for name in categorical:
        data = retype(data, name, Kind.CATEGORICAL)
    for names, role in (
        ([target], Role.TARGET),
        ([sigma], Role.SIGMA),
        (ignore, Role.IGNORED),
        (features, Role.FEATURE),
    ):
        for name in filter(None, names):
            data = data.with_role(name, role)
    if data.target:
        data = with_task(data, task or guess_task(data.target, data.y))
    return data.with_positive(positive) if positive else data
