// The dialog that changes a finding's term or status, or adds a missed finding.

import { Refusal } from "./api.js";
import { byId, fill, h, onSubmit } from "./dom.js";
import { Search, isSameTerm, termContent } from "./search.js";
import { onChange, state } from "./state.js";

const MOST_BY_NAME = 30;
const AS_WRITTEN = "as-written"; // Chromium cannot check a radio button by an empty value

const [dialog, form, query, typed] = ["picker", "picker-form", "picker-query", "picker-words"].map(byId);
const search = new Search(showTerms, MOST_BY_NAME);
let request = null;
let terms = [];
let chosen = null;

/**
 * `request` has the `task`, and `save(term, status, typedWords)`. The status is empty if the text is to say it.
 * It may have the `words`, their `term` and `status` so far, and a `query` to begin with.
 */
export function pickTerm(given) {
  request = given;
  const { words, term, status } = request;
  byId("picker-title").textContent = words ? `What does “${words}” mean here?` : "Add a missed finding";
  byId("picker-words-field").hidden = Boolean(words);
  byId("picker-as-written").hidden = Boolean(status);
  byId("picker-error").textContent = "";
  form.elements.status.value = status || AS_WRITTEN;
  typed.value = "";
  query.value = request.query ?? "";
  chosen = query.value ? null : term;
  showTerms([], false);
  find();
  dialog.showModal();
  (words ? query : typed).focus();
}

/** With nothing typed, the words themselves are looked up. */
function find() {
  search.run(query.value.trim() || request.words || typed.value, request.task);
}

/**
 * A typed query chooses its best term. For a heading, that is only a code with the same name: any other claims more.
 * A mere suggestion is never saved unless the reviewer picks it.
 */
function showTerms(found, isComplete) {
  const present = request.term && !query.value.trim() ? [{ ...request.term, note: "as now" }] : [];
  terms = [...present, ...found.filter((term) => !isSameTerm(term, present[0]))];
  if (!chosen && query.value.trim())
    chosen = terms.find((term) => !term.is_heading && term.term === terms[0].term);
  const nothing = terms.length ? "" : "No term fits. Try other words, or a code.";
  byId("picker-note").textContent = isComplete ? nothing : "Searching by meaning…";
  fill(byId("picker-terms"), terms.map(option));
  choose(chosen);
}

function option(term, number) {
  const onclick = () => (term.is_heading ? look(term.id) : choose(term), query.focus());
  return h("li", { id: `option-${number}`, role: "option", onclick }, termContent(term));
}

function choose(term) {
  chosen = term;
  const place = terms.findIndex((one) => isSameTerm(one, term));
  const options = [...byId("picker-terms").children];
  options.forEach((one, number) => one.setAttribute("aria-selected", number === place));
  query.setAttribute("aria-activedescendant", options[place]?.id ?? "");
  options[place]?.scrollIntoView({ block: "nearest" });
}

function look(text) {
  query.value = text;
  chosen = text.trim() ? null : request.term;
  find();
}

async function save() {
  if (!chosen) await search.named;
  if (!chosen && query.value.trim()) {
    await search.done; // a term that only its meaning found is shown, and needs Enter once more
    if (chosen) return;
  }
  try {
    if (!chosen && terms[0]?.is_heading) throw new Refusal("That is a heading. Choose one of its codes.");
    if (!chosen) throw new Refusal("Choose a term from the list.");
    const status = form.elements.status.value;
    const isAsItWas =
      status === AS_WRITTEN || (status === request.status && isSameTerm(chosen, request.term));
    await request.save(chosen, isAsItWas ? "" : status, typed.value);
    dialog.close();
    request.onClose?.();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    byId("picker-error").textContent = error.message;
  }
}

onSubmit(form, save);
onChange((before) => before.terminology === state.terminology || dialog.close());
byId("picker-cancel").onclick = () => dialog.close();
query.oninput = () => look(query.value);
typed.oninput = () => query.value.trim() || look("");
query.onkeydown = (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step || event.isComposing) return;
  event.preventDefault();
  choose(terms[terms.findIndex((term) => isSameTerm(term, chosen)) + step] ?? chosen);
};
