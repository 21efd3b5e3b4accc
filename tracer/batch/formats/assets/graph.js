// A project's dependency graph, in columns by distance from the project.

const NODE = { width: 190, height: 24, column: 260, row: 31, margin: 12, letters: 27 };
const ROOT = "(project)";

function graphColumns(audit) {
  const { claimed, installed, runtime } = audit.layers;
  const packages = new Map();
  for (const one of installed ?? []) {
    packages.set(one.name, { ...one, requires: [...(packages.get(one.name)?.requires ?? []), ...one.requires] });
  }
  const loaded = new Set((runtime ?? []).map((one) => one.name));
  const claims = claimed.filter((claim) => claim.scope === "runtime" || packages.has(claim.name));
  const direct = new Set([...claims.map((claim) => claim.name), ...audit.missing]);

  function node(name) {
    let kind = loaded.has(name) ? "runtime" : packages.has(name) ? "installed" : "claimed";
    if (audit.phantom.includes(name)) kind = "phantom";
    if (audit.missing.includes(name)) kind = "missing";
    const { version, requires = [] } = packages.get(name) ?? {};
    return { name, kind, version, children: [...new Set(requires)].filter((child) => packages.has(child)) };
  }

  const columns = [[{ name: ROOT, kind: "", children: [...direct] }]];
  const placed = new Set();
  for (;;) {
    let next = [...new Set(columns.at(-1).flatMap((one) => one.children))].filter((name) => !placed.has(name));
    // What nothing is known to require, such as the members of an extra, comes last.
    if (!next.length) next = [...packages.keys()].filter((name) => !placed.has(name));
    if (!next.length) return columns;
    next.forEach((name) => placed.add(name));
    columns.push(next.map(node));
  }
}

const GRAPH_KEY = {
  claimed: "declared",
  runtime: "loaded",
  installed: "installed, not loaded",
  missing: "missing (needed, not declared)",
  phantom: "phantom (declared, unused)",
};

// By name, each with its place and the packages that require it. The first of those is on its shortest chain.
function graphNodes(columns) {
  const nodes = new Map();
  columns.forEach((column, across) =>
    column.forEach((one, down) => {
      const [x, y] = [NODE.margin + across * NODE.column, NODE.margin + down * NODE.row];
      nodes.set(one.name, { ...one, across, down, x, y, parents: [] });
    }),
  );
  for (const node of nodes.values()) node.children.forEach((name) => nodes.get(name).parents.push(node));
  return nodes;
}

function chainTo(node) {
  const [parent] = node.parents;
  return parent && parent.across < node.across ? [...chainTo(parent), node] : [node];
}

function chainText(node, projectName) {
  const chain = chainTo(node);
  const words = (one) => (one.name === ROOT ? projectName : [one.name, one.version].filter(Boolean).join(" "));
  const others = node.parents.filter((one) => one !== chain.at(-2));
  const remarks = [
    GRAPH_KEY[node.kind],
    chain[0].name !== ROOT && `no requirement leads to ${chain[0].name} from the project; an extra may bring it in`,
    others.length > 0 && `${chain.length > 1 ? "also " : ""}required by ${others.map(words).join(", ")}`,
  ];
  const note = expandableText(remarks.filter(Boolean).join("; "));
  return [html("strong", {}, chain.map(words).join(" → ")), html("div", { class: "note" }, note)];
}

function graphBox(node, handlers) {
  const name = node.name.length > NODE.letters ? `…${node.name.slice(1 - NODE.letters)}` : node.name;
  const version = node.version && name.length + node.version.length < NODE.letters && ` ${node.version}`;
  return svg(
    "g",
    { class: node.kind, role: "button", tabindex: node.name === ROOT ? 0 : -1, "data-name": node.name, ...handlers },
    svg("title", {}, [node.name, node.version, GRAPH_KEY[node.kind]].filter(Boolean).join(" ")),
    svg("rect", { x: node.x, y: node.y, width: NODE.width, height: NODE.height, rx: 5 }),
    svg("text", { x: node.x + 8, y: node.y + 16 }, name, svg("tspan", {}, version)),
  );
}

function arrowHead(id) {
  const size = { viewBox: "0 0 8 8", markerWidth: 8, markerHeight: 8, markerUnits: "userSpaceOnUse" };
  return svg("marker", { id, ...size, refX: 8, refY: 4, orient: "auto" }, svg("polygon", { points: "0,0 8,4 0,8" }));
}

// `onPin` is told which package the reader chose. The `pin` that is returned shows one.
function dependencyGraph(audit, projectName, onPin) {
  const columns = graphColumns(audit);
  if (columns.length === 1) {
    return { parts: html("p", { class: "note" }, "It declares and needs no package."), pin() {} };
  }
  const nodes = graphNodes(columns);
  const all = [...nodes.values()];
  const edges = all.flatMap((from) =>
    from.children.map((name) => nodes.get(name)).map((to) => ({ from, to, path: graphEdge(from, to) })),
  );
  const chain = html("div", { class: "chain", role: "status" });
  let pinned;

  const light = (node) => edges.forEach(({ from, to, path }) => path.classList.toggle("lit", [from, to].includes(node)));
  const toggle = (node) => onPin(node === pinned || node.name === ROOT ? null : node.name);
  const bringIntoView = (node) => node.box.scrollIntoView({ block: "nearest", inline: "nearest" });

  // The graph is one stop for Tab, and the arrow keys move within it.
  function onKey(node, event) {
    const at = (across, down) => nodes.get(columns[across]?.[down]?.name);
    const moves = {
      ArrowUp: at(node.across, node.down - 1),
      ArrowDown: at(node.across, node.down + 1),
      ArrowLeft: chainTo(node).at(-2) ?? at(node.across - 1, 0),
      ArrowRight: nodes.get(node.children[0]) ?? at(node.across + 1, 0),
    };
    if (event.altKey) return; // Alt with an arrow is Back or Forward
    if (event.key in moves) moves[event.key]?.box.focus();
    else if (["Enter", " "].includes(event.key)) toggle(node);
    else return;
    event.preventDefault();
  }

  function onFocus(node) {
    all.forEach((one) => one.box.setAttribute("tabindex", one === node ? 0 : -1));
    light(node);
  }

  for (const node of all) {
    node.box = graphBox(node, {
      onclick: () => toggle(node),
      onkeydown: (event) => onKey(node, event),
      onfocus: () => onFocus(node),
      onblur: () => light(null),
      onmouseenter: () => light(node),
      onmouseleave: () => light(null),
    });
  }

  function pin(name) {
    const before = pinned;
    pinned = nodes.get(name);
    const way = pinned ? chainTo(pinned) : [];
    for (const { from, to, path } of edges) path.classList.toggle("chained", way[way.indexOf(to) - 1] === from);
    for (const node of all) node.box.setAttribute("aria-pressed", node === pinned);
    const help = "An arrow points to what is required. Click a package, or use the arrow keys and Enter, for its chain.";
    chain.replaceChildren(...(pinned ? chainText(pinned, projectName) : [html("span", { class: "note" }, help)]));
    if (pinned && pinned !== before) bringIntoView(pinned);
  }

  const size = {
    width: columns.length * NODE.column,
    height: 2 * NODE.margin + Math.max(...columns.map((column) => column.length - 1)) * NODE.row + NODE.height,
  };
  const picture = svg("svg", size, ["arrow", "lit-arrow"].map(arrowHead), edges.map((edge) => edge.path));
  fill(picture, {}, all.map((node) => node.box));
  const used = Object.entries(GRAPH_KEY).filter(([kind]) => all.some((one) => one.kind === kind));
  const parts = [
    graphSearch(all.slice(1), bringIntoView, onPin),
    chain,
    html("div", { class: "scroll graph" }, picture),
    html("div", { class: "legend" }, used.map(([kind, words]) => html("span", { class: `badge ${kind}` }, words))),
  ];
  return { parts, pin };
}

function graphSearch(packages, bringIntoView, onPin) {
  const count = html("span", { class: "note", role: "status" });
  let best;
  function oninput() {
    const text = folded(input.value.trim());
    const found = new Set(packages.filter((node) => folded(node.name).includes(text)));
    packages.forEach((node) => node.box.classList.toggle("faded", !found.has(node)));
    best = text && (packages.find((node) => folded(node.name) === text) ?? [...found][0]);
    count.textContent = text && `${found.size} found${best ? `; Enter pins ${printable(best.name)}` : ""}`;
    if (best) bringIntoView(best);
  }
  const onkeydown = (event) => event.key === "Enter" && best && onPin(best.name);
  const words = "Find a package";
  const input = html("input", { type: "search", placeholder: words, "aria-label": words, oninput, onkeydown });
  return html("div", { class: "find" }, input, count);
}

function graphEdge(from, to) {
  const [x1, y1, y2] = [from.x + NODE.width, from.y + NODE.height / 2, to.y + NODE.height / 2];
  const [x2, bend] = to.x > from.x ? [to.x, -40] : [to.x + NODE.width, 40];
  const kind = from.name === ROOT && to.kind === "missing" ? "missing" : "";
  // It ends straight, so that the arrow's head points into the box.
  const d = `M${x1} ${y1}C${x1 + 30} ${y1} ${x2 + bend} ${y2} ${x2 + bend / 4} ${y2}H${x2}`;
  return svg("path", { class: kind, d });
}
