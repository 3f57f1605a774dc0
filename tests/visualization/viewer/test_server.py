"""What `abm view` does before it serves."""

import socket

import pytest


def test_without_scripts_or_a_network_it_says_what_to_install(python, cdn, tmp_path):
    nothing = {"SOLARA_ASSETS_CDN": cdn.url, "SOLARA_ASSETS_PROXY_CACHE_DIR": str(tmp_path / "empty")}
    done = python("-m", "abm", "view", "--no-browser", "--port", 0, **nothing, NO_PROXY="127.0.0.1")
    assert (done.returncode, done.stdout, len(cdn.asked)) == (2, "", 1)
    assert "pip install '.[offline]'" in done.stderr
    assert "Traceback" not in done.stderr


def test_telemetry_is_off_whatever_the_environment_says(python):
    script = (
        "from abm.visualization.viewer import server; server._solara_app(); from solara.server import settings; "
        "print(settings.telemetry.mixpanel_enable, settings.main.mode)"
    )
    done = python("-c", script, SOLARA_TELEMETRY_MIXPANEL_ENABLE="true", SOLARA_MODE="development")
    assert done.stdout.split() == ["False", "production"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--port 70000", "--port"),
        ("ants --ants 0", "--ants"),
        ("ant", "Did you mean 'ants'"),
        ("--ants 3", "no option"),
        ("--port 0 ants", "name the model first"),
    ],
)
def test_bad_options_are_refused_in_the_terminal(abm_command, words, message):
    done = abm_command("view", *words.split())
    assert done.status == 2
    assert message in done.err


def test_a_port_in_use_is_refused(abm_command):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = abm_command("view", "--port", taken.getsockname()[1])
    assert done.status == 2
    assert done.err.startswith("abm: --port: cannot listen")


def test_other_commands_do_not_import_solara(python):
    script = (
        "import sys, abm.cli.main as cli; cli.main(['run', 'adhoc', '--ticks', '1']); print('solara' in sys.modules)"
    )
    assert python("-c", script).stdout.endswith("False\n")
