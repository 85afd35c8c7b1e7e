// A text beside its cards, and all that a reviewer can do to them. Detect, Link and the queue each have one.

import { cardElement } from "./cards.js";
import { button, counted, fill, h, isVisible, onKeys } from "./dom.js";
import { markedText, selectedWords } from "./marks.js";
import { pickTerm } from "./picker.js";
import { ask, onChange, record, state } from "./state.js";
import { tally, whyNothing } from "./wording.js";

const LEGEND = ["present", "absent", "uncertain"];
const KEYS = { R: "right", W: "wrong", C: "change", A: "add", J: "next", K: "back", U: "undo" };

export class Review {
  /** `tools` stand above the text. `hooks` may have `onVerdict(card)` and `undoer()`, for the queue. */
  constructor(root, tools = [], hooks = {}) {
    Object.assign(this, { root, hooks, passage: null, current: null, asked: 0, saving: new Set() });
    this.text = h("div.text");
    this.cards = h("div.cards");
    this.cards.addEventListener("focusin", ({ target }) => this.point(target.closest(".card")?.card.key));
    this.adder = button("Add as a finding", () => this.add(), ".primary.adder", { hidden: "" });
    this.adder.onpointerdown = (event) => event.preventDefault(); // which would drop the selection
    const legend = h("p.legend", {}, LEGEND.map((name) => h(`mark.${name}`, {}, name)), h("u.cue", {}, "words that decided"));
    const add = button("Add a missed one", () => this.add(), "", { "aria-keyshortcuts": "A" });
    const keys = h("p.keys", {}, Object.entries(KEYS).map(([key, use]) => h("span", {}, h("kbd", {}, key), ` ${use}`)));
    const foot = [h("div.row", {}, add, h("span.hint", {}, "or select its words")), keys];
    this.panel = h("div.panel.passage", {}, h("div.row", {}, legend, tools), this.text, foot, this.adder);
    root.classList.add("review");
    fill(root, this.panel, this.cards);
    document.addEventListener("selectionchange", () => this.offerToAdd());
    onChange(() => this.passage && this.read());
    const onCurrent = (action) => () => !root.inert && this.currentCard && this[action](this.currentCard, this.currentCard.mentions);
    onKeys(root, { r: onCurrent("right"), w: onCurrent("wrong"), c: onCurrent("change"), a: () => this.add() });
  }

  /** `passage` has the `task` and the `text`. `wanted` is the id and place of the finding to begin with. */
  async show(passage, wanted = null) {
    Object.assign(this, { passage, wanted, current: null, showsWeak: false });
    this.root.inert = true; // what is on show belongs to another text
    this.root.classList.toggle("of-phrase", passage.task === "link");
    await this.read();
  }

  clear() {
    Object.assign(this, { passage: null, asked: this.asked + 1 });
    this.root.hidden = true;
  }

  async read() {
    const [number, { terminology }] = [++this.asked, state];
    const label = this.passage.task === "link" ? "Finding the code" : "Reading the text";
    const reading = await ask("read", { ...this.passage, wanted: this.wanted?.id }, label);
    if (number !== this.asked) return;
    for (const card of reading.cards) card.key = JSON.stringify([card.member, card.id, card.mentions[0].turn, card.mentions[0].start]);
    this.shown = { ...this.passage, terminology }; // a verdict is about what the reviewer saw
    this.draw(reading);
  }

  draw({ turns, cards, threshold }) {
    const hadFocus = this.cards.contains(document.activeElement);
    const current = this.successor(cards);
    const elements = (some) => some.map((card) => cardElement(card, threshold, this));
    const weak = cards.filter((card) => card.kind === "weak" && !isWanted(card, this.wanted));
    const main = cards.filter((card) => !weak.includes(card));
    if (this.wanted) main.sort((a, b) => isAt(b, this.wanted) - isAt(a, this.wanted));
    const isOpen = this.showsWeak || !main.length || weak.includes(current);
    const nearMisses = h("details.weak-ones", { open: isOpen && "" }, h("summary", {}, `${counted(weak.length, "term")} too weak to report`), elements(weak));
    nearMisses.firstChild.onclick = () => (this.showsWeak = !nearMisses.open);
    fill(this.text, markedText(turns, cards, (key) => this.focus(key)));
    const title = this.wanted ? question(cards, this.wanted) : this.passage.task === "detect" && summary(cards, threshold);
    fill(this.cards, title, elements(main), weak.length > 0 && nearMisses);
    Object.assign(this.root, { hidden: false, inert: false });
    if (hadFocus) this.focus(current?.key, false);
    else this.point(current?.key);
  }

  /** After a verdict, the same card stays the current one, or else the card that has its words now. */
  successor(cards) {
    const before = this.current ? this.currentCard : null;
    if (!before) return cards.find((card) => isWanted(card, this.wanted)) ?? (this.wanted ? null : cards.find((card) => card.kind !== "weak"));
    return cards.find((card) => card.key === before.key && card.kind !== "weak") ?? cards.find((card) => isAt(card, before.mentions[0]));
  }

  get elements() {
    return [...this.cards.querySelectorAll(".card")];
  }

  get currentCard() {
    return this.elements.find((element) => element.card.key === this.current)?.card;
  }

  point(key) {
    this.current = key;
    for (const one of this.elements) one.classList.toggle("current", one.card.key === key);
    for (const mark of this.text.querySelectorAll("mark")) mark.classList.toggle("current", mark.keys.includes(key));
    const mark = this.text.querySelector("mark.current");
    const top = mark ? mark.offsetTop - this.text.scrollTop : 0;
    if (top < 0 || top > this.text.clientHeight - mark?.offsetHeight) this.text.scrollTop = mark.offsetTop - this.text.clientHeight / 2;
  }

  focus(key = this.current, mayScroll = true) {
    const element = this.elements.find((one) => one.card.key === key);
    if (element?.closest("details")) element.closest("details").open = true;
    element?.focus({ preventScroll: true });
    if (mayScroll) element?.scrollIntoView({ block: "nearest" });
    this.point(key);
  }

  /** Goes to the next card, or with -1 to the one before. */
  step(direction) {
    const keys = this.elements.filter((one) => !one.closest("details:not([open])")).map((one) => one.card.key);
    this.focus(keys[keys.indexOf(this.current) + direction]);
  }

  offerToAdd() {
    const selected = this.shown?.task === "detect" && isVisible(this.text) && selectedWords(this.text);
    this.adder.hidden = !selected;
    if (!selected) return;
    const panel = this.panel.getBoundingClientRect();
    const left = Math.min(selected.box.left - panel.left, panel.width - this.adder.offsetWidth - 8);
    this.adder.style.left = `${left}px`;
    this.adder.style.top = `${Math.min(selected.box.bottom, this.text.getBoundingClientRect().bottom) - panel.top}px`;
  }

  right(card, mentions) {
    return card.id && this.judge(card, mentions, { means: card.id });
  }

  wrong(card, mentions) {
    return card.id && this.judge(card, mentions, { means: "" });
  }

  choose(card, candidate) {
    const needsMore = candidate.billable === false || ["denied", "doubted"].includes(card.reason);
    if (needsMore) return this.change(card, card.mentions, candidate.id);
    return this.judge(card, card.mentions, { means: candidate.id });
  }

  change(card, mentions, query = "") {
    const { shown } = this;
    const save = (term, status) => this.judge(card, mentions, { means: term.id, status, means_member: term.member }, shown);
    const statuses = new Set(mentions.map((one) => one.status));
    pickTerm({ task: shown.task, words: mentions[0].text, term: card.id && card, status: statuses.size > 1 ? "" : [...statuses][0], query, save, onClose: () => this.focus() });
  }

  add() {
    if (this.root.inert || this.shown.task === "link") return; // a phrase is corrected as a whole, or part by part
    const [{ shown }, selected] = [this, selectedWords(this.text)?.words];
    const save = (term, status, text) => this.judge(null, [selected ?? { text }], { means: term.id, status, means_member: term.member }, shown);
    pickTerm({ task: shown.task, words: selected?.text, status: "", save, onClose: () => this.focus() });
  }

  takeBack(rows) {
    return record(ask("corrections/remove", { terminology: this.shown.terminology, keys: rows.map((row) => row.key) }));
  }

  /** Names the finding by its text, words and term. A repeat, before the first is saved, does nothing. */
  async judge(card, mentions, decision, shown = this.shown) {
    const places = mentions.map(({ text, turn, start }) => ({ text, turn, start }));
    const verdict = { ...shown, id: card?.id ?? "", member: card?.member, mentions: places, ...decision };
    const finding = JSON.stringify([verdict.id, places, shown.text]);
    if (this.saving.has(finding)) return;
    this.saving.add(finding);
    const { wanted } = this;
    try {
      const made = await record(ask("corrections/judge", verdict, "Saving"), this.hooks.undoer?.());
      if (card && !made.ineffective.length && isWanted(card, wanted) && wanted === this.wanted) await this.hooks.onVerdict?.();
    } finally {
      this.saving.delete(finding);
    }
  }
}

const isAt = (card, place) =>
  card.mentions.some((one) => (one.turn ?? 0) === (place.turn ?? 0) && one.start === place.start);

const isWanted = (card, wanted) => Boolean(wanted) && card.id === wanted.id && isAt(card, wanted);

function question(cards, wanted) {
  const card = cards.find((one) => isWanted(one, wanted));
  const words = card?.mentions.find((one) => isAt({ mentions: [one] }, wanted)).text;
  const asked = card && (card.id ? `Does “${words}” mean ${card.term}?` : `Which term is “${words}”?`);
  return h("p.summary", { role: "status" }, h("b", {}, asked ?? "Your corrections have settled this one. Skip it."));
}

function summary(cards, threshold) {
  const found = cards.filter((card) => card.kind === "found");
  if (found.length) return h("p.summary", { role: "status" }, h("b", {}, counted(found.length, "term")), ` ${tally(found)}`);
  return h("p.summary.nothing", { role: "status" }, h("b", {}, "Nothing found"), ` ${whyNothing(cards, threshold)}`);
}
