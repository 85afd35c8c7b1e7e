// A text with its findings marked, and the words that a reviewer selects in it.
// medmatch counts characters as code points, so strings are spread into arrays before they are cut.

import { h } from "./dom.js";
import { isAllergy, remarksOf, statusOf } from "./wording.js";

const WORD = /[\p{L}\p{N}]/u;
const UNSPACED = /[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}]/u;
const EDGE = /[\s,.;:!"“”，。；：！、]/u; // "?" and "-" may be part of a finding, as in "?sepsis" and "HIV-"

export function markedText(turns, cards, onPick) {
  const mentions = cards.flatMap((card) => card.mentions.map((mention) => ({ ...mention, card })));
  const cues = mentions.filter((one) => one.card.kind === "found").map((one) => one.cue);
  const places = [...mentions, ...cues].filter((place) => place?.start != null);
  return turns.map((turn) => {
    const words = h("span.words", {}, pieces(turn, places, onPick));
    words.turn = turn;
    return h("p.turn", {}, turn.role && h("b.speaker", {}, turn.role), words);
  });
}

/** The turn is cut wherever a mention or a cue begins or ends, since they may overlap. */
function pieces(turn, places, onPick) {
  const characters = [...turn.text];
  const first = turn.start + leadingSpace(turn);
  const last = turn.start + [...turn.text.trimEnd()].length;
  const own = places.filter((one) => (one.turn ?? 0) === turn.turn && one.start < last && one.end > first);
  const edges = own.flatMap((one) => [Math.max(first, one.start), Math.min(last, one.end)]);
  const cuts = [...new Set([first, ...edges, last])].sort((a, b) => a - b);
  return cuts.slice(1).map((end, number) => {
    const text = characters.slice(cuts[number] - turn.start, end - turn.start).join("");
    const covering = own.filter((one) => one.start < end && one.end >= end);
    return piece(text, end, covering, onPick);
  });
}

const leadingSpace = (turn) => turn.text.length - turn.text.trimStart().length;

function piece(text, end, covering, onPick) {
  const mentions = covering.filter((one) => one.card);
  const content = mentions.length < covering.length ? h("u.cue", {}, text) : text;
  if (!mentions.length) return content;
  const found = mentions.filter((one) => one.card.kind === "found");
  const main = found.at(-1) ?? mentions.find((one) => one.card.kind === "removed") ?? mentions[0];
  const remarks =
    main.end === end && found.length
      ? [isAllergy(main) && "allergy", ...remarksOf(main)].filter(Boolean)
      : [];
  const attributes = {
    title: found.map((one) => `${one.card.term}: ${statusOf(one)}`).join("\n") || null,
    "data-remarks": remarks.join(", ") || null,
    onclick: () => getSelection().isCollapsed && onPick(main.card.key),
  };
  const mark = h(`mark.${found.length ? statusOf(main) : main.card.kind}`, attributes, content);
  mark.keys = mentions.map((one) => one.card.key);
  return mark;
}

/** The selected words of one turn, widened to whole words, with the box that holds them. Or null. */
export function selectedWords(container) {
  const selection = getSelection();
  const range = selection.rangeCount && !selection.isCollapsed ? selection.getRangeAt(0) : null;
  if (!range || !container.contains(range.startContainer)) return null;
  const touched = [...container.querySelectorAll(".words")].filter((words) => range.intersectsNode(words));
  const spans = touched.map((words) => selectedIn(words, range)).filter((span) => WORD.test(span.text));
  return spans.length === 1 ? { words: spans[0], box: range.getBoundingClientRect() } : null;
}

function selectedIn(words, range) {
  const characters = [...words.textContent];
  const offset = (node, within) => {
    const before = document.createRange();
    before.selectNodeContents(words);
    if (words.contains(node)) before.setEnd(node, within);
    else if (before.comparePoint(node, within) < 0) return 0;
    return [...before.toString()].length;
  };
  let start = offset(range.startContainer, range.startOffset);
  let end = offset(range.endContainer, range.endOffset);
  const isLetter = (place) => WORD.test(characters[place] ?? "") && !UNSPACED.test(characters[place]);
  while (start < end && EDGE.test(characters[start])) start++;
  while (start < end && EDGE.test(characters[end - 1])) end--;
  while (start < end && isLetter(start) && isLetter(start - 1)) start--;
  while (start < end && isLetter(end - 1) && isLetter(end)) end++;
  const text = characters.slice(start, end).join("");
  return { text, turn: words.turn.turn, start: words.turn.start + leadingSpace(words.turn) + start };
}
