// The tab that shows the terms that were read, and changes the terminology.

import { call, upload } from "./api.js";
import { button, byId, chooseFile, counted, fill, h, isVisible, onSubmit } from "./dom.js";
import { Search, termContent } from "./search.js";
import { onChange, refresh, state } from "./state.js";

const MOST_SHOWN = 200;

const search = new Search(showTerms, MOST_SHOWN);

export function setUpTerms() {
  byId("upload-terms").onclick = () => chooseFile((file) => change(upload("terms/upload", file, state)));
  onSubmit(byId("paste-form"), () =>
    change(call("terms/paste", { text: byId("pasted").value }, "Reading the list")),
  );
  byId("term-query").oninput = find;
  addEventListener("hashchange", find);
  onChange((before) => before.terminology === state.terminology || showTerminology());
}

async function change(request) {
  await request;
  await refresh();
  byId("terms-title").scrollIntoView({ block: "nearest" });
}

function showTerminology() {
  const choice = ({ key, name }) =>
    button(name, () => change(call("terms/choose", { key }, `Opening ${name}`)), "", {
      "aria-pressed": String(key === state.terminology),
    });
  const models = state.models.length ? `Model: ${state.models.join(", ")}` : "No trained model is in use";
  fill(byId("choices"), state.choices.map(choice));
  fill(byId("terms-title"), `${counted(state.terms, "term")} in ${state.name}`);
  fill(byId("models"), state.version && `Version ${state.version}. `, `${models}.`);
  fill(byId("terms"));
  byId("term-query").value = "";
  find();
}

function find() {
  if (isVisible(byId("terms-view")) && state.terminology) search.run(byId("term-query").value);
}

function showTerms(terms, isComplete) {
  const isCut = terms.length >= MOST_SHOWN && terms.length < state.terms;
  const note = terms.length ? (isCut ? "These are the first. Search for the others." : "") : "No term fits.";
  fill(
    byId("terms"),
    terms.map((term) => h("li", {}, termContent(term))),
  );
  byId("terms-note").textContent = isComplete ? note : "Searching by meaning…";
}
