"""Serves the app, with none of Solara's defaults that reach out: no telemetry, version check or tracebacks."""

import importlib.util
import ipaddress
import os
import re
import socket
import threading
import warnings
import webbrowser
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

import platformdirs
import requests
import uvicorn
from starlette.applications import Starlette
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.websockets import WebSocketClose

from abm.errors import InputError
from abm.kit.model import Model
from abm.visualization.viewer.settings import Settings

USUAL_PORT = 8765


@dataclass(frozen=True, eq=False)
class Opening:
    """What a model's page starts with."""

    model_class: type[Model]
    settings: Settings = field(default_factory=dict)
    ticks: int = 0


opening: Opening | None = None  # for the front page, in place of the gallery; Solara imports app.py, which reads it


def serve(front_page: Opening | None, host: str, port: int | None, open_browser: bool) -> None:
    global opening
    opening = front_page
    with _listen(host, port) as listener:
        app = _solara_app()
        _fetch_scripts()
        address, port = listener.getsockname()[:2]
        bound = ipaddress.ip_address(address)
        shown = "localhost" if bound.is_unspecified else f"[{address}]" if bound.version == 6 else address
        url = f"http://{shown}:{port}/"
        print(f"The viewer is at {url} (Ctrl-C stops it)", flush=True)
        if open_browser:  # in a thread, since a text browser would wait for a server that waits for it
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
        config = uvicorn.Config(
            _for_own_pages(app, {"localhost", address, host.lower()} if bound.is_loopback else None),
            log_level="warning",
            ws_per_message_deflate=False,  # compressing a frame takes longer than sending it
            timeout_graceful_shutdown=1,
        )
        uvicorn.Server(config).run([listener])


def _listen(host: str, port: int | None) -> socket.socket:
    """With no port given, the usual one, or any if that is taken."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, USUAL_PORT if port is None else port), family=family)
    except OSError as error:
        if port is None:
            return _listen(host, 0)
        if port == 0 or isinstance(error, socket.gaierror):
            raise InputError(f"cannot listen at {host}. Give one of this computer's addresses.", "host") from error
        reason = os.strerror(error.errno or 0)
        raise InputError(
            f"cannot listen at {host}:{port} ({reason}). Choose another, or leave it out.", "port"
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each small frame waits 40 ms for company
    return listener


def _solara_app() -> Any:
    """Solara reads its settings from the environment, when it is first imported."""
    os.environ.update(
        SOLARA_APP="abm.visualization.viewer.app",
        SOLARA_MODE="production",
        SOLARA_TELEMETRY_MIXPANEL_ENABLE="false",
        SOLARA_TELEMETRY_SERVER_USER_ID="none",
        SOLARA_ASSETS_PROXY="true",  # the browser asks this server for everything
        SOLARA_ASSETS_FONTAWESOME_ENABLED="false",
        SOLARA_THEME_SHOW_BANNER="false",
        SOLARA_THEME_TITLE="learning-abm",
        SOLARA_THEME_LOADER="plain",
        SOLARA_KERNEL_CULL_TIMEOUT="30m",  # how long a model waits for a tab that has lost its connection
    )
    if not importlib.util.find_spec("solara_assets"):  # Solara's own folder for its scripts may be read-only
        os.environ.setdefault(
            "SOLARA_ASSETS_PROXY_CACHE_DIR", str(platformdirs.user_cache_path("learning-abm") / "page")
        )
    warnings.filterwarnings("ignore", "Cookies with samesite=none")  # it concerns pages embedded in other sites
    from solara.server import app, starlette

    app.ensure_apps_initialized()
    # Solara's own app compresses its scripts again for every visitor, which doubles the time that a page takes to load.
    return Starlette(routes=starlette.routes, lifespan=starlette.lifespan)


def _fetch_scripts() -> None:
    """Solara would fetch its scripts when the page asks for them, and leave the page blank if it could not."""
    from solara.server import cdn_helper, server, settings

    folder = settings.assets.proxy_cache_dir
    for path in re.findall(rf'(?:src|href)="/{cdn_helper.cdn_url_path}/([^"]+)"', server.read_root("/")):
        if not (folder / path).is_file():
            try:
                response = requests.get(cdn_helper.get_cdn_url(path), timeout=5)
                response.raise_for_status()
                cdn_helper.put_in_cache(folder, path, response.content)
            except OSError as error:
                raise InputError(
                    "the page's scripts are not installed, and cannot be downloaded. Connect to the internet once, or "
                    "install the `offline` extra: pip install '.[offline]' in your copy of learning-abm."
                ) from error


def _for_own_pages(app: Any, hosts: set[str] | None) -> Any:
    """Refuses requests from other sites open in the user's browser, and under host names that are not among `hosts`."""

    async def guarded(scope: Any, receive: Any, send: Any) -> None:
        answer = app
        if scope["type"] != "lifespan":
            headers = Headers(scope=scope)
            host = headers.get("host", "")
            is_foreign = urlsplit(headers.get("origin", f"//{host}")).netloc != host
            if is_foreign or (hosts and urlsplit(f"//{host}").hostname not in hosts):
                answer = WebSocketClose() if scope["type"] == "websocket" else PlainTextResponse("Forbidden", 403)
        await answer(scope, receive, send)

    return guarded
