"""Training and serving jobs. A planted cause must be named first and its advice must help; a healthy job raises no alarm."""

import pickle
import re

import pytest
from stand_in import HERE

CAPACITY = 4 << 30

# The cause, the first finding, a word of the line that it names, and the first advice.
CASES = [
    ("kept_logits", "leak", "self.head", "find_holder"),
    ("kept_by_a_hook", "leak", "self.mix", "find_holder"),
    ("loss_with_its_graph", "leak", "self.mix", "find_holder"),
    ("appended_tensor", "leak", "torch.cat", "find_holder"),
    ("evaluation_keeps_logits", "leak", "self.head", "find_holder"),
    ("checkpoints_stay", "leak", "copy_weights", "find_holder"),
    ("server_keeps_inputs", "leak", "torch.empty(size", "find_holder"),
    ("one_rank_keeps_logits", "leak", "self.head", "find_holder"),
    ("reference_cycle", "sawtooth", "self.features", "collect_garbage"),
    ("a_stream_for_each_step", "rising_reserved|leak", "", "reuse_streams"),
    ("cache_creeps", "rising_reserved", "", "see_whatif"),
]


def line_at(site):
    name, number = re.match(r".*?(\w+\.py):(\d+)", site).groups()
    return (HERE / "jobs" / name).read_text().splitlines()[int(number) - 1]


def with_and_without_annotations(folder):
    """Older versions of PyTorch record none."""
    yield "annotated"
    for path in folder.rglob("*.pickle"):
        path.write_bytes(pickle.dumps({**pickle.loads(path.read_bytes()), "external_annotations": []}))
    yield "bare"


@pytest.mark.parametrize(("cause", "verdict", "code", "first_advice"), CASES)
def test_the_cause_is_named_and_the_advice_helps(run_job, ask, tmp_path, cause, verdict, code, first_advice):
    assert not run_job("leaks.py", tmp_path, cause, capacity=CAPACITY)
    for form in with_and_without_annotations(tmp_path):
        answer = ask("growth", tmp_path)
        found, advice = answer["findings"][0], answer["advice"][0]
        assert found["kind"] in verdict.split("|"), form
        assert advice["kind"] == first_advice, form
        assert not code or code in line_at(found["site"]), form
    setting = ask(*advice["command"])["advice"][0]["setting"] if advice["command"] else ""
    assert run_job("leaks.py", tmp_path, cause, advice["kind"], capacity=CAPACITY, setting=setting)
    assert ask("growth", tmp_path)["findings"][0]["kind"] == "steady"


def test_the_rank_that_leaks_stands_out(run_job, ask, tmp_path):
    run_job("leaks.py", tmp_path, "one_rank_keeps_logits", capacity=CAPACITY)
    # A rank may also peak lower than its peers, if DDP's first buckets were freed sooner there.
    (odd,) = [each for each in ask("ranks", tmp_path)["outliers"] if each["excess_bytes"] > 0]
    assert odd["rank"] == 2
    assert "self.head" in line_at(odd["sites"][0]["site"])


def test_ranks_on_one_card_are_named_and_the_advice_helps(run_job, ask, tmp_path):
    assert not run_job("leaks.py", tmp_path, "ranks_load_onto_one_card", capacity=CAPACITY)
    for question in "oom", "ranks":
        assert ask(question, tmp_path)["advice"][0]["kind"] == "keep_ranks_apart"
    assert run_job("leaks.py", tmp_path, "ranks_load_onto_one_card", "keep_ranks_apart", capacity=CAPACITY)


def test_healthy_jobs_raise_no_alarm(run_job, ask, tmp_path):
    capacity = 16 << 30
    assert run_job("healthy.py", tmp_path, capacity=capacity)
    found = {}
    for form in with_and_without_annotations(tmp_path):
        for job in tmp_path.iterdir():
            growth, oom, ranks = (ask(each, job, "--capacity", capacity) for each in ("growth", "oom", "ranks"))
            kinds = [answer["findings"][0]["kind"] for answer in (growth, oom, ranks)]
            calm = ["unknown" if job.name == "one_forward_pass" else "steady", "no_failure"]
            calm.append("no_outlier" if len(ranks["pools"]) > 1 else "no_peers")
            found[job.name, form] = kinds if kinds != calm or oom["advice"] or growth["leaks"] else None
    assert len(found) == 2 * 21
    assert {job: kinds for job, kinds in found.items() if kinds} == {}
