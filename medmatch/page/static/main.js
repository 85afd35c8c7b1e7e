// Starts the page: its tabs, its header, and the reporting of refusals.

import { Refusal } from "./api.js";
import { setUpCorrections } from "./corrections.js";
import { byId, counted, fill, h, onKeys } from "./dom.js";
import { notify } from "./notices.js";
import { setUpSpreadsheet } from "./spreadsheet.js";
import { keepRefreshing, onChange, refresh, state, undo } from "./state.js";
import { setUpTerms } from "./terms.js";
import { setUpDetect, setUpLink, setUpMatch } from "./typed.js";

function showTab() {
  const links = [...document.querySelectorAll("nav a")];
  const chosen = links.find((link) => link.hash === location.hash) ?? links[0];
  for (const link of links) {
    link.ariaCurrent = link === chosen ? "page" : null;
    byId(`${link.hash.slice(1)}-view`).hidden = link !== chosen;
  }
}

function showHeader() {
  fill(byId("in-use"), h("b", {}, state.name), h("span", {}, counted(state.terms, "term")));
  fill(byId("correction-count"), state.corrections > 0 && state.corrections.toLocaleString("en"));
}

addEventListener("unhandledrejection", (event) => {
  const isRefusal = event.reason instanceof Refusal;
  notify(
    isRefusal ? event.reason.message : "The page failed. Reload it: your corrections are saved.",
    "error",
  );
  if (isRefusal) event.preventDefault(); // it may quote a text, and the console is a log too
});
addEventListener("hashchange", showTab);
byId("undo").onclick = () => undo();
onKeys(document.body, { u: () => undo() });
onChange(showHeader);
for (const setUp of [setUpDetect, setUpLink, setUpMatch, setUpSpreadsheet, setUpCorrections, setUpTerms])
  setUp();
showTab();
keepRefreshing();
refresh();
