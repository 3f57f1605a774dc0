"""The scripts and styles that run in the browser. They need no build step."""

import base64
import re
from pathlib import Path


def text(name: str) -> str:
    return Path(__file__).with_name(name).read_text("utf-8")


def module(name: str) -> str:
    """A script with its imports embedded, since a widget's code has no address to find its neighbours by."""

    def embed(found: re.Match[str]) -> str:
        return f'from "data:text/javascript;base64,{base64.b64encode(module(found[1]).encode()).decode()}"'

    return re.sub(r'from "\./([\w.]+)"', embed, text(name))
