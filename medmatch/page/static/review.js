// A text beside its cards, and all that a reviewer can do to them. Detect, Link and the queue each have one.

import { fill, h, onKeys } from "./dom.js";
import { cardList, isAt, isWanted } from "./list.js";
import { markedText, selectedWords } from "./marks.js";
import { passagePanel } from "./passage.js";
import { pickTerm } from "./picker.js";
import { ask, onChange, record, state } from "./state.js";

export class Review {
  /** `tools` stand above the text. `hooks` may have `onVerdict(card)` and `undoer()`, for the queue. */
  constructor(root, tools = [], hooks = {}) {
    Object.assign(this, { root, hooks, passage: null, current: null, asked: 0, saving: new Set() });
    this.text = h("div.text");
    this.cards = h("div.cards");
    this.cards.addEventListener("focusin", ({ target }) => this.point(target.closest(".card")?.card.key));
    root.classList.add("review");
    fill(
      root,
      passagePanel(this.text, tools, () => this.add()),
      this.cards,
    );
    onChange(() => this.passage && this.read());
    const onCurrent = (action) => () =>
      !root.inert && this.currentCard && this[action](this.currentCard, this.currentCard.mentions);
    onKeys(root, {
      r: onCurrent("right"),
      w: onCurrent("wrong"),
      c: onCurrent("change"),
      a: () => this.add(),
    });
  }

  /** `passage` has the `task` and the `text`. `wanted` is the id and place of the finding to begin with. */
  async show(passage, wanted = null) {
    Object.assign(this, { passage, wanted, current: null });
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
    for (const card of reading.cards)
      card.key = JSON.stringify([card.member, card.id, card.mentions[0].turn, card.mentions[0].start]);
    this.shown = { ...this.passage, terminology }; // a verdict is about what the reviewer saw
    this.draw(reading);
  }

  draw({ turns, cards, threshold }) {
    const hadFocus = this.cards.contains(document.activeElement);
    const current = this.successor(cards);
    const showsWeak =
      (this.current && this.cards.querySelector(".weak-ones")?.open) ||
      (current?.kind === "weak" && !isWanted(current, this.wanted));
    const options = { task: this.passage.task, threshold, wanted: this.wanted, showsWeak };
    fill(
      this.text,
      markedText(turns, cards, (key) => this.focus(key)),
    );
    fill(this.cards, cardList(cards, options, this));
    Object.assign(this.root, { hidden: false, inert: false });
    if (hadFocus) this.focus(current?.key, false);
    else this.point(current?.key);
  }

  /** After a verdict, the same card stays the current one, or else the card that has its words now. */
  successor(cards) {
    const before = this.current ? this.currentCard : null;
    if (!before)
      return (
        cards.find((card) => isWanted(card, this.wanted)) ??
        (this.wanted ? null : cards.find((card) => card.kind !== "weak"))
      );
    return (
      cards.find((card) => card.key === before.key && card.kind !== "weak") ??
      cards.find((card) => isAt(card, before.mentions[0]))
    );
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
    for (const mark of this.text.querySelectorAll("mark"))
      mark.classList.toggle("current", mark.keys.includes(key));
    const mark = this.text.querySelector("mark.current");
    const top = mark ? mark.offsetTop - this.text.scrollTop : 0;
    if (top < 0 || top > this.text.clientHeight - mark?.offsetHeight)
      this.text.scrollTop = mark.offsetTop - this.text.clientHeight / 2;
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
    const keys = this.elements
      .filter((one) => !one.closest("details:not([open])"))
      .map((one) => one.card.key);
    this.focus(keys[keys.indexOf(this.current) + direction]);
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
    const save = (term, status) =>
      this.judge(card, mentions, { means: term.id, status, means_member: term.member }, shown);
    const statuses = new Set(mentions.map((one) => one.status));
    pickTerm({
      task: shown.task,
      words: mentions[0].text,
      term: card.id && card,
      status: statuses.size > 1 ? "" : [...statuses][0],
      query,
      save,
      onClose: () => this.focus(),
    });
  }

  add() {
    if (this.root.inert || this.shown.task === "link") return; // each part of a phrase has a card already
    const [{ shown }, selected] = [this, selectedWords(this.text)?.words];
    const save = (term, status, text) =>
      this.judge(null, [selected ?? { text }], { means: term.id, status, means_member: term.member }, shown);
    pickTerm({ task: shown.task, words: selected?.text, status: "", save, onClose: () => this.focus() });
  }

  takeBack(rows) {
    return record(
      ask("corrections/remove", { terminology: this.shown.terminology, keys: rows.map((row) => row.key) }),
    );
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
      await record(ask("corrections/judge", verdict, "Saving"), this.hooks.undoer?.());
      if (card && isWanted(card, wanted) && wanted === this.wanted) await this.hooks.onVerdict?.();
    } finally {
      this.saving.delete(finding);
    }
  }
}
