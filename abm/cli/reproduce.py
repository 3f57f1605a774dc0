"""`abm reproduce`"""

import itertools
import json
import sys
from pathlib import Path

from abm.cli.model_command import whole
from abm.cli.parser import Parser
from abm.errors import InputError

SOME_FAILED = 1
MOST_SEED = 10**9  # each stands for a million seeds, all below 2⁵³


def main(words: list[str]) -> int:
    parser = Parser(prog="abm reproduce", description="Rerun published experiments, and judge each claim by the run.")
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help="A model, or one experiment as --list names it. By default, all.")
    add("--out", type=Path, metavar="DIR", help="The folder for report.html. (default: a new one, `reproduction`)")
    add("--json", action="store_true", help="Print the claims as one JSON object.")
    add("--data", type=Path, metavar="DIR", help="A folder with the outside files that some experiments need.")
    add("--seed", type=whole(0), default=0, metavar="S", help="Another gives fresh runs throughout. (default: 0)")
    add("--workers", type=whole(1), metavar="W", help="Processes to use. By default, one for each core allowed.")
    add("--list", action="store_true", help="Name the experiments and the files they need, and run none.")
    add("--force", action="store_true", help="Replace the report in --out.")
    given = parser.parse_all(words)
    if given.data and not given.data.is_dir():
        raise InputError(f"there is no folder {given.data}", "data")
    if given.seed > MOST_SEED:
        raise InputError(f"must be at most {MOST_SEED:,}", "seed")

    from abm.experiments import reproduction  # slow to import, and --help needs neither
    from abm.visualization import claims_report

    sections = reproduction.find(given.names)
    if given.list:
        for section in sections:
            needs = f" (needs {', '.join(section.trial.needs)})" if section.trial.needs else ""
            print(f"{section.name:<32} {section.trial.title}{needs}")
        return 0
    file = _report_file(given.out, given.force)
    try:
        reproduction.perform(sections, given.data, given.seed, given.workers)
    finally:  # after Ctrl-C too, with what was finished
        print(json.dumps(claims_report.record(sections, given.seed)) if given.json else claims_report.text(sections))
        file.write_bytes(claims_report.html(sections, given.seed))
        print(f"Wrote {file}", file=sys.stderr if given.json else sys.stdout)
    return SOME_FAILED if any(section.failed for section in sections) else 0


def _report_file(out: Path | None, force: bool) -> Path:
    """Made now, so that a fault shows before the minutes of work."""
    names = (Path("reproduction" if count == 1 else f"reproduction-{count}") for count in itertools.count(1))
    file = (out or next(name for name in names if not name.exists())) / "report.html"
    if file.exists() and not force:
        raise InputError(f"{file} exists. Choose another folder, or add --force to replace it.", "out")
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.open("ab").close()
    except OSError as error:
        raise InputError(f"cannot write {file}: {error.strerror}", "out") from error
    return file
