"""The report as its reader uses it."""

import json
import pickle
import re
import shutil

import pytest
from parts import PAINTED_SHARE, canvas_of, point_at, section, sites, tooltip
from playwright.sync_api import expect


@pytest.mark.parametrize(
    "name",
    [
        "xplane/threads.xplane.pb",
        "snapshot/protocol4.pickle.gz",
        "kineto/oom.pt.trace.json.gz",
        "paddle/constructed_gpu.paddle_trace.pb.gz",
        "megengine/residual/StaticMemoryInfo.json",
        "tensorflow/conv_train.meta.gz",
        "tensorflow/tanh_chain.chrome.json.gz",
        "hlo/scan.after_optimizations.hlo.pb.gz",
    ],
)
def test_each_pool_shows_the_peak_that_the_text_gives(open_report, run, data, name):
    peaks = dict(re.findall(r"^(\S.*): peak (\S+ \S+) (?:allocated|requested)", run("memprof-gpu", data / name, "--pool", "*").stdout, re.MULTILINE))
    assert peaks
    page = open_report(data / name)
    # The text has its own order.
    for pool, (_, peak) in enumerate(sorted(peaks.items())):
        page.evaluate(f"location.hash = 'trace=0&pool={pool}'")
        expect(section(page, "Figures").locator("dd").first).to_contain_text(peak)


def test_a_trace_without_events_says_why(open_report, data):
    page = open_report(data / "kineto/no_memory_events.pt.trace.json.gz")
    expect(page.locator(".heading")).to_contain_text("profile_memory")


def test_a_job_opens_with_its_findings_and_the_rank_that_died(open_report, died_job):
    page = open_report(died_job)
    expect(page.locator(".finding h3")).to_have_text(["Out of memory", "Odd rank", "Leak", "Peak"])
    expect(page.locator(".finding").nth(2)).to_contain_text("256.0 MiB a step, all of it from metrics.py:17 log_samples")
    expect(page.locator("h2")).to_have_text("rank 5, cuda:0")
    expect(section(page, "Live at the failure")).to_be_visible()
    for name in ("Ranks over time", "Memory over time", "Segments"):
        assert canvas_of(page, name).evaluate(PAINTED_SHARE) > 0.3


def test_clicking_a_rank_opens_it_and_back_returns(open_report, died_job):
    page = open_report(died_job)
    x, y = point_at(canvas_of(page, "Ranks over time"), 0.4, 0.33)
    page.mouse.move(x, y)
    expect(tooltip(page)).to_contain_text(re.compile("rank 2.*peaks at 30.00 GiB"))
    page.mouse.click(x, y)
    expect(page.locator("h2")).to_have_text("rank 2, cuda:0")
    page.go_back()
    expect(page.locator("h2")).to_have_text("rank 5, cuda:0")


def test_lost_ranks_are_named(open_report, died_job, tmp_path):
    job = shutil.copytree(died_job, tmp_path / "job")
    (job / "rank1.pickle").write_bytes(b"")
    (job / "rank2.pickle").unlink()
    page = open_report(job, exit_code=3)
    expect(page.locator(".finding", has_text="Lost data")).to_contain_text(re.compile("read: rank 1.*No trace: rank 2"))
    page.get_by_label("Trace", exact=True).select_option(label="rank 1 · unreadable")
    expect(page.locator(".heading")).to_contain_text("rank1.pickle: empty")


def test_hover_reads_the_chart(open_report, died_job):
    page = open_report(died_job / "rank5.pickle", "--capacity", "40GiB")
    page.mouse.move(*point_at(canvas_of(page, "Memory over time"), 0.5, 0.5))
    expect(tooltip(page)).to_contain_text(re.compile(r"GiB live.*reserved.*12.00 GiBoptim.py:58 step"))
    expect(section(page, "Memory over time").locator(".legend")).to_contain_text("capacity, 40.00 GiB")
    page.mouse.move(0, 0)
    expect(tooltip(page)).to_be_hidden()


def test_zoom_shows_what_a_pixel_hid(open_report, run, tmp_path):
    run("memprof-generate", tmp_path / "long.xplane.pb", "--events", 200_000)
    page = open_report(tmp_path / "long.xplane.pb", "--blocks", 1000)
    chart = canvas_of(page, "Memory over time")
    whole = chart.evaluate(PAINTED_SHARE)
    for _ in range(2):
        page.mouse.move(*point_at(chart, 0.5, 0.5))
        page.mouse.down()
        page.mouse.move(*point_at(chart, 0.58, 0.5))
        page.mouse.up()
        page.get_by_role("button", name="Zoom to the range").click()
    chart.press("Escape")
    expect(section(page, "Memory over time")).to_contain_text(re.compile(r"Showing .*--from \d+ns --until \d+ns"))
    # The valleys between the steps are bare now.
    assert chart.evaluate(PAINTED_SHARE) < whole - 0.03
    page.get_by_role("button", name="Reset").click()
    assert chart.evaluate(PAINTED_SHARE) == pytest.approx(whole, abs=0.002)


def test_search_narrows_the_table_and_the_flame_graph(open_report, died_job):
    page = open_report(died_job / "rank5.pickle")
    expect(sites(page)).to_have_count(4)
    page.get_by_role("searchbox").fill("FORWARD")  # A caller, not a site.
    expect(sites(page)).to_have_text(["model.py:64 attention"])
    expect(page.locator(".flame button:not(.unmatched)")).to_have_text([re.compile(f"^{name}") for name in ("all", "main", "model.py:90 forward", "attention")])
    page.get_by_role("searchbox").fill("no such thing")
    expect(section(page, "Live at")).to_contain_text("Nothing matches.")


def test_the_table_sorts_and_opens_whole_stacks(open_report, died_job):
    page = open_report(died_job / "rank0.pickle")
    page.get_by_role("button", name="Held by").click()
    expect(sites(page)).to_have_text(["model.py:21 __init__", "model.py:64 attention", "optim.py:58 step"])
    page.get_by_role("button", name="Held by").click()
    expect(sites(page).first).to_have_text("optim.py:58 step")
    sites(page).nth(1).get_by_role("button").click()
    expect(page.locator(".frames li")).to_have_text(["model.py:64 attention", "model.py:90 forward", "train.py:44 main"])


def test_internal_frames_are_there_when_asked_for(open_report, tmp_path):
    files = ["??", "a/site-packages/torch/nn/linear.py", "a/site-packages/torch/nn/module.py", "train.py"]
    frames = [{"filename": file, "line": 1, "name": f"f{i}"} for i, file in enumerate(files)]
    path = tmp_path / "run.pickle"
    path.write_bytes(pickle.dumps({"device_traces": [[{"action": "alloc", "addr": 512, "size": 512, "frames": frames}]]}))
    page = open_report(path)
    expect(page.locator(".flame button")).to_have_count(2)
    page.get_by_label("Show the framework's own frames").check()
    expect(page.locator(".flame button")).to_have_count(5)
    sites(page).get_by_role("button").click()
    inner = page.locator(".frames").get_by_text("torch/nn/linear.py:1 f1")
    expect(inner).to_be_hidden()
    page.get_by_text("3 internal frames").click()
    expect(inner).to_be_visible()


def test_the_flame_graph_zooms(open_report, died_job):
    page = open_report(died_job / "rank0.pickle")
    cell = page.locator(".flame button", has_text="forward")
    full = page.locator(".flame").bounding_box()["width"]
    assert cell.bounding_box()["width"] == pytest.approx(full * 12 / 30, abs=1)
    cell.click()
    assert cell.bounding_box()["width"] == pytest.approx(full, abs=1)
    expect(page.locator(".flame button", has_text="__init__")).to_have_count(0)


def test_the_keyboard_reaches_everything(open_report, died_job):
    page = open_report(died_job)

    def tab_to(selector):
        for _ in range(40):
            page.keyboard.press("Tab")
            if page.locator(f"{selector}:focus").count():
                return
        pytest.fail(f"Tab never reaches {selector}")

    def press(*keys):
        for key in keys:
            page.keyboard.press(key)

    tab_to("[aria-label='Ranks over time'] canvas")
    press("ArrowDown", "ArrowDown", "Enter")
    expect(page.locator("h2")).to_have_text("rank 1, cuda:0")
    tab_to("[aria-label='Memory over time'] canvas")
    expect(page.locator(".place")).to_contain_text("30.00 GiB live")
    press("ArrowRight")
    expect(page.locator(".place")).to_contain_text(re.compile("29.75 GiB live.*frees 256.0 MiB"))
    press("ArrowLeft", "+")
    expect(section(page, "Memory over time")).to_contain_text("Showing")
    tab_to(".flame button")
    press("ArrowDown", "ArrowRight", "ArrowRight", "ArrowDown", "Enter")
    expect(page.locator(".flame button")).to_have_count(3)
    expect(tooltip(page)).to_contain_text(re.compile("__init__.*6.00 GiB, 20.0%"))
    press("Escape")
    expect(page.locator(".flame button")).to_have_count(8)
    tab_to("[aria-label^='Segments'] canvas")
    press("ArrowRight")
    expect(tooltip(page)).to_contain_text("1 block of 256.0 MiB")


def test_a_plan_shows_its_chunks(open_report, data):
    page = open_report(data / "megengine/residual/StaticMemoryInfo.json", "--pool", "static")
    canvas_of(page, "Chunks by address").press("ArrowRight")
    expect(tooltip(page)).to_contain_text(re.compile(r"at offset [\d,]+.*From #\d+ until #\d+"))


def test_the_theme_follows_the_system_until_it_is_chosen(open_report, died_job):
    page = open_report(died_job, color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(16, 19, 24)")
    chart = canvas_of(page, "Memory over time")
    dark = chart.evaluate("canvas => canvas.toDataURL()")
    page.get_by_role("button", name="Light theme").click()
    expect(page.locator("body")).to_have_css("background-color", "rgb(244, 245, 247)")
    assert chart.evaluate("canvas => canvas.toDataURL()") != dark


@pytest.mark.parametrize("width", [700, 1280])
def test_nothing_is_wider_than_the_window(open_report, died_job, width):
    page = open_report(died_job, viewport={"width": width, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_names_stay_text(open_report, tmp_path):
    names = ["</script><img src=x onerror=alert(1)>", "<b>&amp;", "__proto__", "\x1b[2J\u202egnp", "long" * 500]
    events = [
        {"action": "alloc", "addr": 4096 * i, "size": 512, "time_us": i, "frames": [{"filename": "a.py", "line": 1, "name": name}]}
        for i, name in enumerate(names)
    ]
    path = tmp_path / "<i>.pickle"
    path.write_bytes(pickle.dumps({"device_traces": [events]}))
    page = open_report(path)
    shown = [*names[:3], "\\x1b[2J\\xe2\\x80\\xaegnp", names[4]]
    assert sorted(sites(page).all_text_contents()) == sorted(f"a.py:1 {name}" for name in shown)
    page.locator(".flame button", has_text="<img").hover()
    expect(tooltip(page)).to_contain_text(names[0])
    expect(page.locator("h1")).to_have_text("Memory of <i>.pickle")
    assert page.locator("img, i").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 1280


def test_a_page_that_was_cut_says_so(run, open_file, complaints, died_job, tmp_path):
    whole = run("memprof-gpu", "report", died_job).stdout
    (tmp_path / "cut.html").write_text(whole[:-300])
    expect(open_file(tmp_path / "cut.html").get_by_role("alert")).to_contain_text("the file is incomplete")
    complaints.clear()


def test_a_large_job_fits_and_its_odd_rank_is_easy_to_hit(open_report, run, tmp_path):
    options = ("--ranks", 512, "--events", 1, "--noise", 2, "--odd-rank", 300, "--odd-bytes", 1 << 32)
    run("memprof-generate", tmp_path / "job", "--form", "snapshot", *options)
    page = open_report(tmp_path / "job")
    assert (tmp_path / "report.html").stat().st_size < 10_000_000
    page.get_by_label("Trace", exact=True).select_option(index=7)
    expect(page.locator("h2")).to_contain_text("rank 7")
    box = canvas_of(page, "Ranks over time").bounding_box()
    page.mouse.click(box["x"] + 400, box["y"] + 20 + 302.5)
    expect(page.locator("h2")).to_contain_text("rank 300")


def test_diff_shows_the_change_and_both_runs(open_report, run, died_job):
    old, new = died_job / "rank0.pickle", died_job / "rank5.pickle"
    changes = json.loads(run("memprof-gpu", "diff", old, new, "--format", "json").stdout)["pools"][0]["sites"]
    page = open_report(old, new, command="diff")
    expect(page.locator(".finding").first).to_contain_text("rose by 9.00 GiB")
    expect(section(page, "What changed").locator("td:last-child")).to_have_text([row["site"] for row in changes])
    page.locator(".flame button", has_text="log_samples").hover()
    expect(tooltip(page)).to_contain_text("+9.00 GiB")
    page.mouse.move(*point_at(canvas_of(page, "Memory over time"), 0.5, 0.5))
    expect(tooltip(page)).to_contain_text(re.compile("GiBold.*GiBnew"))
    page.get_by_role("button", name="New run").click()
    expect(page.locator(".finding h3").first).to_have_text("Out of memory")


def test_cuda_gives_the_same_page(run, data):
    try:
        simulated = run("memprof-gpu-sim", "report", data / "xplane/mlp_steps.xplane.pb", "--backend", "cuda")
    except FileNotFoundError:
        pytest.skip("built without CUDA")
    assert simulated.returncode == 0, simulated.stderr
    assert simulated.stdout == run("memprof-gpu", "report", data / "xplane/mlp_steps.xplane.pb").stdout
