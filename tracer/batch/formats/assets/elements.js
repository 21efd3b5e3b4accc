// Every string reaches the page as a text node or an attribute's value, never as markup.

const UNPRINTABLE = /[\0-\b\v-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g;
const printable = (text) =>
  String(text).replace(UNPRINTABLE, (found) => `\\u${found.charCodeAt(0).toString(16).padStart(4, "0")}`);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(node.style, value);
    else node.setAttribute(name, printable(value));
  }
  for (const child of children.flat(Infinity)) {
    if (child || child === 0) node.append(child instanceof Node ? child : printable(child));
  }
  return node;
}

const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function show(selector, ...children) {
  const node = document.querySelector(selector);
  node.replaceChildren();
  return fill(node, {}, children);
}

const badge = (outcome, text = outcome) => html("span", { class: "badge", "data-outcome": outcome }, text);
const percent = (share) => `${(100 * share).toFixed(1)}%`;
const inOrder = new Intl.Collator("en", { numeric: true }).compare;

function table(head, rows, figures = []) {
  const row = (tag, cells) =>
    html(
      "tr",
      {},
      cells.map((cell, index) => html(tag, figures[index] ? { class: "figure" } : {}, cell)),
    );
  const body = html(
    "tbody",
    {},
    rows.map((cells) => row("td", cells)),
  );
  return html("div", { class: "scroll" }, html("table", {}, html("thead", {}, row("th", head)), body));
}
