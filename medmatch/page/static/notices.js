// The messages at the edge of the window: what was saved, warnings, refusals, and work under way.

import { button, byId, h } from "./dom.js";

const SECONDS_SHOWN = { done: 6, warning: 20, error: 20 };
const PATIENCE = 400; // milliseconds, before work is worth mentioning
const LONG = 5; // seconds, from which work shows how long it has taken

const working = new Set();

/** A message replaces an equal one, and a confirmation replaces the last. */
export function notify(message, kind = "done", action = null) {
  for (const other of byId("notices").querySelectorAll("div")) {
    if (other.firstChild.textContent === message || other.classList.contains("done")) {
      if (other.classList.contains(kind)) other.remove();
    }
  }
  const notice = h(
    `div.notice.${kind}`,
    { role: kind === "error" && "alert" },
    h("span", {}, message),
    action && button(action.label, () => (notice.remove(), action.run())),
    kind !== "done" && button("×", () => notice.remove(), "", { "aria-label": "Close" }),
  );
  byId("notices").append(notice);
  setTimeout(() => notice.remove(), 1000 * SECONDS_SHOWN[kind]);
}

export async function whileBusy(label, promise) {
  const work = { label, since: Date.now() };
  const timer = setInterval(showWork, PATIENCE + 10);
  working.add(work);
  try {
    return await promise;
  } finally {
    clearInterval(timer);
    working.delete(work);
    showWork();
  }
}

function showWork() {
  const [oldest] = working;
  const waited = oldest ? Date.now() - oldest.since : 0;
  const seconds = Math.floor(waited / 1000);
  byId("busy").hidden = waited < PATIENCE;
  byId("busy").ariaLive = seconds >= LONG ? "off" : "polite";
  byId("busy").textContent = oldest ? `${oldest.label}…${seconds >= LONG ? ` ${seconds} s` : ""}` : "";
}
