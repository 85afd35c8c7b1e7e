// A card for one term: its answer, its mentions with their details, and right, wrong and change.

import { button, h } from "./dom.js";
import { deedOf, remarksOf, score, statusOf, subjectOf, timeOf, whyUncoded } from "./wording.js";

const FIRST_MENTIONS = 4;

/** `actions` has right, wrong and change, which take a card and some of its mentions; and choose and takeBack. */
export function cardElement(card, threshold, actions) {
  const look = card.kind === "found" ? statusOf(card) : card.kind;
  const element = h(
    `article.card.${look}`,
    { tabindex: 0, "aria-label": card.term ?? "No code" },
    heading(card),
    card.kind === "removed" ? h("p.answer", {}, h("span.tag", {}, "not reported")) : answer(card),
    card.kind === "uncoded" && h("p.reason", {}, whyUncoded(card, threshold)),
    mentionList(card, actions),
    h("div.verdicts", {}, verdicts(card, card.mentions, actions)),
    deed(card, actions),
    candidates(card, actions),
  );
  element.card = card;
  return element;
}

function heading(card) {
  const about = [card.id !== card.term && card.id, card.slot, card.member].filter(Boolean).join(" · ");
  const sureness = h("span.gauge");
  sureness.style.setProperty("--share", `${100 * card.score}%`);
  return h(
    "div.heading",
    {},
    h("h3", {}, card.term ?? "No code"),
    about && h("span.code", {}, about),
    card.id && card.kind !== "removed" && h("span.score", { title: "Score" }, sureness, score(card.score)),
  );
}

function answer(card) {
  const unusual = remarksOf(card);
  const tag = (text) => h(`span.tag${unusual.includes(text) ? ".unusual" : ""}`, {}, text);
  if (card.kind === "weak")
    return h(
      "p.answer",
      {},
      tag("too weak to report"),
      card.status !== "present" && tag(card.status),
      unusual.map(tag),
    );
  if (card.kind === "uncoded" && card.status === "present")
    return h("p.answer", {}, h("span.tag", {}, "not coded"), unusual.map(tag));
  const above = card.roll_up?.map((one) => h("span.tag", {}, `under ${one.term}`));
  return h(
    "p.answer",
    {},
    h(`span.tag.${statusOf(card)}`, {}, statusOf(card)),
    tag(subjectOf(card)),
    tag(timeOf(card)),
    above,
  );
}

/** Of many mentions, the later ones are folded away, unless they differ from the answer or were reviewed apart. */
function mentionList(card, actions) {
  const isAllReviewed = card.mentions.every((one) => one.correction);
  const standsOut = (one) => one.status !== card.status || (one.correction && !isAllReviewed);
  const shown = card.mentions.filter((one, place) => place < FIRST_MENTIONS || standsOut(one));
  const folded = card.mentions.filter((one) => !shown.includes(one));
  const list = (some) =>
    h(
      "ul.mentions",
      {},
      some.map((one) => mentionElement(card, one, actions)),
    );
  return [
    list(shown),
    folded.length > 0 && h("details", {}, h("summary", {}, `${folded.length} more`), list(folded)),
  ];
}

function mentionElement(card, mention, actions) {
  const isOneOfMany = card.mentions.length > 1;
  const [before, words, after] = mention.around ?? [];
  const notes = [
    ...(isOneOfMany ? [statusOf(mention), ...remarksOf(mention)] : []),
    mention.cue && `decided by “${mention.cue.text.replace(/^[\s,;]+/, "")}”`,
  ].filter(Boolean);
  const details = mention.attributes.map((one) =>
    h("div", { title: `From “${one.text}”` }, h("dt", {}, one.name), h("dd", {}, one.value)),
  );
  return h(
    "li",
    {},
    h(
      "span.quote",
      {},
      h("q", {}, isOneOfMany && mention.around ? [before, h("b", {}, words), after] : mention.text),
      notes.length > 0 && h("span.hint", {}, ` ${notes.join(", ")}`),
    ),
    isOneOfMany && h("span.small", {}, verdicts(card, [mention], actions, true)),
    details.length > 0 && h("dl.attributes", {}, details),
  );
}

function verdicts(card, mentions, actions, isSmall = false) {
  const isConfirmed = card.kind === "found" && mentions.every((one) => one.correction);
  const isRejected = card.kind === "removed" && mentions.every((one) => one.correction);
  const one = (action, sign, label, isPressed) => {
    const key = action[0].toUpperCase();
    const content = [h("span", { "aria-hidden": "true" }, sign), !isSmall && label];
    return button(content, () => actions[action](card, mentions), `.${action}`, {
      "aria-pressed": isPressed === undefined ? null : String(isPressed),
      "aria-label": isSmall && `${label}: only “${mentions[0].text}”`,
      "aria-keyshortcuts": !isSmall && key,
      title: isSmall ? `${label}: only this mention` : `${label} (${key})`,
    });
  };
  if (card.kind === "uncoded") return one("change", "✎", "Choose a term");
  return [
    one("right", "✓", "Right", isConfirmed),
    one("wrong", "✕", "Wrong", isRejected),
    one("change", "✎", "Change"),
  ];
}

function deed(card, actions) {
  const rows = card.mentions.map((one) => one.correction).filter(Boolean);
  if (!rows.length)
    return card.kind === "removed" && h("span.deed", {}, "Removed by a correction of a like text");
  const deeds = new Set(rows.map(deedOf));
  const isOne = deeds.size === 1 && rows.length === card.mentions.length;
  const said = isOne ? [...deeds][0] : `You reviewed ${rows.length} of ${card.mentions.length}`;
  return h(
    "span.deed",
    {},
    said,
    button("Take back", () => actions.takeBack(rows), ".quiet"),
  );
}

function candidates(card, actions) {
  const others = card.candidates?.filter((one) => one.id !== card.id) ?? [];
  const item = (one) =>
    button(
      [
        h("span.name", {}, one.term),
        h(
          "span.code",
          {},
          [one.id !== one.term && one.id, one.billable === false && "a heading"].filter(Boolean).join(" · "),
        ),
        one.score >= 0.005 && h("span.score", {}, score(one.score)),
      ],
      () => actions.choose(card, one),
    );
  const title = card.id ? "Or is it" : "Choose one, if it is right";
  return (
    others.length > 0 &&
    h(
      "div.candidates",
      { role: "group", "aria-label": "Candidates" },
      h("p.hint", {}, title),
      others.map(item),
    )
  );
}
