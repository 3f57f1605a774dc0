"""The viewer's frame rates and how soon Pause answers, counted in headless Chromium.

    python benchmarks/viewer.py               # under five minutes
    python benchmarks/viewer.py --frames 0    # without the long run

A frame is a refresh of the screen that shows a new tick. Pause is timed from the click to the last such frame.
"""

import argparse
import contextlib
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from playwright.sync_api import Browser, Page, sync_playwright

from abm.registry import registered

SECONDS = 3
SPAN = 1000  # frames, at each end of the long run
COUNT_FRAMES = """() => {
  const label = document.querySelector(".abm-tick");
  window.seen = [];
  new MutationObserver(() => {
    const tick = Number(label.textContent.slice("Tick ".length));
    if (tick !== seen.at(-1)?.[1]) seen.push([performance.now(), tick]);
  }).observe(label, { childList: true });
  document.addEventListener("click", (event) => (window.clicked = event.timeStamp), true);
}"""


@contextlib.contextmanager
def viewer(browser: Browser, *words: str) -> Iterator[Page]:
    command = [sys.executable, "-m", "abm", "view", *words, "--seed", "1", "--port", "0", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            with browser.new_page(viewport={"width": 1366, "height": 768}) as page:
                page.goto(re.search(r"http\S+", server.stdout.readline())[0])
                page.get_by_text(re.compile(r"Tick \d")).wait_for(timeout=120_000)
                page.evaluate(COUNT_FRAMES)
                yield page
        finally:
            server.terminate()


def press(page: Page, name: str) -> None:
    page.get_by_role("button", name=name, exact=True).click()


def rates(seen: list[list[float]]) -> tuple[float, float]:
    """Frames and ticks a second."""
    (began, first), (ended, last) = seen[0], seen[-1]
    return 1000 * (len(seen) - 1) / (ended - began), 1000 * (last - first) / (ended - began)


def pause_ms(page: Page) -> float:
    press(page, "Pause")
    page.wait_for_timeout(500)
    return max(page.evaluate("seen.at(-1)[0] - clicked"), 0)


def measure(page: Page, world: str) -> None:
    for speed in ("opening", "full"):
        if speed == "full":
            page.get_by_role("slider", name="Speed").press("End")
        page.evaluate("seen = []")
        press(page, "Play")
        page.wait_for_timeout(1000 * SECONDS)
        frames, ticks = rates(page.evaluate("seen"))
        pauses = [pause_ms(page)]
        for _ in range(2):
            press(page, "Play")
            page.wait_for_timeout(300)
            pauses.append(pause_ms(page))
        print(f"{world:<34}{speed:>8}{frames:>10.1f}{ticks:>12,.0f}{max(pauses):>11.0f}", flush=True)


def long_run(page: Page, frames: int) -> None:
    press(page, "Play")
    page.wait_for_function(f"seen.length >= {frames + SPAN}", polling=1000, timeout=0)
    seen = page.evaluate("seen")
    first, later = rates(seen[:SPAN])[0], rates(seen[frames:])[0]
    print(f"\nants: {first:.1f} frames/s over the first {SPAN:,} frames, and {later:.1f} after {frames:,}")


def large_map(folder: str) -> str:
    """200×200, with scattered blocks of wall."""
    cells = np.where(np.kron(np.random.default_rng(1).random((40, 40)) < 0.12, np.ones((5, 5))), "#", ".")
    cells[:15, :15] = cells[-15:, -15:] = "."
    cells[2, 2], cells[-3, -3] = "N", "F"
    (path := Path(folder) / "large.txt").write_text("\n".join(map("".join, cells)))
    return str(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--frames", type=int, default=10_000, help="the length of the long run")
    frames = parser.parse_args().frames
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        large = ["ants", "--map", large_map(folder), "--ants", "5000"]
        worlds = {name: [name] for name in sorted(registered("model"))}
        worlds |= {"200×200, 5,000 ants": large, "the same, from tick 20,000": [*large, "--ticks", "20000"]}
        print(f"{'world':<34}{'speed':>8}{'frames/s':>10}{'ticks/s':>12}{'Pause, ms':>11}")
        for world, words in worlds.items():
            with viewer(browser, *words) as page:
                measure(page, world)
        if frames:
            with viewer(browser, "ants") as page:
                long_run(page, frames)


if __name__ == "__main__":
    main()
