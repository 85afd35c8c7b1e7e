// The tabs Detect, Link and Match, which work on what is typed.

import { call } from "./api.js";
import { button, byId, fill, h, onKeys, onSubmit } from "./dom.js";
import { Review } from "./review.js";
import { score } from "./wording.js";

const EXAMPLE = `Nurse: Any fever or chills?
Patient: No. But I keep throwing up, and I've had a bad headache for three days.
Nurse: Are you taking anything?
Patient: Ibuprofen 400 mg twice a day. My father had a stroke, so I'm worried.`;

export function setUpDetect() {
  const [form, message] = [byId("detect-form"), byId("message")];
  const edit = (text = message.value) => {
    review.clear();
    form.hidden = false;
    message.value = text;
    message.focus();
  };
  const tools = [
    button("Edit the text", () => edit(), ".quiet.end"),
    button("New text", () => edit(""), ".quiet"),
  ];
  const review = new Review(byId("detected"), tools);
  onSubmit(form, async () => {
    if (!message.value.trim()) return message.focus();
    await review.show({ task: "detect", text: message.value });
    form.hidden = Boolean(review.passage);
    review.focus(review.current, false);
  });
  message.oninput = () => review.clear();
  byId("example").onclick = () => (edit(EXAMPLE), form.requestSubmit());
  onKeys(review.root, {
    j: () => review.step(1),
    k: () => review.step(-1),
    e: () => edit(),
    n: () => edit(""),
  });
}

export function setUpLink() {
  const [review, phrase] = [new Review(byId("linked")), byId("phrase")];
  onSubmit(byId("link-form"), () => {
    phrase.value = phrase.value.trim() || phrase.placeholder;
    return review.show({ task: "link", text: phrase.value });
  });
  phrase.oninput = () => review.clear();
  onKeys(review.root, { j: () => review.step(1), k: () => review.step(-1) });
}

export function setUpMatch() {
  const [form, verdict] = [byId("match-form"), byId("verdict")];
  const pair = () => ({ text: byId("first").value, text_pair: byId("second").value });
  onSubmit(form, async () => {
    const asked = pair();
    const answer = await call("match", asked, "Comparing");
    if (JSON.stringify(asked) !== JSON.stringify(pair())) return;
    const tag = answer.match ? h("b.tag.present", {}, "The same") : h("b.tag.absent", {}, "Different");
    fill(verdict, tag, h("span.hint", {}, ` score ${score(answer.score)}`));
  });
  form.oninput = () => fill(verdict);
}
