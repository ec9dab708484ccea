"""A table's values as plain data, for comparisons."""


def column(data, name):
    return list(map(data.column(name).cell, data.values(name)))


def rows(data):
    return [list(row) for row in zip(*(column(data, name) for name in data.names), strict=True)]


def noted(data, *parts):
    return any(all(part in note for part in parts) for note in data.notes)
