// Calls medmatch. Whatever a user has written travels in the body of a POST.

import { h } from "./dom.js";
import { notify, whileBusy } from "./notices.js";

const UNREACHABLE = "medmatch is not running. Start it again, and open the address that it prints.";
const RESTARTED =
  "medmatch was started again. Open the new address that it printed, and this tab carries on.";

const warned = new Set(); // a warning about the corrections comes again with each change

/** An error whose message is for the user. */
export class Refusal extends Error {}

async function post(path, body, headers = { "Content-Type": "application/json" }) {
  const response = await fetch(`api/${path}`, { method: "POST", body, headers }).catch(() => {
    throw new Refusal(UNREACHABLE);
  });
  if (response.ok) return response;
  if (response.status === 401) throw new Refusal(RESTARTED);
  const answer = await response.json().catch(() => ({}));
  throw new Refusal(answer.detail ?? response.statusText);
}

async function answerOf(request) {
  const { warnings, ...answer } = await (await request).json();
  for (const warning of warnings.filter((one) => !warned.has(one))) {
    warned.add(warning);
    notify(warning, "warning");
  }
  return answer;
}

/** `label` says what is being done, if that turns out to take a while. */
export function call(path, body = {}, label = null) {
  const answer = answerOf(post(path, JSON.stringify(body)));
  return label ? whileBusy(label, answer) : answer;
}

export async function upload(path, file, state) {
  if (file.size > state.largest_upload) {
    const limit = Math.floor(state.largest_upload / 1e6);
    throw new Refusal(`${file.name} is larger than ${limit} MB. Split it, or use the command line.`);
  }
  const headers = {
    "File-Name": encodeURIComponent(file.name),
    Terminology: encodeURIComponent(state.terminology),
  };
  return whileBusy(`Reading ${file.name}`, answerOf(post(path, file, headers)));
}

export async function download(path, body, name) {
  const response = await whileBusy(`Writing ${name}`, post(path, JSON.stringify(body)));
  const address = URL.createObjectURL(await response.blob());
  h("a", { href: address, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(address), 60_000);
}
