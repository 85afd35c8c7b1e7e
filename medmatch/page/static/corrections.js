// The tab that lists the corrections, removes them, and takes them out and in as a sheet.

import { download, upload } from "./api.js";
import { button, byId, chooseFile, counted, fill, h, isVisible } from "./dom.js";
import { inSentence } from "./preview.js";
import { ask, onChange, record, state, undo } from "./state.js";

const MOST_SHOWN = 200; // the search finds the others

let listed = { rows: [] };

export function setUpCorrections() {
  byId("download-corrections").onclick = () =>
    download("corrections/download", { terminology: state.terminology }, "corrections.xlsx");
  byId("upload-corrections").onclick = () =>
    chooseFile((file) => record(upload("corrections/upload", file, state)));
  byId("remove-all").onclick = confirmRemoval;
  byId("confirm-no").onclick = () => byId("confirm").close();
  byId("correction-filter").oninput = showRows;
  onChange(load);
  addEventListener("hashchange", load);
}

async function load() {
  if (!isVisible(byId("corrections-view")) || !state.terminology) return;
  const { terminology, revision } = state;
  const { rows, last } = await ask("corrections/list");
  if (revision !== state.revision) return;
  listed = { terminology, rows: rows.map((row, place) => ({ ...row, number: place + 1 })).reverse() };
  byId("kept-in").textContent = state.file;
  for (const id of ["download-corrections", "remove-all"]) byId(id).disabled = !rows.length;
  byId("correction-filter").hidden = !rows.length;
  fill(
    byId("last-change"),
    last && [`Last change: ${last.label}`, button("Undo that", () => undo(last), ".quiet")],
  );
  showRows();
}

function remove(rows, terminology) {
  return record(ask("corrections/remove", { terminology, keys: rows.map((row) => row.key) }));
}

function confirmRemoval() {
  const { rows, terminology } = listed;
  byId("confirm-title").textContent = `Remove ${counted(rows.length, "correction")}?`;
  byId("confirm-yes").onclick = () => (byId("confirm").close(), remove(rows, terminology));
  byId("confirm").showModal();
}

function showRows() {
  const query = byId("correction-filter").value.trim().toLowerCase();
  const fields = ["evidence", "sentence", "id", "term", "correct_id", "correct_term"];
  const rows = listed.rows.filter((row) => fields.some((name) => row[name].toLowerCase().includes(query)));
  const group = (title, some) =>
    some.length > 0 && [
      h("h3", {}, title(some.length)),
      h("ul.corrections", {}, some.slice(0, MOST_SHOWN).map(rowElement)),
      some.length > MOST_SHOWN &&
        h("p.hint", {}, `These are the newest ${MOST_SHOWN}. Search for the others.`),
    ];
  const none = listed.rows.length
    ? "No correction has those words."
    : "None yet. Mark a finding right or wrong, or upload a reviewed sheet.";
  fill(
    byId("corrections"),
    group(
      (count) => `${counted(count, "correction")} with no effect`,
      rows.filter((row) => row.ineffective),
    ),
    group(
      (count) => `${counted(count, "correction")} in force`,
      rows.filter((row) => !row.ineffective),
    ),
    !rows.length && h("p.summary.nothing", {}, none),
  );
}

function rowElement(row) {
  const { terminology } = listed;
  const term = (name, id) => [h("b", {}, name || id), name && name !== id && h("span.code", {}, id)];
  const isRejected = row.verdict === "wrong" && !row.correct_id && !row.correct_status;
  const deed = row.correct_id ? (row.id ? "changed" : "added") : isRejected ? "wrong" : "right";
  return h(
    "li",
    {},
    h(
      "p.answer",
      {},
      h("span.hint", {}, String(row.number)),
      h(`span.tag.${{ wrong: "absent", right: "present" }[deed] ?? "unusual"}`, {}, deed),
      row.id && term(row.term, row.id),
      row.correct_id && [row.id && h("span", {}, "→"), term(row.correct_term, row.correct_id)],
      row.correct_status && h(`span.tag.${row.correct_status}`, {}, row.correct_status),
      row.is_given && h("span.hint", {}, "from --corrections, for this run"),
    ),
    h("p.sentence", {}, inSentence(row.evidence, row.sentence)),
    row.ineffective && h("p.problem", {}, row.ineffective),
    button("Remove", () => remove([row], terminology), ".quiet.danger", {
      "aria-label": `Remove “${row.evidence}”`,
    }),
  );
}
