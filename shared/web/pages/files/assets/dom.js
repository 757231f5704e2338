// Building pages out of nodes. A string only ever becomes text or an attribute.

export const $ = (id) => document.getElementById(id);

/** Makes an element. An attribute that is a function is a listener, and false or null is left out. */
export function el(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (name.startsWith("--")) node.style.setProperty(name, value);
    else if (value !== false && value != null) node.setAttribute(name, value === true ? "" : value);
  }
  node.append(...children.flat().filter((child) => child !== false && child != null));
  return node;
}

/** Sets a node's text and hides it when there is none. Unchanged text is not announced again. */
export function say(node, text, tone) {
  if (node.textContent !== (text || "")) node.textContent = text || "";
  node.hidden = !text;
  if (tone) node.dataset.tone = tone;
}

/** Replaces a node's children if they differ, and keeps the focus on the link that had it. */
export function fill(node, ...children) {
  const next = el("div", {}, ...children);
  if (next.childNodes.length === node.childNodes.length && [...next.childNodes].every((child, i) => child.isEqualNode(node.childNodes[i]))) return;
  const focused = node.contains(document.activeElement) && document.activeElement.href;
  node.replaceChildren(...next.childNodes);
  if (focused) [...node.querySelectorAll("a")].find((link) => link.href === focused)?.focus();
}

/** A bar that only repeats what the text beside it says. */
export const bar = (part, whole) => el("span", { class: "bar", "aria-hidden": "true", "--share": whole ? part / whole : 0 });

/** Asks before a step that cannot be undone, and resolves to the answer. */
export function ask({ title, text, yes, no }) {
  return new Promise((resolve) => {
    const dialog = el("dialog", { "aria-labelledby": "ask-title", "aria-describedby": "ask-text" },
      el("h2", { id: "ask-title" }, title),
      el("p", { id: "ask-text" }, text),
      el("div", { class: "actions" },
        el("button", { type: "button", autofocus: true, click: () => answer(false) }, no),
        el("button", { type: "button", class: "danger solid", click: () => answer(true) }, yes)));
    const answer = (agreed) => {
      dialog.close();
      dialog.remove();
      resolve(agreed);
    };
    dialog.addEventListener("close", () => answer(false));
    document.body.append(dialog);
    dialog.showModal();
  });
}
