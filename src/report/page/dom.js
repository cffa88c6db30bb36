// Elements are only ever built here, from text nodes, so no name from a trace can become markup.

import { splitSite } from "./format.js";

/** `tag` may end in classes, like `p.note`. Children that are null or false are left out. */
export function el(tag, attributes = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const node = document.createElement(name);
  node.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) node.addEventListener(key.slice(2), value);
    else if (key.startsWith("--")) node.style.setProperty(key, value);
    else if (value !== undefined) node.setAttribute(key, value);
  }
  return fill(node, ...children);
}

export function fill(node, ...children) {
  node.replaceChildren();
  for (const child of children.flat(Infinity)) {
    if (child) node.append(child);
  }
  return node;
}

export const note = (...children) => el("p.note", {}, ...children);

/** Of each path, only the last folder shows. The whole is under the pointer. */
export const siteName = (site) =>
  el(
    "span",
    { title: site },
    splitSite(site).map(({ separator, folder, rest }) => [
      separator,
      folder && el("span.muted", {}, folder.replace(/^.+([/\\][^/\\]+[/\\])$/, "…$1")),
      rest,
    ]),
  );

export const card = (title, controls, ...body) =>
  el(
    "section.card",
    { "aria-label": title },
    el("div.bar", {}, el("h3", {}, title), controls),
    ...body,
  );

/** `colour` names a variable of page.css; `shape` is one of its kinds of swatch. */
export const swatch = (colour, shape) =>
  el(shape ? `span.swatch.${shape}` : "span.swatch", { "--colour": `var(--${colour})` });

export const legend = (entries) =>
  el(
    "ul.legend",
    {},
    entries.map(({ name, colour, shape }) => el("li", {}, swatch(colour, shape), name)),
  );

/** Entries are `[name, value, remark]`, or false. */
export const figures = (entries) =>
  el(
    "dl.figures",
    {},
    entries
      .filter(Boolean)
      .map(([name, value, remark]) =>
        el(
          "div",
          {},
          el("dt", {}, name),
          el("dd", {}, value, remark && el("small", {}, ` ${remark}`)),
        ),
      ),
  );

/** Buttons of which one is pressed. */
export function choices(label, names, chosen, onChoose) {
  const press = (index) => {
    for (const [i, button] of buttons.entries()) button.ariaPressed = String(i === index);
  };
  const buttons = names.map((name, index) => {
    const onclick = () => {
      press(index);
      onChoose(index);
    };
    return el("button", { id: `${label}-${index}`, onclick }, name);
  });
  press(chosen);
  return el("div.choices", { role: "group", "aria-label": label }, buttons);
}

export function picker(label, names, chosen, onChoose) {
  const onchange = () => onChoose(select.selectedIndex);
  const options = names.map((name) => el("option", {}, name));
  const select = el("select", { id: label, "aria-label": label, onchange }, options);
  select.selectedIndex = chosen;
  return select;
}

/** Buttons that set `key` of a `ViewState` to one of `values`. The first is the usual one. */
export const settingChoices = (label, state, key, values, titleOf) =>
  choices(label, values.map(titleOf), values.indexOf(state.choice(key, values)), (index) =>
    state.set({ [key]: index > 0 && values[index] }),
  );

export function settingBox(label, state, key) {
  const box = el("input", { type: "checkbox", onchange: () => state.set({ [key]: box.checked }) });
  state.watch([key], () => {
    box.checked = state.isOn(key);
  });
  return el("label.setting", {}, box, ` ${label}`);
}

export const searchBox = (label, state, key) =>
  el("input.end", {
    type: "search",
    value: state.text(key),
    placeholder: label,
    "aria-label": label,
    oninput: (event) => state.set({ [key]: event.target.value }),
  });

/** A listener that runs the action named like the key, if there is one. */
export const onKeys = (actions) => (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(actions, event.key)) return;
  event.preventDefault();
  actions[event.key](event);
};
