// The panel around a marked text: its legend, its keys, and the button that follows a selection.

import { button, h, isVisible } from "./dom.js";
import { selectedWords } from "./marks.js";

const LEGEND = ["present", "absent", "uncertain"];
const KEYS = { R: "right", W: "wrong", C: "change", A: "add", J: "next", K: "back", U: "undo" };
const MARGIN = 8; // pixels between the button and the panel's edge

export function passagePanel(text, tools, onAdd) {
  const adder = button("Add as a finding", onAdd, ".primary.adder", { hidden: "" });
  const legend = h(
    "p.legend",
    {},
    LEGEND.map((name) => h(`mark.${name}`, {}, name)),
    h("u.cue", {}, "words that decided"),
  );
  const add = button("Add a missed one", onAdd, "", { "aria-keyshortcuts": "A" });
  const keys = Object.entries(KEYS).map(([key, use]) => h("span", {}, h("kbd", {}, key), ` ${use}`));
  const foot = [h("div.row", {}, add, h("span.hint", {}, "or select its words")), h("p.keys", {}, keys)];
  const panel = h("div.panel.passage", {}, h("div.row", {}, legend, tools), text, foot, adder);
  adder.onpointerdown = (event) => event.preventDefault(); // which would drop the selection
  document.addEventListener("selectionchange", () => follow(adder, text, panel, isVisible(add)));
  return panel;
}

function follow(adder, text, panel, mayAdd) {
  const selected = mayAdd && selectedWords(text);
  adder.hidden = !selected;
  if (!selected) return;
  const { left, top, width } = panel.getBoundingClientRect();
  adder.style.left = `${Math.min(selected.box.left - left, width - adder.offsetWidth - MARGIN)}px`;
  adder.style.top = `${Math.min(selected.box.bottom, text.getBoundingClientRect().bottom) - top}px`;
}
