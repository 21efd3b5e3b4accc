// The address after # is the page's only state. A control changes the address, and the page is drawn from that.

const address = () => new URLSearchParams(location.hash.slice(1));
const addressListeners = [];
const drawFromAddress = () => addressListeners.forEach((draw) => draw(address()));

function addressWith(changes, from = address()) {
  for (const [name, value] of Object.entries(changes)) {
    if (value) from.set(name, value);
    else from.delete(name);
  }
  return `#${from}`;
}

// Changes that share a `gesture`, such as the letters of one word, are one step for Back.
function go(changes, gesture = null) {
  const next = addressWith(changes);
  if (next === `#${address()}`) return;
  if (gesture && history.state?.gesture === gesture) history.replaceState({ gesture }, "", next);
  else history.pushState({ gesture }, "", next);
  drawFromAddress();
}

// A real link, so that it can be copied or opened in another tab.
function link(changes, attributes, ...children) {
  function onclick(event) {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(changes);
  }
  return html("a", { href: addressWith(changes, new URLSearchParams()), onclick, ...attributes }, children);
}

// `options` are pairs of a value and its words. A value that only the address knows is shown too.
function choice(name, title, options, usual = "") {
  const select = html("select", { name, autocomplete: "off", onchange: () => go({ [name]: select.value }) });
  addressListeners.push((state) => {
    const value = state.get(name) ?? usual;
    const shown = options.some(([known]) => known === value) ? options : [...options, [value, value]];
    if (select.length !== shown.length || shown !== options) {
      select.replaceChildren(...shown.map(([known, words]) => new Option(printable(words), known)));
    }
    select.value = value;
  });
  return html("label", {}, html("span", { class: "note" }, title), select);
}

function textBox(name, title, attributes) {
  const oninput = () => go({ [name]: input.value }, name);
  const input = html("input", { name, type: "search", autocomplete: "off", oninput, ...attributes });
  addressListeners.push((state) => {
    if (input.value !== (state.get(name) ?? "")) input.value = state.get(name) ?? "";
  });
  return html("label", {}, html("span", { class: "note" }, title), input);
}

addEventListener("popstate", drawFromAddress);
