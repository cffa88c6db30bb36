"""Tests with the marker `max_peak`, of which some must fail."""

import pytest
import torch

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
kept = []


def mebibytes(count):
    return torch.empty(count << 20, dtype=torch.uint8, device=DEVICE)


def test_unmarked_leaves_memory_behind():
    kept.append(mebibytes(300))


@pytest.mark.max_peak("64MiB")
def test_within():
    for _ in range(3):
        mebibytes(64)


@pytest.mark.max_peak("64MiB")
def test_over():
    both = [mebibytes(40), mebibytes(40)]
    assert both


@pytest.mark.max_peak("64MiB")
def test_nothing():
    assert kept


@pytest.mark.max_peak("64MiB")
def test_fails_by_itself():
    assert mebibytes(1) is None


@pytest.mark.skipif(DEVICE == "cpu", reason="the host would swap")
@pytest.mark.max_peak("64MiB")
def test_runs_out():
    mebibytes(5000)
