"""Any moment, any range and any tensor, against what the commands say."""

import gzip
import html
import json
import pickle
import random
import re
from collections import Counter

import pytest
from parts import PAINTED_SHARE, canvas_of, point_at, section, sites, tooltip
from playwright.sync_api import expect

REAL = ["training/batch_4.pickle.gz", "training/fsdp2.pickle.gz", "kineto/cycle_2.pt.trace.json.gz", "xplane/mlp_steps.xplane.pb"]
DIED = "stand_in/died_in_second_step.pickle.gz"
ROWS = """table => {
    for (let more; (more = table.parentNode.querySelector(":scope > div:not([hidden]) > button:not([hidden])")); ) more.click();
    return [...table.querySelectorAll(":scope > tbody > tr:not(.details)")].map(row =>
        [row.querySelector("span[title]").title, Number(row.querySelector("data").value), row.cells[2].textContent]);
}"""


@pytest.fixture
def ask(run):
    def first_pool(*arguments):
        done = run("memprof-gpu", *arguments, "--format", "json")
        assert done.returncode == 0, done.stderr
        answer = json.loads(done.stdout)
        return (answer if "pools" in answer else answer["traces"][0])["pools"][0]

    return first_pool


def in_words(size):
    power = max(0, (size.bit_length() - 1) // 10)
    value = size / 1024**power
    return f"{size} B" if power == 0 else f"{value + 1e-9:.{2 if value < 99.995 else 1}f} {' KMG'[power]}iB"


def rows(page):
    table = page.get_by_role("table", name="Bytes by holder")
    return {label: (size, blocks) for label, size, blocks in table.evaluate(ROWS)} if table.count() else {}


def rows_of(live):
    return {row["site"]: (row["bytes"], "-" if row["blocks"] is None else f"{row['blocks']:,}") for row in live["sites"]}


def events_shown(page):
    return [int(each.replace(",", "")) for each in re.findall(r"event ([\d,]+)", page.locator(".place").inner_text())]


def figure(region, name):
    return region.locator(f"dt:text-is('{name}') + dd")


def go_to(page, place):
    page.evaluate("place => new Promise(done => { addEventListener('hashchange', done, {once: true}); location.hash = place; }).then(() => 0)", place)
    page.wait_for_selector("main[aria-busy=false]")
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")


def seeded_clicks(page, seed, count=20):
    """Clicks the chart, and gives the number of events before each moment."""
    chance = random.Random(seed)
    for _ in range(count):
        page.mouse.click(*point_at(canvas_of(page, "Memory over time"), chance.uniform(0.08, 0.99), 0.5))
        yield events_shown(page)[0]


@pytest.mark.parametrize("name", REAL)
def test_a_click_shows_what_live_says_of_that_moment(open_report, ask, data, name):
    pool = ask("analyze", data / name)["name"]
    page = open_report(data / name, "--pool", pool)
    go_to(page, "axis=events")
    seen = set()
    for turn, events in enumerate(seeded_clicks(page, name)):
        by = "category" if turn % 2 and "xplane" not in name else "site"
        if "xplane" not in name:
            page.get_by_role("button", name=f"By {by}").click()
        live = ask("live", data / name, "--pool", pool, "--at", f"event:{events}", "--by", by)
        assert rows(page) == rows_of(live)
        if live["sites"]:
            expect(page.locator(".flame button").first).to_have_text(f"all {in_words(live['live_bytes'])}")
        seen.add(events)
    assert len(seen) >= 15


def test_a_click_on_the_time_axis_finds_the_state_at_that_time(open_report, ask, data):
    name = data / "kineto/cycle_2.pt.trace.json.gz"
    page = open_report(name)
    go_to(page, "axis=time")
    for events in seeded_clicks(page, 1):
        time = ask("live", name, "--at", f"event:{events}")["time_ns"]
        assert rows(page) == rows_of(ask("live", name, "--at", time))


def test_layers_that_repeat_share_a_row(open_report, ask, data):
    page = open_report(data / DIED)
    go_to(page, "by=layer")
    expected = Counter()
    for row in ask("live", data / DIED, "--at", "oom", "--by", "layer")["sites"]:
        expected[re.sub(r"(?<=[_.\[/])\d+(?=$|[/\]])", "*", row["site"])] += row["bytes"]
    assert any("*" in label for label in expected)
    assert {label: size for label, (size, _) in rows(page).items()} == expected


def test_beyond_its_blocks_the_page_sums_the_rest_and_says_so(open_report, ask, data):
    page = open_report(data / DIED, "--blocks", 100)
    expect(section(page, "Memory over time")).to_contain_text("keeps the 100 largest blocks")
    go_to(page, "axis=events&by=category")
    for events in seeded_clicks(page, 2, 5):
        live = ask("live", data / DIED, "--at", f"event:{events}", "--by", "category")
        assert {label: size for label, (size, _) in rows(page).items()} == {row["site"]: row["bytes"] for row in live["sites"]}
        expect(section(page, "Live at")).to_contain_text("is in smaller blocks")
        expect(section(page, "Segments")).to_contain_text("Only the largest blocks are drawn")


@pytest.mark.parametrize("name", ["stand_in/torch-2.16.0-default.pickle.gz", "stand_in/torch-2.16.0-expandable.pickle.gz", DIED])
def test_the_segments_of_a_moment_are_those_that_the_replay_finds(open_report, data, name):
    def segments_at_each_button(page):
        for button in page.get_by_role("group", name="Moment").get_by_role("button").all():
            button.click()
            yield section(page, "Segments").locator(".figures").inner_text()

    worked_out = list(segments_at_each_button(open_report(data / name)))
    # A page without every block holds the replay's own layouts.
    assert list(segments_at_each_button(open_report(data / name, "--blocks", 1))) == worked_out
    assert len(set(worked_out)) > 1


def test_a_drag_shows_what_the_range_allocated_and_kept(open_report, ask, data):
    page = open_report(data / DIED)
    go_to(page, "axis=events")
    chart = canvas_of(page, "Memory over time")
    page.mouse.move(*point_at(chart, 0.2, 0.5))
    page.mouse.down()
    page.mouse.move(*point_at(chart, 0.45, 0.5))
    page.mouse.up()
    before, after = (
        {(each["address"], each["alloc_time_ns"]): each for each in ask("live", data / DIED, "--at", f"event:{events}", "--blocks")["blocks"]}
        for events in events_shown(page)
    )

    def by_site(blocks, without):
        sums = Counter()
        for key in blocks.keys() - without.keys():
            sums[blocks[key]["site"]] += blocks[key]["bytes"]
        assert sums
        return sums

    assert {label: size for label, (size, _) in rows(page).items()} == by_site(after, before)
    page.get_by_role("button", name="Older and freed").click()
    assert {label: size for label, (size, _) in rows(page).items()} == by_site(before, after)


def test_a_tensor_has_its_size_category_stack_and_freer(open_report, ask, data):
    name = data / "training/batch_4.pickle.gz"
    page = open_report(name)
    go_to(page, "axis=events&tensors=1")
    block, chance = section(page, "Block"), random.Random(3)
    for _ in range(8):
        page.mouse.click(*point_at(canvas_of(page, "Memory over time"), chance.uniform(0.3, 0.95), chance.uniform(0.8, 0.92)))
        address = figure(block, "Address").inner_text().split()[0]
        live = ask("live", name, "--at", f"event:{events_shown(page)[0]}", "--blocks")["blocks"]
        [found] = [each for each in live if each["address"] == address]
        expect(figure(block, "Block")).to_contain_text(in_words(found["bytes"]))
        expect(figure(block, "Category")).to_have_text(found["category"])
        shown = block.locator("p > span[title]").evaluate_all("all => all.map(each => each.title)")
        assert shown == [each for each in (found["site"], found["freed_by"]) if each and each != "unknown"]


def snapshot(path, steps):
    """A step is `(address, size, function)`; a size below 0 frees."""
    events = [
        {"action": "alloc" if size > 0 else "free_completed", "addr": address, "size": abs(size), "time_us": i, "frames": [
            {"filename": "/project/net.py", "line": 3, "name": function}, {"filename": "/project/net.py", "line": 4, "name": "<module>"}]}
        for i, (address, size, function) in enumerate(steps)
    ]
    path.write_bytes(pickle.dumps({"device_traces": [events]}))
    return path


def test_tensors_lie_on_the_older_ones_and_sink(open_report, tmp_path):
    steps = [(4096, 3000, "lower"), (8192, 1000, "upper"), (4096, -3000, "drop"), (8192, -1000, "drop")]
    page = open_report(snapshot(tmp_path / "run.pickle", steps))
    go_to(page, "tensors=1")
    chart = canvas_of(page, "Memory over time")
    for across, down, function in [(0.5, 0.8, "lower"), (0.5, 0.2, "upper"), (0.85, 0.8, "upper")]:
        page.mouse.move(*point_at(chart, across, down))
        expect(tooltip(page)).to_contain_text(re.compile(f"net.py:3 {function}.*Freed by net.py:3 drop"))


def test_the_keyboard_chooses_tensors_and_ranges(open_report, tmp_path):
    page = open_report(snapshot(tmp_path / "run.pickle", [(4096 * i, 512 * i, f"f{i}") for i in range(1, 6)]))
    chart = canvas_of(page, "Memory over time")
    for key in ("ArrowUp", "ArrowUp"):
        chart.press(key)
    expect(section(page, "Block")).to_contain_text("net.py:3 f2")
    for key in ("Escape", "Home", "ArrowRight", "Shift+ArrowRight", "Shift+ArrowRight"):
        chart.press(key)
    assert events_shown(page) == [1, 3]
    expect(page.get_by_role("table", name="Blocks").locator("td:last-child")).to_have_text([re.compile("f3"), re.compile("f2")])


def test_a_failure_has_its_request_and_the_step_that_it_ended(open_report, data):
    page = open_report(data / DIED)
    page.locator(".place summary").first.click()
    expect(page.locator(".place")).to_contain_text(re.compile(r"A request for .* failed at .*changes.py:56.*<module>"))
    page.mouse.move(*point_at(canvas_of(page, "Memory over time"), 0.97, 0.5))
    expect(tooltip(page)).to_contain_text("step 2")


def test_a_window_keeps_the_numbers_of_its_steps(open_report, data):
    page = open_report(data / "stand_in/dumps/rank0.pickle.gz", "--step", "5-6")
    page.mouse.move(*point_at(canvas_of(page, "Memory over time"), 0.9, 0.5))
    expect(tooltip(page)).to_contain_text("step 6")


def test_a_double_click_resets_the_zoom_and_nothing_else(open_report, data):
    page = open_report(data / DIED)
    go_to(page, "axis=events&at=700&zoom=500_900")
    page.mouse.dblclick(*point_at(canvas_of(page, "Memory over time"), 0.2, 0.5))
    expect(page.get_by_role("button", name="Reset").first).to_be_disabled()
    assert events_shown(page) == [700]


def test_the_search_finds_an_address(open_report, tmp_path):
    page = open_report(snapshot(tmp_path / "run.pickle", [(4096, 512, "first"), (8192, 512, "second")]))
    page.get_by_role("searchbox").fill("0x2000")
    page.get_by_role("button", name="at that address").click()
    expect(section(page, "Block")).to_contain_text("net.py:3 second")


def test_a_link_shows_the_same(open_report, data):
    page = open_report(data / DIED)
    for name in ("By category", "Event order", "By address", "Recompute the first"):
        page.get_by_role("button", name=name).click()
    page.get_by_label("Single tensors").check()
    page.get_by_label("Inverted").check()
    page.mouse.click(*point_at(canvas_of(page, "Memory over time"), 0.3, 0.8))
    page.get_by_role("button", name="Zoom to it").click()
    page.locator(".flame button").nth(1).click()
    page.get_by_role("searchbox").fill("forward")
    page.wait_for_url(re.compile("find=forward"))

    def everything():
        page.mouse.move(0, 0)
        pressed = page.locator("[aria-pressed=true]").all_inner_texts()
        pictures = page.locator("canvas:visible").evaluate_all("all => all.map(each => each.toDataURL())")
        return page.locator("main").inner_text(), pressed, pictures

    before = everything()
    page.reload()
    expect(page.locator("main canvas[style*=height]:not([hidden])")).to_have_count(4)
    assert everything() == before


@pytest.mark.parametrize("place", ["at=-1&since=x&block=1e9", "at=99999999&block=99999999&tensors=1&zoom=9_1", "by=__proto__&axis=1&part=x&since=0",
    "trace=length&pool=length&view=map", "tensors=1&zoom=-1e300_1e300&zoomBytes=-1e300_1e300&frame=%00&change=77"])
def test_an_address_that_was_edited_still_opens(open_report, data, place):
    page = open_report(data / DIED)
    go_to(page, place)
    expect(page.locator(".place")).to_contain_text("event")


def test_phases_and_annotations_stand_above_the_chart(open_report, data):
    page = open_report(data / DIED)
    go_to(page, "axis=events")
    page.mouse.move(*point_at(canvas_of(page, "Memory over time"), 0.67, 0.5))
    expect(tooltip(page)).to_contain_text("Optimizer.step#AdamW.step · optimizer")


def test_event_order_spreads_what_happens_at_once(open_report, data):
    page = open_report(data / DIED)
    chart, painted = canvas_of(page, "Memory over time"), []
    for axis in ("Time", "Event order"):
        page.get_by_role("button", name=axis, exact=True).click()
        painted.append(chart.evaluate(PAINTED_SHARE))
    assert painted[1] > 1.1 * painted[0]


def test_the_flame_graph_inverts(open_report, died_job):
    page = open_report(died_job / "rank0.pickle")
    page.get_by_label("Inverted").check()
    second_row = page.locator(".flame button[style*='top: 22px']")
    assert sorted(each.split()[0] for each in second_row.all_inner_texts()) == ["__init__", "attention", "step"]


def test_the_flame_graph_names_classes_and_folds_layers(open_report, tmp_path):
    events = []
    for i in range(3):
        for depth, name in enumerate([f"nn.Module: Block_{i}", "/project/net.py(7): forward"]):
            events.append({"ph": "X", "cat": "python_function", "name": name, "pid": 1, "tid": 1, "ts": 10 * i + depth, "dur": 8 - 2 * depth})
        memory = {"Addr": 512 * (i + 1), "Bytes": 512, "Total Allocated": 512 * (i + 1), "Device Type": 0, "Device Id": -1}
        events.append({"ph": "i", "cat": "cpu_instant_event", "name": "[memory]", "pid": 1, "tid": 1, "ts": 10 * i + 4, "args": memory})
    (tmp_path / "run.json").write_text(json.dumps({"schemaVersion": 1, "traceEvents": events}))
    expect(open_report(tmp_path / "run.json").locator(".flame button")).to_have_text(["all 1.50 KiB", re.compile(r"^Block\.forward")])
    events = [{"action": "alloc", "addr": 512 * i, "size": 512, "frames": [{"filename": "", "line": 0, "name": f"layer_{i}/dense"}]} for i in (1, 2, 3)]
    (tmp_path / "run.pickle").write_bytes(pickle.dumps({"device_traces": [events]}))
    page = open_report(tmp_path / "run.pickle")
    page.get_by_label("Show the framework's own frames").check()
    expect(page.locator(".flame button")).to_have_text(["all 1.50 KiB", "layer_*/dense ×3"])


def test_source_lines_are_there_only_when_asked_for(open_report, tmp_path):
    source = tmp_path / "code/net.py"
    source.parent.mkdir()
    source.write_text("class Net:\n    def forward(self):\n        return '<img src=x onerror=alert(1)>'\nNet().forward()\n")
    source.chmod(0o600)
    path = snapshot(tmp_path / "run.pickle", [(512, 512, "forward")])
    expect(open_report(path).locator(".flame button").last).to_have_text("net.py:3 forward")
    page = open_report(path, "--source", source.parent)
    assert (tmp_path / "report.html").stat().st_mode & 0o077 == 0
    page.locator(".flame button", has_text="Net.forward").hover()
    expect(tooltip(page)).to_contain_text("return '<img src=x onerror=alert(1)>'")
    sites(page).get_by_role("button").click()
    expect(page.locator(".source")).to_have_text(["return '<img src=x onerror=alert(1)>'", "Net().forward()"])
    assert page.locator("img").count() == 0


def test_what_to_change_has_the_rows_of_advise_and_their_curves(open_report, run, data):
    remedies = json.loads(run("memprof-gpu", "advise", data / DIED, "--format", "json").stdout)["advice"]
    page = open_report(data / DIED)
    buttons = page.get_by_role("table", name="Changes").get_by_role("button")
    expect(buttons).to_have_text([each["text"] for each in remedies])
    for button, remedy in zip(buttons.all(), remedies, strict=True):
        button.click()
        chart = canvas_of(page, "What to change")
        page.mouse.move(0, 0)
        chart.blur()
        chart.press("ArrowRight")
        expect(tooltip(page)).to_contain_text(in_words(remedy["peak_bytes"]) + "predicted")


def test_names_stay_text_in_every_view(open_report, data, tmp_path):
    markup = "<img src=x onerror=alert(1)>"
    dump = pickle.loads(gzip.decompress((data / DIED).read_bytes()))
    for event in dump["device_traces"][0]:
        event["frames"] = [{**each, "filename": each["filename"].replace("changes", markup)} for each in event.get("frames", [])]
    for each in dump["external_annotations"]:
        each["name"] += markup
    dump["allocator_settings"]["PYTORCH_CUDA_ALLOC_CONF"] = markup
    (tmp_path / "run.pickle").write_bytes(pickle.dumps(dump))
    page = open_report(tmp_path / "run.pickle")
    go_to(page, "axis=events&by=layer&tensors=1&inverted=1")
    chart = canvas_of(page, "Memory over time")
    page.mouse.move(*point_at(chart, 0.67, 0.02))
    expect(tooltip(page)).to_contain_text(f"AdamW.step{markup}")
    page.mouse.click(*point_at(chart, 0.15, 0.8))
    for shown in (tooltip(page), page.locator(".place"), section(page, "Block"), page.get_by_role("table", name="Blocks"), section(page, "Segments")):
        expect(shown).to_contain_text(markup)
    canvas_of(page, "Segments").press("ArrowRight")
    expect(tooltip(page)).to_contain_text(markup)
    assert page.locator("img").count() == 0


def test_it_works_in_the_frame_that_a_notebook_gives_it(run, open_file, data, tmp_path):
    report = run("memprof-gpu", "report", data / DIED).stdout.replace("<head>", '<head><base href="about:srcdoc">', 1)
    (tmp_path / "notebook.html").write_text(
        f'<main aria-busy="false"><iframe sandbox="allow-scripts" style="width:100%;height:48em" srcdoc="{html.escape(report)}"></iframe></main>')
    frame = open_file(tmp_path / "notebook.html").frame_locator("iframe")
    frame.get_by_role("button", name="By category").click()
    frame.get_by_role("button", name="Peak").click()
    frame.get_by_role("button", name="Step back").click()
    expect(frame.get_by_role("region", name="Live at event")).to_contain_text("activations")
