"""Finds bundled files."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]


def resource_path(*parts: str) -> Path:
    """A wheel and the executable carry the resources inside the package, with the manual as "docs".

    A checkout has both folders beside the package.
    """
    inside = _PACKAGE / "resources"
    if inside.is_dir():
        return inside.joinpath(*parts)
    path = Path(*parts)
    return _PACKAGE.parent / (path if path.parts[:1] == ("docs",) else "resources" / path)
