"""`abm analyze`"""

import json
from typing import Any

from abm.cli import model_command
from abm.cli.parser import Parser
from abm.errors import InputError
from abm.experiments.record import plain, record_of


def main(words: list[str]) -> None:
    model_class, given = model_command.parse("analyze", words, _add_options)
    if not hasattr(model_class, "analysis"):
        raise InputError(f"{words[0]} has no analysis. `abm run {words[0]}` reports what is known of it exactly.")
    model = model_command.build(model_class, given)
    record, found = record_of(model), plain(model.analysis())
    if given.json:
        print(json.dumps({name: record[name] for name in ("model", "version", "seed", "params")} | found))
    else:
        print("\n".join(line for name, value in found.items() for line in _lines(name, value, "")))


def _add_options(parser: Parser) -> None:
    parser.add_argument("--json", action="store_true", help="Print one JSON object in place of the summary.")


def _lines(name: str, value: Any, indent: str) -> list[str]:
    if isinstance(value, dict):
        return [f"{indent}{name}:", *(line for key, item in value.items() for line in _lines(key, item, indent + "  "))]
    if isinstance(value, list) and value and (isinstance(value[0], dict) or len(_inline(value)) > 100):
        return [f"{indent}{name}:", *(f"{indent}  {_inline(item)}" for item in value)]
    return [] if value is None or (name == "skipped" and not value) else [f"{indent}{name}: {_inline(value)}"]


def _inline(value: Any) -> str:
    match value:
        case bool():
            return "yes" if value else "no"
        case float():
            return f"{value:.6g}"
        case dict():
            return "  ".join(f"{key} {_inline(item)}" for key, item in value.items())
        case list():
            return f"[{', '.join(map(_inline, value))}]" if value else "none"
    return str(value)
