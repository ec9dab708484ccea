"""Keeps users' text plain where Qt would read it as markup."""

import html


def tip(text: str) -> str:
    """Text for a tooltip, which Qt would otherwise guess to be HTML or not."""
    return f'<p style="white-space:pre-wrap">{html.escape(text)}</p>' if text else ""


def no_mnemonic(text: str) -> str:
    """Text for a button, tab or menu entry, where & would underline the next letter."""
    return one_line(text).replace("&", "&&")


def one_line(text: str, longest: int = 200) -> str:
    line = " ".join(text[: longest + 1].split())
    return line if len(text) <= longest else line[: longest - 1] + "…"
