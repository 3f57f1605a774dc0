"""`abm list`"""

from abm import registry
from abm.cli.parser import Parser


def main(words: list[str]) -> None:
    Parser(prog="abm list", description="Name the models and learners.").parse_all(words)
    kinds: dict[registry.Kind, str] = {"model": "Models (abm run MODEL)", "learner": "\nLearners (--learner NAME)"}
    for kind, heading in kinds.items():
        print(heading)
        for name, summary in registry.summaries(kind).items():
            print(f"  {name:<10} {summary}")
