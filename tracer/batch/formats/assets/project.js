// One project's facts, findings, graph and output, in a dialog.

async function unpack(packed) {
  const bytes = Uint8Array.from(atob(packed), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
}

function findingsTable(findings) {
  if (!findings.length) return html("p", { class: "note" }, "None.");
  const place = ({ path, line }) => html("div", {}, line ? `${path}:${line}` : path);
  const rows = findings.map((finding) => [
    html("span", { class: finding.severity }, finding.severity),
    [finding.code, " ", finding.kind === "phantom" ? "phantom (declared, unused)" : finding.kind],
    html("strong", {}, finding.package),
    [
      finding.locations.slice(0, 3).map(place),
      finding.locations.length > 3 && `and ${finding.locations.length - 3} more`,
    ],
    [finding.message, html("div", { class: "note" }, finding.hint)],
  ]);
  return table(["severity", "kind", "package", "where", "what"], rows);
}

async function openProject(project) {
  const audit = project.packed && (await unpack(project.packed));
  const run = audit?.run;
  const sizes = Object.entries(LAYERS).filter(([layer]) => layer in project.figures);
  const facts = {
    outcome: badge(project.outcome),
    cause: project.cause,
    ecosystem: [project.ecosystem, run?.language_version].filter(Boolean).join(" "),
    manifests: audit?.manifests?.join(", "),
    entry: run?.entry && `${run.entry.command} (${run.entry.reason})`,
    layers: sizes.map(([layer, word]) => `${project.figures[layer]} ${word}`).join(", "),
    labels: Object.entries(project.labels)
      .map((pair) => pair.join("="))
      .join(", "),
    commit: project.commit,
  };
  const known = Object.entries(facts).filter(([, value]) => value);
  const close = html("button", { onclick: () => dialog.close() }, "Close");
  const dialog = show(
    "#project",
    html("div", { class: "bar" }, html("h2", { id: "project-name" }, project.project), close),
    html(
      "dl",
      {},
      known.map(([name, value]) => [html("dt", {}, name), html("dd", {}, value)]),
    ),
    audit && [html("h3", {}, "Findings"), findingsTable(audit.findings)],
    audit && [html("h3", {}, "Dependency graph"), dependencyGraph(audit)],
    run?.output && [html("h3", {}, "The end of its output"), html("pre", {}, run.output.replaceAll("\r\n", "\n"))],
  );
  if (!dialog.open) dialog.showModal();
}
