"""A tuple or a list of them, from the text that a command line or a table's cell holds."""

import re
import types
import typing
from typing import Any

TOKEN = re.compile(r"""'[^']*'|"[^"]*"|[][()]|[^][(),\s]+""")


def from_text(given: Any, annotation: Any) -> Any:
    """`1,2`, `[1, 2],[3, 4]` or `((1, 2), (3, 4))` as lists, nested as deep as the annotation. The items stay text.

    The texts of an option that was repeated are joined. Anything else is returned as it is.
    """
    texts = given if isinstance(given, list | tuple) else [given]
    if not (depth := _declared_depth(annotation)) or not all(isinstance(text, str) for text in texts):
        return given
    joined: list = []
    for text in texts:
        items = _parsed(text)
        if items is None or re.search(r"\d,0\d\d\b", text):  # 1,000 is no pair of numbers
            return given
        while _depth(items) > depth and len(items) == 1:
            items = items[0]
        while items and _depth(items) < depth:
            items = [items]
        joined += items
    return joined


def _parsed(text: str) -> list | None:
    """None if the brackets do not pair up."""
    open_lists: list[list] = [[]]
    for token in TOKEN.findall(text):
        if token in ("[", "("):
            open_lists[-1].append([])
            open_lists.append(open_lists[-1][-1])
        elif token in ("]", ")"):
            open_lists.pop()
        else:
            open_lists[-1].append(token.strip("'\""))
        if not 0 < len(open_lists) < 20:
            return None
    return open_lists[0] if len(open_lists) == 1 else None


def _depth(items: Any) -> int:
    return 1 + max(map(_depth, items), default=0) if isinstance(items, list) else 0


def _declared_depth(annotation: Any) -> int:
    origin = typing.get_origin(annotation) or annotation
    if isinstance(origin, typing.TypeAliasType):
        return _declared_depth(origin.__value__)
    if origin not in (tuple, list, typing.Annotated, typing.Union, types.UnionType):
        return 0
    return (origin in (tuple, list)) + max(map(_declared_depth, typing.get_args(annotation)), default=0)
