// The tab that codes a whole file. medmatch works in the background, and this asks how far it is.

import { Refusal, call, download, upload } from "./api.js";
import { button, byId, chooseFile, counted, fill, h, onSubmit } from "./dom.js";
import { countsChart, firstRows } from "./preview.js";
import { startQueue } from "./queue.js";
import { ask, onChange, state } from "./state.js";

const POLL = 300; // milliseconds
const LABELS = { findings: "Coding", queue: "Looking for the most doubtful findings" };

const form = byId("spreadsheet-form");
let file = null; // its key, name, sheets and columns
let coded = null; // the last run that coded it
let asked = 0;

export function setUpSpreadsheet() {
  byId("choose-file").onclick = () =>
    chooseFile(async (chosen) => {
      showFile(await upload("spreadsheet/upload", chosen, state));
      byId("code-file").focus();
    });
  byId("sheet").onchange = async ({ target }) =>
    showFile(await call("spreadsheet/layout", { key: file.key, sheet: target.value }, "Reading the sheet"));
  byId("column").onchange = showExamples;
  byId("stop").onclick = stop;
  form.onchange = forget;
  onSubmit(form, code);
  onChange((before) => (before.revision ? showResult() : resume()));
}

/** After a reload, or in a new tab, the last file is still there. */
async function resume() {
  if (!state.spreadsheet) return;
  const runs = await call("spreadsheet/progress", { key: state.spreadsheet });
  const run = runs.findings?.error ? null : runs.findings;
  showFile(await call("spreadsheet/layout", { key: state.spreadsheet, sheet: run?.sheet }));
  if (!run) return;
  byId("column").value = run.column;
  form.elements.task.value = run.task;
  showExamples();
  follow(run).then(keep);
}

function showFile(layout) {
  forget();
  file = layout;
  const options = (names, chosen) => names.map((name) => new Option(name, name, false, name === chosen));
  fill(byId("file-name"), h("b", {}, file.name));
  fill(byId("sheet"), options(file.sheets, file.sheet));
  fill(
    byId("column"),
    options(
      file.columns.map((one) => one.name),
      file.column,
    ),
  );
  byId("sheet-field").hidden = file.sheets.length < 2;
  byId("layout").hidden = false;
  showExamples();
}

function showExamples() {
  const examples = file.columns.find((one) => one.name === byId("column").value)?.examples ?? [];
  fill(
    byId("examples"),
    (examples.length ? examples : ["Its first cells are empty."]).map((cell) => h("li", {}, cell)),
  );
}

function stop() {
  asked++;
  if (!byId("working").hidden) call("spreadsheet/stop", { key: file.key });
  byId("working").hidden = true;
  showResult();
}

function forget() {
  coded = null;
  stop();
}

async function start(goal) {
  const layout = { key: file.key, sheet: file.sheet, column: byId("column").value || null };
  const runs = await ask("spreadsheet/start", { ...layout, task: form.elements.task.value, goal });
  return follow(runs[goal]);
}

/** Resolves to the finished run, or to nothing if it was stopped. */
async function follow(run) {
  const number = ++asked;
  while (run && !run.result && !run.error) {
    showProgress(run);
    await new Promise((resolve) => setTimeout(resolve, POLL));
    const runs = await call("spreadsheet/progress", { key: run.key });
    if (number !== asked) return null;
    const isSame = runs[run.goal]?.output === run.output;
    run = isSame ? runs[run.goal] : { error: "Another tab has taken this file over. Code it again." };
  }
  byId("working").hidden = true;
  showResult();
  if (run.error) throw new Refusal(run.error);
  return run;
}

function showProgress({ goal, share }) {
  const isWriting = share === 1 && goal === "findings";
  byId("work-label").textContent = isWriting
    ? "Writing the sheet…"
    : `${LABELS[goal]}…${share ? ` ${Math.floor(100 * share)}%` : ""}`;
  if (share) byId("work").value = share;
  else byId("work").removeAttribute("value");
  byId("working").hidden = false;
  byId("coded").hidden = true;
}

function keep(run) {
  coded = run ?? coded;
  showResult();
  return run;
}

async function code() {
  const run = keep(await start("findings"));
  if (run) byId("coded").querySelector("button").focus();
  return run;
}

/** An outdated result is never handed out: the file is coded again first. */
async function save() {
  if (coded.revision !== state.revision && !(await code())) return;
  await download("spreadsheet/download", { key: file.key, output: coded.output }, coded.result.name);
}

async function review() {
  const run = await start("queue");
  if (run) await startQueue(run.result.items, run.task, () => byId("coded").querySelector("button")?.focus());
}

function showResult() {
  byId("coded").hidden = !coded || !byId("working").hidden;
  if (!coded) return;
  const { rows, with_findings: found, counts, first } = coded.result;
  const isOutdated = coded.revision !== state.revision;
  const what = coded.terminology === state.terminology ? "corrections have" : "terminology has";
  const actions = h(
    "div.row",
    {},
    button("Review the most doubtful", review, isOutdated ? "" : ".primary"),
    button(
      isOutdated ? "Code again and download" : "Download the findings",
      save,
      isOutdated ? ".primary" : "",
    ),
  );
  const title = found
    ? `Findings in ${found.toLocaleString("en")} of ${counted(rows, "row")}`
    : `Nothing found in ${counted(rows, "row")}`;
  fill(
    byId("coded"),
    h("h2", {}, isOutdated ? "This result is outdated" : title),
    isOutdated && h("p.hint", {}, `The ${what} changed since the file was coded.`),
    !isOutdated && !found && h("p.hint", {}, "Are the column and the terminology the right ones?"),
    coded.warnings.map((warning) => h("p.problem", {}, warning)),
    actions,
    !isOutdated && found > 0 && [countsChart(counts), firstRows(first)],
  );
}
