"""`abm view`, in headless Chromium."""

import json
import re
import shlex
import time

import pandas as pd
import psutil
import pytest
import requests
from matplotlib.image import imread
from playwright.sync_api import expect

from abm.registry import registered
from abm.visualization.viewer.settings import showcase_of

MARKUP = "<img src=x onerror=alert(1)>"
GARDEN = 41, 23


def wait_until_still(read):
    """How soon is for benchmarks/viewer.py to say."""
    for _ in range(20):
        before = read()
        time.sleep(1)
        if read() == before:
            return
    pytest.fail("it keeps running")


@pytest.fixture(scope="module")
def site(serve, cdn):
    with serve() as site:
        yield site
    assert cdn.asked == []


@pytest.fixture
def ants(site, visit):
    tab = visit(site.url + "ants")
    tab.press("Step")
    expect(tab.label).to_have_text("Tick 1")
    return tab


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=[] if name in ("ants", "kinship", "game") else [pytest.mark.exhaustive])
        for name in registered("model")
    ],
)
def test_every_model_plays_pauses_takes_a_setting_and_resets(site, visit, name):
    model_class = registered("model")[name].load()
    tab = visit(site.url)
    tab.page.get_by_role("link", name=showcase_of(model_class).watch).click()
    expect(tab.label).to_have_text("Tick 0")
    expect(tab.page.get_by_role("listitem").first).to_be_visible()
    start = tab.picture()
    tab.play_past(20)
    assert tab.picture() != start
    tab.press("Pause")
    wait_until_still(lambda: tab.tick)
    paused = int(tab.command().split()[-1])
    tab.press("Step")
    expect(tab.label).to_have_text(f"Tick {paused + 1}")

    fields = model_class.params_class.model_fields
    option = next(option for option, field in fields.items() if field.annotation is int)
    label, value = option.replace("_", " ").capitalize(), str(fields[option].default + 1)
    if not tab.field(label).count():
        tab.page.get_by_role("button", name="more settings").click()
    tab.enter(label, value)
    expect(tab.label).to_have_text("Tick 0")
    before = tab.command()
    assert f"--{option.replace('_', '-')} {value}" in before
    tab.play_past(5)
    tab.press("Reset")
    expect(tab.label).to_have_text("Tick 0")
    expect(tab.field(label)).to_have_value(value)
    assert tab.command() == before


def test_pause_holds_at_full_speed(ants):
    ants.field("Speed").press("End")
    ants.play_past(50_000)
    ants.press("Pause")
    wait_until_still(lambda: ants.tick)


def test_a_wall_drawn_by_hand_is_in_the_command_and_the_downloads(ants, abm_command):
    ants.play_past(3000)
    ants.page.mouse.click(*ants.at_cell(8, 9, *GARDEN))
    expect(ants.details).to_contain_text("Cell 8,9")
    expect(ants.details).to_contain_text("down right")
    ants.press("Close or open")
    ants.page.mouse.move(*ants.at_cell(22, 0, *GARDEN))
    ants.page.mouse.down()
    ants.page.mouse.move(*ants.at_cell(22, 4, *GARDEN))
    ants.page.mouse.up()
    expect(ants.details).to_contain_text("Cell 22,4")
    ants.play_past(ants.tick + 3000)

    command = ants.command()
    assert re.findall(r"--close (\d+,\d+)@", command) == [f"22,{y}" for y in range(5)]
    expect(ants.page.get_by_text("Copied.")).to_be_visible()
    assert ants.page.evaluate("navigator.clipboard.readText()") == command
    files = {}
    for what in ("data", "picture"):
        with ants.page.expect_download() as download:
            ants.press(f"Download {what}")
        files[what] = download.value.path()
    repeated = json.loads(abm_command(*shlex.split(command)[1:], "--json").out)
    last = pd.read_csv(files["data"]).iloc[-1].dropna().to_dict()
    measured = {name: value for name, value in repeated["metrics"].items() if value is not None}
    assert last == pytest.approx(measured | {"tick": ants.tick})
    assert imread(files["picture"], format="png").shape[1] > 1000


def test_bad_input_is_explained_beside_its_control_and_leaves_the_run(ants, write):
    before = ants.command()
    ants.field("Map").set_input_files(write("empty.map", " "))
    expect(ants.error_beside("Map").last).to_have_text("empty.map is empty")
    ants.enter("Ants", "-3")
    expect(ants.error_beside("Ants")).to_contain_text("greater than or equal to 1")
    ants.press("Reset")
    assert ants.command() == before
    ants.enter("Ants", "3")
    expect(ants.label).to_have_text("Tick 0")
    expect(ants.error_beside("Ants")).to_have_count(0)


def test_markup_in_a_users_network_stays_text(ants, write):
    ants.field("Network").set_input_files(write("<b>net.csv", f"source,target,{MARKUP}\n{MARKUP},b,1\nb,c,1"))
    expect(ants.page.get_by_text("<b>net.csv")).to_be_visible()
    expect(ants.page.get_by_role("listitem").filter(has_text=MARKUP)).to_be_visible()
    ants.enter("Weight", MARKUP)
    expect(ants.page.locator(".abm-chart")).to_contain_text(MARKUP)
    ants.world.click()  # the middle node
    expect(ants.details).to_contain_text(MARKUP)
    ants.enter("Nest", MARKUP + "!")
    expect(ants.error_beside("Nest")).to_contain_text(MARKUP)
    assert MARKUP in ants.command()
    expect(ants.page.locator("img[src=x]")).to_have_count(0)


def test_choosing_a_learner_shows_its_settings(ants):
    ants.field("Learner").press("Enter")
    ants.page.get_by_role("option", name="q", exact=True).click()
    expect(ants.field("Learner rate")).to_have_value("1.0")
    assert "--learner q " in ants.command()


@pytest.mark.exhaustive
def test_tabs_are_independent_and_a_closed_tabs_model_stops(serve, visit, write, tmp_path):
    source = write(
        "mine.py",
        f"""
from abm.models import AdHoc

class Mine(AdHoc):
    '''Has nothing that is only for the viewer.'''
    showcase = pick = details = None

    def advance(self, ticks):
        with open({str(tmp_path / "log")!r}, "a") as log:
            log.write(".")
        if self.params.nodes == 9 and ticks:
            raise ValueError("nine is too many")
        super().advance(ticks)
""",
    )
    with serve(f"{source}:Mine", "--nodes", 4, "--seed", 7, "--ticks", 50) as site:
        first, second = visit(site.url), visit(site.url)
        expect(first.page.get_by_text("Has nothing that is only for the viewer.")).to_be_visible()
        first.enter("Nodes", "9")
        expect(first.label).to_have_text("Tick 0")
        first.press("Play")
        expect(first.page.get_by_text("ValueError: nine is too many")).to_be_visible()
        first.enter("Nodes", "5")
        expect(first.page.get_by_text("nine is too many")).to_have_count(0)
        first.play_past(1000)
        assert re.search("--nodes 4 .* --seed 7 --ticks 50$", second.command())

        first.page.close()
        wait_until_still(lambda: (tmp_path / "log").stat().st_size)
    assert site.process.returncode == 130


def test_it_serves_this_computer_and_its_own_pages_alone(site):
    listening = [
        link.laddr.ip for link in psutil.Process(site.process.pid).net_connections() if link.status == "LISTEN"
    ]
    assert listening == ["127.0.0.1"]
    with requests.Session() as client:
        client.trust_env = False
        assert client.get(site.url).status_code == 200
        assert client.get(site.url, headers={"Origin": "http://elsewhere.invalid"}).status_code == 403
        assert client.get(site.url, headers={"Host": "elsewhere.invalid"}).status_code == 403
