// How the page words medmatch's answers.

const SUBJECTS = { patient: "patient", family: "a relative", other: "someone else" };
const TIMES = { current: "now", past: "past", hypothetical: "hypothetical" };

export const score = (value) => value.toFixed(2);

export const subjectOf = (entry) => SUBJECTS[entry.subject] ?? entry.subject;

export const timeOf = (entry) => (entry.ended ? "over" : (TIMES[entry.time] ?? entry.time));

/** A medicine that someone is allergic to is absent, as they do not take it. Struck out, it would mislead. */
export function isAllergy(entry) {
  const says = (mention) => mention.attributes?.some((one) => one.name === "use" && one.value === "allergy");
  return entry.status === "absent" && (entry.mentions ?? [entry]).some(says);
}

export const statusOf = (entry) => (isAllergy(entry) ? "allergy" : entry.status);

/** What is unusual about whose it is and when. */
export function remarksOf(entry) {
  const isNow = entry.time === "current" && !entry.ended;
  return [entry.subject !== "patient" && subjectOf(entry), !isNow && timeOf(entry)].filter(Boolean);
}

export function whyUncoded(card, threshold) {
  const best = card.candidates[0];
  const asserts = "A billable code would say that the patient has it.";
  return {
    denied: `It is denied. ${asserts}`,
    doubted: `It is doubted. ${asserts}`,
    "another's": `It is not the patient’s. ${asserts}`,
    rejected: "A correction says that its best term is wrong, and no other is strong enough.",
    weak: best && `Too weak: the best term scores ${score(best.score)}, and ${score(threshold)} is needed.`,
    unknown: "No term of this terminology is like it.",
  }[card.reason];
}

export function whyNothing(cards, threshold) {
  const weak = cards.find((card) => card.kind === "weak");
  if (cards.some((card) => card.kind === "removed")) return "Your corrections removed what was found.";
  if (!weak) return "No words here are like a term of this terminology.";
  return `The nearest term, ${weak.term}, is too weak: it scores ${score(weak.score)}, and ${score(threshold)} is needed.`;
}

/** "2 present, 1 denied" */
export function tally(cards) {
  const kindOf = (card) => {
    if (isAllergy(card)) return "allergy";
    if (card.status !== "present") return { absent: "denied", uncertain: "doubted" }[card.status];
    return card.subject === "patient" ? "present" : "not the patient’s";
  };
  return ["present", "allergy", "denied", "doubted", "not the patient’s"]
    .map((kind) => [cards.filter((card) => kindOf(card) === kind).length, kind])
    .filter(([count]) => count)
    .map((pair) => pair.join("\u00a0"))
    .join(", ");
}

/** What a reviewer said in a correction, for the card that shows it. */
export function deedOf(row) {
  const status = row.correct_status;
  if (row.correct_id) return row.id ? `You changed this from ${row.term}` : "You added this";
  if (status) return `You made this ${status}`;
  return `You marked this ${row.verdict}`;
}
