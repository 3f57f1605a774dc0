import json

import pytest

from abm.registry import registered

KNOWN_TO_DIFFER = {"adhoc": 0, "ants": 0, "bandit": 1, "colonies": 0, "game": 7, "tsp": 0}


@pytest.mark.exhaustive
@pytest.mark.parametrize("model", registered("model"))
def test_every_experiment_runs_and_no_more_claims_differ_than_are_known_to(abm_command, data, model):
    done = abm_command("reproduce", model, "--json", "--data", data, "--workers", 1)
    found = json.loads(done.out)
    assert (done.status, found["not_run"]) == (0, [])
    claims = found["claims"]
    assert len({claim["name"] for claim in claims}) == len(claims) > 0
    assert [claim["name"] for claim in claims if claim["measured"] is None] == []
    differing = [claim["name"] for claim in claims if claim["verdict"] == "differs"]
    assert len(differing) <= KNOWN_TO_DIFFER.get(model, len(claims) // 2), differing
