// A text's cards in their order: a heading, what was found, and what is too weak to report.

import { cardElement } from "./cards.js";
import { counted, h } from "./dom.js";
import { tally, whyNothing } from "./wording.js";

/** In the queue, the `wanted` card comes first, however weak it is. */
export function cardList(cards, { task, threshold, wanted, showsWeak }, actions) {
  const elements = (some) => some.map((card) => cardElement(card, threshold, actions));
  const weak = cards.filter((card) => card.kind === "weak" && !isWanted(card, wanted));
  const main = cards.filter((card) => !weak.includes(card));
  if (wanted) main.sort((a, b) => isWanted(b, wanted) - isWanted(a, wanted));
  const title = h("summary", {}, `${counted(weak.length, "term")} too weak to report`);
  return [
    wanted ? question(cards, wanted) : task === "detect" && summary(cards, threshold),
    elements(main),
    weak.length > 0 &&
      h("details.weak-ones", { open: showsWeak || !main.length ? "" : null }, title, elements(weak)),
  ];
}

export const isAt = (card, place) =>
  card.mentions.some((one) => (one.turn ?? 0) === (place.turn ?? 0) && one.start === place.start);

export const isWanted = (card, wanted) => Boolean(wanted) && card.id === wanted.id && isAt(card, wanted);

function question(cards, wanted) {
  const card = cards.find((one) => isWanted(one, wanted));
  const words = card?.mentions.find((one) => isAt({ mentions: [one] }, wanted)).text;
  const asked = card && (card.id ? `Does “${words}” mean ${card.term}?` : `Which term is “${words}”?`);
  return h(
    "p.summary",
    { role: "status" },
    h("b", {}, asked ?? "Your corrections have settled this one. Skip it."),
  );
}

function summary(cards, threshold) {
  const found = cards.filter((card) => card.kind === "found");
  if (found.length)
    return h("p.summary", { role: "status" }, h("b", {}, counted(found.length, "term")), ` ${tally(found)}`);
  return h(
    "p.summary.nothing",
    { role: "status" },
    h("b", {}, "Nothing found"),
    ` ${whyNothing(cards, threshold)}`,
  );
}
