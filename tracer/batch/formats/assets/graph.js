// A project's dependency graph, in columns by distance from the project.

const NODE = { width: 190, height: 24, column: 240, row: 31, margin: 12, letters: 27 };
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

function dependencyGraph(audit) {
  const columns = graphColumns(audit);
  if (columns.length === 1) return html("p", { class: "note" }, "It declares and needs no package.");
  const nodes = new Map();
  columns.forEach((column, across) =>
    column.forEach((one, down) =>
      nodes.set(one.name, { ...one, x: NODE.margin + across * NODE.column, y: NODE.margin + down * NODE.row }),
    ),
  );
  const edges = [...nodes.values()].flatMap((from) =>
    from.children.map((name) => ({ ends: [from.name, name], path: graphEdge(from, nodes.get(name)) })),
  );
  const light = (name) => edges.forEach(({ ends, path }) => path.classList.toggle("lit", ends.includes(name)));
  const boxes = [...nodes.values()].map((one) => {
    const name = one.name.length > NODE.letters ? `…${one.name.slice(1 - NODE.letters)}` : one.name;
    const version = one.version && name.length + one.version.length < NODE.letters && ` ${one.version}`;
    return svg(
      "g",
      { class: one.kind, onmouseenter: () => light(one.name), onmouseleave: () => light(null) },
      svg("title", {}, `${one.name} ${one.version ?? ""}`),
      svg("rect", { x: one.x, y: one.y, width: NODE.width, height: NODE.height, rx: 5 }),
      svg("text", { x: one.x + 8, y: one.y + 16 }, name, svg("tspan", {}, version)),
    );
  });
  const size = {
    width: columns.length * NODE.column,
    height: 2 * NODE.margin + Math.max(...columns.map((column) => column.length - 1)) * NODE.row + NODE.height,
  };
  const key = { claimed: "declared", runtime: "loaded", installed: "installed, not loaded" };
  Object.assign(key, { missing: "missing (needed, not declared)", phantom: "phantom (declared, unused)" });
  const used = Object.entries(key).filter(([kind]) => [...nodes.values()].some((one) => one.kind === kind));
  return [
    html(
      "div",
      { class: "scroll graph" },
      svg(
        "svg",
        size,
        edges.map((edge) => edge.path),
        boxes,
      ),
    ),
    html(
      "div",
      { class: "legend" },
      used.map(([kind, words]) => html("span", { class: `badge ${kind}` }, words)),
    ),
  ];
}

function graphEdge(from, to) {
  const [x1, y1, y2] = [from.x + NODE.width, from.y + NODE.height / 2, to.y + NODE.height / 2];
  const [x2, bend] = to.x > from.x ? [to.x, -26] : [to.x + NODE.width, 26];
  const kind = from.name === ROOT && to.kind === "missing" ? "missing" : "";
  return svg("path", { class: kind, d: `M${x1} ${y1}C${x1 + 26} ${y1} ${x2 + bend} ${y2} ${x2} ${y2}` });
}
