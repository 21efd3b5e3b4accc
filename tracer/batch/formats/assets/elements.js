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

// A button that says how much is left out, and gives way to it. The focus stays where the reader was.
function moreButton(words, reveal) {
  function onclick() {
    const holder = button.parentElement;
    button.remove();
    reveal();
    holder.tabIndex = -1;
    holder.focus({ preventScroll: true });
  }
  const button = html("button", { class: "more", onclick }, words);
  return button;
}

function expandable(nodes, most) {
  const list = html("div", {}, nodes.slice(0, most));
  const rest = nodes.slice(most);
  return fill(list, {}, [rest.length > 0 && moreButton(`and ${rest.length} more`, () => list.append(...rest))]);
}

function expandableText(text, most = 160) {
  if (text.length <= most) return text;
  const whole = () => (node.textContent = printable(text));
  const node = html("span", {}, `${text.slice(0, most - 20)}… `, moreButton("show all", whole));
  return node;
}

const nextSteps = (steps, most) =>
  expandable(steps.map((step) => html("div", { class: "next" }, step)), most);

// On a narrow screen, a `stacked` table puts each row's cells beneath one another.
function table(head, rows, { figures = [], stacked = false, most = 12 } = {}) {
  const cell = (tag, value, index) =>
    html(tag, { class: figures[index] ? "figure" : "", "data-label": head[index] }, value);
  const row = (tag, cells) => html("tr", {}, cells.map((value, index) => cell(tag, value, index)));
  const body = html("tbody", {}, rows.slice(0, most).map((cells) => row("td", cells)));
  const rest = rows.slice(most);
  const whole = html("table", { class: stacked ? "stacked" : "" }, html("thead", {}, row("th", head)), body);
  const reveal = () => fill(body, {}, rest.map((cells) => row("td", cells)));
  return html("div", { class: "scroll" }, whole, rest.length > 0 && moreButton(`and ${rest.length} more`, reveal));
}
