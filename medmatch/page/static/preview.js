// A coded file at a glance: its commonest findings, and its first rows.

import { h } from "./dom.js";
import { remarksOf } from "./wording.js";

export function countsChart(counts) {
  const most = Math.max(...counts.map((count) => count.texts));
  const line = (count) => {
    const bar = h(`span.bar.${count.id ? count.status : "uncoded"}`);
    bar.style.width = `${(85 * count.texts) / most}%`;
    const notes = [count.status !== "present" && count.status, ...remarksOf({ ...count, time: "current" })];
    const label = [count.term ?? "no code", ...notes.filter(Boolean)].join(", ");
    return h("tr", {}, h("th", { scope: "row" }, label), h("td", {}, bar, count.texts.toLocaleString("en")));
  };
  return h(
    "table.bars",
    {},
    h("caption", {}, "The commonest, by their rows"),
    h("tbody", {}, counts.map(line)),
  );
}

export function firstRows(records) {
  const answer = (record) => [
    record.term,
    " ",
    h(`span.tag.${record.status}`, {}, [record.status, ...remarksOf(record)].join(", ")),
  ];
  const line = (record) =>
    h(
      "tr",
      {},
      h("td.hint", {}, String(record.row)),
      h("td", {}, record.evidence ? inSentence(record.evidence, record.sentence) : record.sentence),
      h(
        "td",
        {},
        record.id ? answer(record) : h("span.hint", {}, record.evidence ? "no code" : "nothing found"),
      ),
    );
  const head = h(
    "tr",
    {},
    ["Row", "Sentence", "Finding"].map((name) => h("th", { scope: "col" }, name)),
  );
  return h(
    "table.rows",
    {},
    h("caption", {}, "The first rows"),
    h("thead", {}, head),
    h("tbody", {}, records.map(line)),
  );
}

/** A sentence with its evidence in bold. */
export function inSentence(evidence, sentence) {
  const start = sentence?.toLowerCase().indexOf(evidence.toLowerCase()) ?? -1;
  if (start < 0) return [h("b", {}, evidence), sentence && ` in: ${sentence}`];
  const end = start + evidence.length;
  return [sentence.slice(0, start), h("b", {}, sentence.slice(start, end)), sentence.slice(end)];
}
