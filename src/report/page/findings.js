import { el } from "./dom.js";

/** `linkTo([trace, pool])` gives a link, or nothing. */
export function findingsCard(findings, linkTo) {
  const entry = ({ tone, title, text, details, links }) => {
    const distinct = [...new Map(links.map((link) => [String(link), link])).values()];
    const list =
      details.length > 0 &&
      el(
        "ul",
        {},
        details.map((line) => el("li", {}, line)),
      );
    const sentence = el(
      "p",
      {},
      text,
      distinct.map((link) => [" ", linkTo(link)]),
    );
    return el(`div.finding.${tone}`, {}, el("h3", {}, title), el("div", {}, sentence, list));
  };
  return (
    findings.length > 0 &&
    el("section.card.findings", { "aria-label": "Findings" }, findings.map(entry))
  );
}
