"""Categories and phases against the tensors themselves, on kinds of model that the rules were not written for."""

import json
import os
import subprocess

import pytest
from stand_in import BUILD, HERE, NEWEST, on_the_stand_in, run

CAPACITY = 24 << 30
KINDS = ["cnn", "lora", "encoder_decoder", "kept_gradients", "adversarial"]
STATE = ["parameters", "gradients", "optimizer"]


@pytest.fixture(scope="module")
def recordings(tmp_path_factory):
    folder = tmp_path_factory.mktemp("purposes")
    assert run(NEWEST, "purposes.py", folder, capacity=CAPACITY)
    return lambda name: (next(folder.glob(f"{name}.p*")), json.loads((folder / f"{name}.truth").read_text()))


def split(ask, path, at):
    (pool,) = ask("live", path, "--gpu-only", "--at", at, "--by", "category")["pools"]
    return dict.fromkeys([*STATE, "unknown"], 0) | {row["site"]: row["bytes"] for row in pool["sites"]}


def unknown_share(ask, path):
    rows = split(ask, path, "peak")
    return rows["unknown"] / sum(rows.values())


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("way", "tolerance"), [("snapshot", 0.001), ("trace", 0.07), ("bare_trace", 0.07)])
def test_state_matches_the_tensors(recordings, ask, kind, way, tolerance):
    """A profiler trace counts whole blocks, which exceed their tensors."""
    path, truth = recordings(f"{kind}-{way}")
    rows = split(ask, path, "end")
    assert {name: rows[name] for name in STATE} == pytest.approx(truth, rel=tolerance)
    assert unknown_share(ask, path) <= 0.02


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("way", "tolerance"), [("late_snapshot", 0.002), ("late_trace", 0.1)])
def test_a_late_start_leaves_unknown_what_it_cannot_tell(recordings, ask, kind, way, tolerance):
    path, truth = recordings(f"{kind}-{way}")
    rows = split(ask, path, "end")
    untold = {"lora": "parameters", "cnn": "optimizer" if way == "late_trace" else None}.get(kind)  # Frozen; momentum.
    for name in STATE:
        found = rows[name] + (rows["unknown"] if name == untold else 0)
        assert found >= truth[name] * (1 - tolerance)
        assert rows[name] <= truth[name] * (1 + tolerance)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("phase", ["forward", "backward", "optimizer"])
def test_a_first_step_that_fails_names_its_phase_and_its_state(recordings, ask, kind, phase):
    path, truth = recordings(f"{kind}-{phase}_fails")
    (failure,) = ask("oom", path)["ooms"]
    rows = dict.fromkeys(STATE, 0) | {row["category"]: row["bytes"] for row in failure["purpose"]["categories"]}
    assert failure["purpose"]["phase"] == phase
    assert (rows["parameters"], rows["optimizer"]) == pytest.approx((truth["parameters"], truth["optimizer"]), rel=0.001)
    # A gradient that is computed but not yet assigned is one too. The GAN calls its judge twice, so there many wait.
    assert truth["gradients"] <= rows["gradients"] <= truth["gradients"] + 0.4 * truth["parameters"]
    assert (rows.get("activations", 0) > 1 << 20) == (phase != "optimizer")


def test_the_cache_of_a_generation_is_recognised(recordings, ask):
    path, truth = recordings("generation")
    rows = split(ask, path, "end")
    assert (rows["kv cache"], rows["parameters"]) == (truth["kv cache"], truth["parameters"])


def test_the_recorder_names_what_a_wrapped_history_cannot_tell(tmp_path, ask):
    job = [NEWEST, HERE / "jobs/purposes.py", tmp_path / "truth", "lora"]
    command = [BUILD / "bin/memprof-gpu", "run", "-o", tmp_path / "dumps", "--max-events", "2500", "--", *job]
    subprocess.run(command, env=os.environ | on_the_stand_in(CAPACITY), check=True)
    rows = split(ask, tmp_path / "dumps", "end")
    assert {name: rows[name] for name in STATE} == json.loads((tmp_path / "truth").read_text())
    (trace,) = ask("analyze", tmp_path / "dumps")["traces"]
    assert trace["pools"][0]["purpose"]["source"] == "named"
