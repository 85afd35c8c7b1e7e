// Goes through a file's most doubtful findings, one at a time. A verdict moves on, and undo comes back.

import { byId, onKeys } from "./dom.js";
import { notify } from "./notices.js";
import { Review } from "./review.js";
import { onChange, state } from "./state.js";

let queue = null;

const review = new Review(byId("queued"), [], {
  onVerdict: () => go(queue.place + 1),
  undoer: () => {
    const [own, { place }] = [queue, queue];
    return () => own === queue && go(place);
  },
});

export async function startQueue(items, task, onFinish) {
  if (!items.length) return notify("Nothing in this file is in doubt.");
  queue = { items, task, onFinish, place: 0 };
  byId("coding").hidden = true;
  byId("queue").hidden = false;
  await go(0);
}

async function go(place) {
  if (!queue || place < 0) return;
  const { items, task } = queue;
  if (place >= items.length) return finish();
  const { text, context, row, ...wanted } = items[place];
  queue.place = place;
  byId("queue-place").textContent =
    `${place + 1} of ${items.length} · row ${row.toLocaleString("en")} of the file`;
  byId("queue-progress").value = place / items.length;
  byId("queue-back").disabled = place === 0;
  await review.show({ task, text, context }, wanted);
  review.focus(review.current, false);
}

function finish() {
  if (!queue) return;
  const { onFinish } = queue;
  queue = null;
  review.clear();
  byId("coding").hidden = false;
  byId("queue").hidden = true;
  onFinish();
}

const [skip, back] = [() => go(queue.place + 1), () => go(queue.place - 1)];
byId("queue-skip").onclick = skip;
byId("queue-back").onclick = back;
byId("queue-finish").onclick = finish;
onKeys(byId("queue"), { j: skip, arrowright: skip, k: back, arrowleft: back });
onChange((before) => before.terminology === state.terminology || finish());
