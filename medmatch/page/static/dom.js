// Builds elements. Strings only ever become text nodes, so nobody's text can turn into HTML.

export const byId = (id) => document.getElementById(id);

const shown = (children) => children.flat(Infinity).filter((child) => child || child === 0);

/** `h("button.primary", { onclick }, "Save")`. Attributes and children that are false or null are left out. */
export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  element.append(...shown(children));
  return element;
}

export function fill(element, ...children) {
  element.replaceChildren(...shown(children));
}

/** The second click of a double one does nothing, since another finding may lie under it by then. */
export function button(label, action, look = "", attributes = {}) {
  const onclick = (event) => event.detail > 1 || action();
  return h(`button${look}`, { type: "button", onclick, ...attributes }, label);
}

export function counted(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

export function isVisible(element) {
  return element.getClientRects().length > 0;
}

/** Ctrl-Enter submits from a box of several lines, in which Enter makes a new line. */
export function onSubmit(form, action) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    action();
  });
  form.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
      event.preventDefault();
      form.requestSubmit();
    }
  });
}

/** Calls `actions[key]` while `element` shows, unless the key is being typed, or is held down. */
export function onKeys(element, actions) {
  document.addEventListener("keydown", (event) => {
    const action = actions[event.key?.toLowerCase()];
    const isModified = event.ctrlKey || event.metaKey || event.altKey;
    const isTyping =
      event.target.closest("input, textarea, select") || document.querySelector("dialog[open]");
    if (!action || isModified || isTyping || event.repeat || !isVisible(element)) return;
    event.preventDefault();
    action();
  });
}

export function chooseFile(action) {
  const input = h("input", { type: "file", onchange: () => action(input.files[0]) });
  input.click();
}
