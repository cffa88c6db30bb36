"""Each prediction is run for real, on kinds of model that the rules were not written for. `-s` prints the errors."""

import functools
import json
import math
import os
import statistics
import subprocess

import pytest
from stand_in import HERE, NEWEST, on_the_stand_in

MODELS = ["cnn", "lora", "encoder_decoder", "encoder"]
ALL = 99

# The options of each recorded run, what is asked, and the options of the run that shows the truth.
VARIED = [
    ([{"batch": 2}, {"batch": 4}], "--vary batch=2,4 --to 24", {"batch": 24}),
    ([{"batch": 3}, {"batch": 5}], "--vary batch=3,5 --to 16", {"batch": 16}),
    ([{"length": 64}, {"length": 128}], "--vary length=64,128 --to 384", {"length": 384}),
    ([{"length": 48}, {"length": 64}, {"length": 96}], "--vary length=48,64,96 --to 256", {"length": 256}),
    ([{}], "--vary batch=8 --to 32", {"batch": 32}),
    ([{"autocast": True}], "--vary batch=8 --to 2", {"batch": 2, "autocast": True}),
]
CHANGED = [
    ([{}], "--recompute all", {"recompute": ALL}),
    ([{}], "--recompute all --layers 2", {"recompute": 2}),
    ([{"autocast": True}], "--recompute all", {"recompute": ALL, "autocast": True}),
    ([{}], "--optimizer sgd-momentum", {"optimizer": "sgd-momentum"}),
    ([{"batch": 1}], "--optimizer adamw-fused", {"batch": 1, "optimizer": "adamw-fused"}),
    ([{"optimizer": "sgd"}], "--optimizer adamw", {}),
    ([{}], "--accumulate 4", {"accumulate": 4}),
    ([{}], "--fully-shard 4", {"shards": 4}),
    ([{}], "--autocast bf16", {"autocast": True}),
    ([{"steps": 1}], "", {}),
    ([{}], "--recompute all --fully-shard 8", {"recompute": ALL, "shards": 8}),
    ([{}], "--recompute all --accumulate 2 --optimizer adamw-fused", {"recompute": ALL, "accumulate": 2, "optimizer": "adamw-fused"}),
]


@pytest.fixture(scope="module")
def train(tmp_path_factory):
    folder = tmp_path_factory.mktemp("changes")
    command, environment = [NEWEST, HERE / "jobs/changes.py"], os.environ | on_the_stand_in(64 << 30)
    with subprocess.Popen(command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:

        @functools.cache
        def run(model, records=False, **options):
            path = str(folder / f"{run.cache_info().misses}.pickle") if records else ""
            print(json.dumps({"model": model, "path": path, **options}), file=server.stdin, flush=True)
            return json.loads(server.stdout.readline()) | {"path": path}

        yield run


@pytest.mark.parametrize(("cases", "most"), [(VARIED, 0.01), (CHANGED, 0.05)], ids=["varied", "changed"])
def test_the_truth_lies_in_the_range_and_the_median_error_is_small(train, ask, cases, most):
    errors, outside = [], []
    for recorded, question, real in cases:
        for model in MODELS:
            paths = [train(model, True, **options)["path"] for options in recorded]
            (pool,), truth = ask("predict", *paths, *question.split())["pools"], train(model, **real)
            error = pool["peak_bytes"] / truth["peak"] - 1
            of_reserved = (pool["peak_reserved_bytes"] or math.nan) / truth["reserved"] - 1
            low, high = (pool[key] / truth["peak"] for key in ("low_bytes", "high_bytes"))
            print(f"{question:55} {model:16} {error:+7.2%}, range {low:.3f} to {high:.3f}, reserved {of_reserved:+7.2%}")
            errors.append(abs(error))
            if not low <= 1 <= high:
                outside.append((model, question))
    assert not outside
    assert statistics.median(errors) < most


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("limit", [1100 << 20, 3000 << 20])
def test_the_largest_batch_runs_and_is_at_most_one_too_low(train, ask, model, limit):
    paths = [train(model, True, batch=batch)["path"] for batch in (2, 4)]
    largest = ask("predict", *paths, "--vary", "batch=2,4", "--capacity", limit, "--headroom", 0)["pools"][0]["largest"]
    fits = [train(model, batch=largest + more, limit=limit)["fits"] for more in range(3)]
    print(model, largest, fits)
    assert fits[0]
    assert not all(fits)


def options_of(advice):
    flags = dict(zip(advice["command"][2::2], advice["command"][3::2], strict=True))
    return {
        "recompute": int(flags.get("--layers", ALL)) if "--recompute" in flags else 0,
        "optimizer": flags.get("--optimizer", "adamw"),
        "shards": int(flags.get("--fully-shard", 1)),
        "autocast": "--autocast" in flags,
        "accumulate": int(flags.get("--accumulate", 1)),
        "allocator": flags.get("--allocator", ""),
    }


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("share", [0.98, 0.85, 0.7])
def test_all_that_is_said_to_fit_does(train, ask, model, share):
    recorded = train(model, True, batch=16)
    limit = int(recorded["reserved"] * share) >> 21 << 21
    answer = ask("advise", recorded["path"], "--capacity", limit, "--headroom", 0, "--batch", 16)
    promised = [options_of(each) for each in answer["advice"] if each["fits"]] if answer["advice"] else [{}]
    print(model, share, [each["kind"] for each in answer["advice"] if each["fits"]])
    assert promised
    for options in promised:
        assert train(model, batch=16, limit=limit, **options)["fits"], options


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("share", [0.95, 0.5])
def test_a_run_that_died_is_promised_only_what_fits(train, ask, model, share):
    need = train(model, batch=16)["peak"]
    limit = int(need * share) >> 21 << 21
    died = train(model, True, batch=16, limit=limit)
    answer = ask("advise", died["path"], "--batch", 16)
    promised = [each for each in answer["advice"] if each["fits"]]
    print(model, share, answer["pools"][0]["high_bytes"], [each["kind"] for each in promised])
    assert not died["fits"]
    assert answer["pools"][0]["low_bytes"] <= need <= (answer["pools"][0]["high_bytes"] or need)
    for each in promised:
        assert train(model, batch=16, limit=limit, **options_of(each))["fits"], each
    kinds = [each["kind"] for each in ask("oom", died["path"])["advice"]]
    assert "hold_less" not in kinds if promised else "make_it_fit" not in kinds
