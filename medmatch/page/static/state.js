// What all tabs share: the terminology in use and the revision of its corrections. And this tab's undo.

import { call } from "./api.js";
import { byId, counted } from "./dom.js";
import { notify } from "./notices.js";

const POLL = 2000; // milliseconds, within which another tab's change shows here

export const state = {};
const listeners = [];
let undoable = [];
let asked = 0;
let taken = 0;
let following = null;
let saving = Promise.resolve();

/** `listener` is called when the terminology or its corrections have changed, in any tab. */
export function onChange(listener) {
  listeners.push(listener);
}

/** Resolves once everything that shows the state has been drawn again. */
export async function refresh() {
  const number = ++asked;
  const latest = await call("state").catch((error) => {
    byId("offline").textContent = error.message;
  });
  byId("offline").hidden = Boolean(latest);
  if (latest && number > taken) {
    const before = { ...state };
    taken = number;
    Object.assign(state, latest);
    if (before.revision !== state.revision) {
      showUndo();
      const drawn = Promise.all(listeners.map((listener) => listener(before)));
      following = drawn.catch((error) => void Promise.reject(error)); // reported once, not at each poll
    }
  }
  await following;
}

export function keepRefreshing() {
  const unlessHidden = () => document.hidden || refresh();
  setInterval(unlessHidden, POLL);
  document.addEventListener("visibilitychange", unlessHidden);
}

/** Calls medmatch about the terminology that this tab shows. If another is in use by now, it refuses. */
export function ask(path, body = {}, label = null) {
  return call(path, { terminology: state.terminology, ...body }, label);
}

/** Waits for a change of the corrections, says what was saved, and remembers it for undo. */
export async function record(request, onUndo = null) {
  const { terminology } = state;
  saving = request.catch(() => {});
  try {
    const made = await request;
    const entry = { ...made, terminology, onUndo };
    if (made.change) undoable.push(entry);
    if (made.ineffective)
      notify(`${counted(made.ineffective, "row")} can have no effect. The list says why.`, "warning");
    notify(`Saved: ${made.label}`, "done", made.change && { label: "Undo", run: () => undo(entry) });
  } finally {
    showUndo();
    await refresh();
  }
}

const lastOwn = () => undoable.findLast((one) => one.terminology === state.terminology);

/** By default, this tab's last change: never another tab's. */
export async function undo(given = null) {
  await saving; // a key that comes right after a verdict means that verdict
  const entry = given ?? lastOwn();
  if (!entry) return;
  undoable = undoable.filter((one) => one.change !== entry.change);
  showUndo();
  const { label } = await ask("corrections/undo", { change: entry.change });
  notify(`Undone: ${label}`);
  await refresh();
  entry.onUndo?.();
}

function showUndo() {
  byId("undo").disabled = !lastOwn();
  byId("undo").title = lastOwn()?.label ?? "";
}
