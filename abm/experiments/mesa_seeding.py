"""Gets a seed into a plain Mesa model, by watching what its constructor hands on to Mesa's."""

import contextlib
import copyreg
import inspect
import random
import threading
from collections.abc import Callable, Iterator
from typing import Any

import mesa
import numpy as np

SEED_BITS = 32  # all that np.random.seed takes
_intercepting = threading.RLock()


def seed_keyword(model_class: type) -> str | None:
    """`rng` or `seed`, if the constructor takes one, or leaves it in its **kwargs for a base class that does."""
    for base in model_class.__mro__[: model_class.__mro__.index(mesa.Model)]:
        if "__init__" in vars(base):
            takes = inspect.signature(vars(base)["__init__"]).parameters
            if keyword := next((name for name in ("rng", "seed") if name in takes), None):
                return keyword
            if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in takes.values()):
                break
    return None


def build_seeded(model_class: type, keywords: dict[str, Any], seed: int, in_keywords: bool) -> mesa.Model:
    """Mesa's generators get the seed even if the model drops it, or has no way to take it."""
    # Models often draw from these unawares, as NetworkX's generators do.
    random.seed(seed)
    np.random.seed(seed % 2**SEED_BITS)  # noqa: NPY002
    others = random.Random(seed)  # for any models that this one makes

    def supply(model: mesa.Model, given: dict[str, Any]) -> None:
        scenario, is_main = given.get("scenario"), type(model) is model_class
        unseeded = given.get("rng") is given.get("seed") is getattr(scenario, "rng", None) is None
        if unseeded or (is_main and not in_keywords):
            given |= {"seed": None, "rng": seed if is_main else others.getrandbits(SEED_BITS)}
            if scenario is not None:
                vars(scenario)["rng"] = given["rng"]

    with _intercepted(supply):
        return model_class(**keywords)


def handed_to_mesa(model_class: type, keywords: dict[str, Any]) -> dict[str, Any]:
    """The keywords that the constructor gives to Mesa's, where it is stopped. None, if it fails before that."""
    handed: dict[str, Any] = {}

    def stop(_: mesa.Model, given: dict[str, Any]) -> None:
        handed.update(given)
        raise StopIteration

    with contextlib.suppress(Exception), leaving_no_trace(), _intercepted(stop):
        model_class(**keywords)
    return handed


@contextlib.contextmanager
def leaving_no_trace() -> Iterator[None]:
    """Put back the global generators, and drop the class that each Mesa grid registers for ever with copyreg."""
    python, numpy, known = random.getstate(), np.random.get_state(), set(copyreg.dispatch_table)  # noqa: NPY002
    try:
        yield
    finally:
        random.setstate(python)
        np.random.set_state(numpy)  # noqa: NPY002
        for added in [kind for kind in copyreg.dispatch_table if kind not in known and kind.__name__ == "GridCell"]:
            del copyreg.dispatch_table[added]


@contextlib.contextmanager
def _intercepted(see: Callable[[mesa.Model, dict[str, Any]], None]) -> Iterator[None]:
    """In this thread, `see` gets the keywords of each call to Mesa's constructor first, and may change them."""
    with _intercepting:
        original, thread = mesa.Model.__init__, threading.current_thread()

        def constructor(model: mesa.Model, *arguments: Any, **keywords: Any) -> None:
            if threading.current_thread() is thread:
                see(model, keywords)
            original(model, *arguments, **keywords)

        mesa.Model.__init__ = constructor
        try:
            yield
        finally:
            mesa.Model.__init__ = original
