import { addressOf, currentPlace, goTo } from "./address.js";
import { loadIndex } from "./data.js";
import { DiffView } from "./diff.js";
import { choices, el, fill, note } from "./dom.js";
import { formatCount } from "./format.js";
import { RunView } from "./run.js";
import { themeButton } from "./theme.js";
import { hideTooltip, tooltip } from "./tooltip.js";

function nameOfRun({ traces, folder }) {
  if (traces.length === 1) return traces[0].file;
  return folder.split("/").findLast(Boolean) ?? formatCount(traces.length, "trace");
}

function describeRun({ traces, folder, selection }) {
  const ranks = new Set(traces.map((trace) => trace.rank).filter((rank) => rank !== null));
  const parts = [
    traces.length === 1 ? traces[0].path : formatCount(traces.length, "trace"),
    traces.length > 1 && ranks.size > 0 && ` of ${formatCount(ranks.size, "rank")}`,
    traces.length > 1 && folder && ` in ${folder}`,
    selection && `, with ${selection}`,
  ];
  return parts.filter(Boolean).join("");
}

/** Each makes a view when it is first opened. */
function viewMakers(index) {
  const makers = index.runs.map((run, side) => {
    const within = (place) => (index.diff ? { view: side + 1, ...place } : place);
    return () =>
      new RunView(
        run,
        (place) => addressOf(within(place)),
        (place) => goTo(within(place)),
      );
  });
  return index.diff ? [() => new DiffView(index, addressOf), ...makers] : makers;
}

async function start(theme) {
  const index = await loadIndex();
  const { runs, diff } = index;
  document.title = `Memory of ${runs.map(nameOfRun).join(" → ")}`;
  const sides = runs.map((run, side) => note(diff && ["Old: ", "New: "][side], describeRun(run)));
  const switcher = el("span");
  const main = el("main");
  document.body.prepend(
    el(
      "header",
      {},
      el("div", {}, el("h1", {}, document.title), sides),
      el("div.bar", {}, switcher, theme),
    ),
    main,
    el(
      "footer.note",
      {},
      "Made by memprof-gpu. This file holds all that it shows, and sends nothing.",
    ),
    tooltip,
  );

  const makers = viewMakers(index);
  const views = [];
  const route = async () => {
    const place = currentPlace();
    const chosen = makers[Number(place.view)] ? Number(place.view) : 0;
    const focused = document.activeElement.id;
    main.ariaBusy = "true";
    hideTooltip();
    fill(
      switcher,
      diff && choices("View", ["Change", "Old run", "New run"], chosen, (view) => goTo({ view })),
    );
    views[chosen] ??= makers[chosen]();
    if (main.firstChild !== views[chosen].element) fill(main, views[chosen].element);
    await views[chosen].show(place);
    document.getElementById(focused || "none")?.focus({ preventScroll: true });
    main.ariaBusy = "false";
  };
  addEventListener("hashchange", () => route().catch(giveUp));
  await route();
}

function giveUp(failure) {
  fill(
    document.body,
    el("p.card", { role: "alert" }, `This report cannot be shown: ${failure.message}`),
  );
  console.error(failure);
}

start(themeButton()).catch(giveUp);
