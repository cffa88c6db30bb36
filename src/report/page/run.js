// One run: the job first, and then the trace that is open.

import { ViewState } from "./address.js";
import { card, choices, el, fill, note, picker } from "./dom.js";
import { findingsCard } from "./findings.js";
import { formatBytes, formatCount } from "./format.js";
import { heatMap, remarksOn } from "./heat_map.js";
import { poolCards } from "./pool.js";
import { lastingSettings } from "./selection.js";

function problemsCard({ problems }) {
  const row = ([name, count, meaning]) =>
    el(
      "tr",
      {},
      el("td.number", {}, formatCount(count)),
      el("td.code.narrow", {}, name),
      el("td", {}, meaning),
    );
  return (
    problems.length > 0 &&
    card("Skipped, repaired or assumed", null, el("table", {}, problems.map(row)))
  );
}

function traceOption(trace, hasSeries) {
  const peak = trace.pools[trace.mainPool]?.peak;
  const name =
    hasSeries && trace.rank !== null ? `${trace.name}, dump ${trace.dump + 1}` : trace.name;
  return [name, peak !== undefined && formatBytes(peak), remarksOn(trace)]
    .filter(Boolean)
    .join(" · ");
}

export class RunView {
  #run;
  #go;
  #heat;
  #opened = el("div.stack");
  #turn = 0;
  #state;

  /** `link(place)` gives the address of `{trace, pool}`, and `go(place)` opens it. */
  constructor(run, link, go) {
    this.#run = run;
    this.#go = (place) => go({ ...place, ...this.#state?.some(lastingSettings) });
    const isSingle = run.traces.length === 1 && run.traces[0].pools.length <= 1;
    const linkTo = ([trace, pool]) => {
      const name =
        run.traces.length > 1 ? run.traces[trace].name : run.traces[trace].pools[pool].name;
      const onclick = (event) => {
        event.currentTarget.href = link({ trace, pool, ...this.#state?.some(lastingSettings) });
        this.#reveal();
      };
      return !isSingle && el("a", { href: link({ trace, pool }), onclick }, `Open ${name}`);
    };
    this.#heat = heatMap(run, (trace) => {
      this.#go({ trace: trace.index });
      this.#reveal();
    });
    this.element = el(
      "div.stack",
      {},
      findingsCard(run.findings, linkTo),
      this.#heat?.card,
      this.#opened,
    );
  }

  /** Without a trace, opens the one that the first finding is about. */
  async show(place) {
    const { traces, findings } = this.#run;
    const [firstTrace, firstPool] = findings.flatMap((finding) => finding.links)[0] ?? [0];
    const named = traces[Number(place.trace)];
    const trace = named ?? traces[firstTrace];
    if (!trace) return;
    const wanted = named ? Number(place.pool) : firstPool;
    const poolIndex = trace.pools[wanted] ? wanted : trace.mainPool;
    const turn = ++this.#turn;
    const pool = trace.pools[poolIndex] && (await trace.loadPool(poolIndex));
    if (turn !== this.#turn) return;
    this.#state = new ViewState(place);
    // The page must not jump while the new canvases still lack their height.
    this.#opened.style.minHeight = `${Math.min(this.#opened.offsetHeight, innerHeight)}px`;
    fill(
      this.#opened,
      this.#heading(trace, poolIndex),
      pool && poolCards(pool, this.#state),
      problemsCard(trace),
    );
    this.#heat?.mark(trace.index);
  }

  #reveal() {
    this.#opened.scrollIntoView();
  }

  #heading(trace, poolIndex) {
    const { traces } = this.#run;
    const ordered = [...traces].sort(
      (a, b) => (a.rank ?? Infinity) - (b.rank ?? Infinity) || a.dump - b.dump || 0,
    );
    const hasSeries = traces.some((each) => !each.isLatest);
    const openTrace = (index) => this.#go({ trace: ordered[index].index });
    const openPool = (pool) => this.#go({ trace: trace.index, pool });
    const poolNames = trace.pools.map((pool) => `${pool.name} · ${formatBytes(pool.peak)}`);
    const poolName = trace.pools[poolIndex]?.name;
    const title = traces.length > 1 ? [trace.name, poolName].filter(Boolean).join(", ") : poolName;
    const facts = [
      traces.length > 1 && trace.path,
      trace.format,
      trace.host && `from ${trace.host}`,
    ];
    return el(
      "div.heading",
      {},
      el(
        "div.bar",
        {},
        el("h2", {}, title),
        el(
          "span.bar.end",
          {},
          poolNames.length > 1 &&
            (poolNames.length > 4 ? picker : choices)("Pool", poolNames, poolIndex, openPool),
          traces.length > 1 &&
            picker(
              "Trace",
              ordered.map((each) => traceOption(each, hasSeries)),
              ordered.indexOf(trace),
              openTrace,
            ),
        ),
      ),
      note(facts.filter(Boolean).join(" · ")),
      [
        trace.error,
        trace.remark,
        trace.status === "partial" && "Memory events were lost.",
        trace.doubt,
        trace.isLeftOut &&
          "The page has no room for this trace's charts. Make a report of it alone, with --rank.",
      ].map((text) => text && el("p.caution", {}, text)),
    );
  }
}
