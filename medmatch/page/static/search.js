// Searches the terminology as a reviewer types: first by name and code, and then by meaning.

import { h } from "./dom.js";
import { ask } from "./state.js";

const PAUSE = 150; // milliseconds without a key

export const isSameTerm = (one, other) => one?.id === other?.id && one?.member === other?.member;

export class Search {
  /** `show(terms, isComplete)` is called once or twice for each query, and never for an outdated one. */
  constructor(show, limit) {
    Object.assign(this, { show, limit, asked: 0, named: null, done: null });
  }

  /** `named` resolves when the terms with that name or code are on show, and `done` when all are. */
  run(query, task = "detect") {
    const number = ++this.asked;
    const find = async (byMeaning) => {
      if (number !== this.asked) return [];
      return (await ask("terms/search", { query, task, limit: this.limit, by_meaning: byMeaning })).terms;
    };
    this.named = new Promise((resolve) => setTimeout(resolve, PAUSE)).then(async () => {
      const terms = await find(false);
      if (number === this.asked) this.show(terms, !query.trim());
      return terms;
    });
    this.done = this.named.then(async (named) => {
      if (!query.trim()) return;
      const others = (await find(true)).filter((term) => !named.some((one) => isSameTerm(one, term)));
      if (number === this.asked)
        this.show([...named, ...others.map((term) => ({ ...term, note: "by meaning" }))], true);
    });
  }
}

export function termContent(term) {
  const notes = [
    term.id !== term.term && term.id,
    term.slot,
    term.member,
    term.is_heading && "a heading",
    term.note,
  ];
  const about = term.synonyms?.join(" · ") || term.description;
  return [
    h("span.name", {}, term.term),
    h("span.code", {}, notes.filter(Boolean).join(" · ")),
    about && h("span.hint", {}, about),
  ];
}
