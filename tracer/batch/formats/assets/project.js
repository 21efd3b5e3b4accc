// One project's cause, next steps, findings, attempts, graph and output, in a dialog.

const TERMINAL_CODES = /\x1b(\[[0-9;?]*[ -/]*[@-~]|[=>78]|\(B)/g;
const DEPTH_MEANS = {
  none: "none: the run ended before it was seen to work",
  imported: "imported: its modules load, and nothing more was tried",
  started: "started: it listens or shows its help, and did no work",
  exercised: "exercised: it did work or took requests",
};

async function unpack(packed) {
  const bytes = Uint8Array.from(atob(packed), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
}

function findingsTable(findings) {
  if (!findings.length) return html("p", { class: "note" }, "None.");
  const place = ({ path, line }) => html("div", {}, line ? `${path}:${line}` : path);
  const rows = findings.map((finding) => [
    [html("span", { class: finding.severity }, finding.severity), ` ${finding.code} ${kindWords(finding.kind)}`],
    finding.package && html("strong", {}, finding.package),
    [finding.message, finding.hint && html("div", { class: "note" }, finding.hint)],
    finding.locations.length > 0 && expandable(finding.locations.map(place), 3),
  ]);
  return table(["finding", "package", "what", "where"], rows, { stacked: true });
}

function attemptsTable(attempts) {
  const rows = attempts.map((attempt, index) => [
    [`${index + 1}. `, html("code", {}, attempt.command)],
    attempt.supplied.join("; ") || "nothing",
    badge(attempt.outcome),
    attempt.cause,
  ]);
  return table(["command", "supplied", "outcome", "cause"], rows, { stacked: true });
}

function factList(project, audit) {
  const run = audit?.run;
  const exercise = run?.exercise && `; ${run.exercise.reached} of ${run.exercise.total} ${run.exercise.unit} reached`;
  const sizes = Object.entries(LAYERS).filter(([layer]) => layer in project.figures);
  const facts = {
    outcome: badge(project.outcome),
    cause: project.why && expandableText(project.why),
    next: project.next.length > 0 && expandable(project.next.map((step) => html("div", {}, step)), 3),
    depth: run ? DEPTH_MEANS[project.depth] + (exercise || "") : audit && "source read, nothing run",
    entry: run?.entry && `${run.entry.command} (${run.entry.reason})`,
    supplied: run?.supplied?.join("; "),
    ecosystem: [project.ecosystem, run?.language_version].filter(Boolean).join(" "),
    manifests: audit?.manifests?.join(", "),
    layers: sizes.map(([layer, word]) => `${project.figures[layer]} ${word}`).join(", "),
    labels: Object.entries(project.labels).map((pair) => pair.join("=")).join(", "),
    run: pooled && project.run,
    commit: project.commit,
  };
  const known = Object.entries(facts).filter(([, value]) => value);
  return html("dl", {}, known.map(([name, value]) => [html("dt", {}, name), html("dd", { "data-fact": name }, value)]));
}

function followProject() {
  const dialog = document.querySelector("#project");
  const close = () => go({ project: null, in: null, of: null, pin: null });
  const bar = (name) =>
    html("div", { class: "bar" }, html("h2", { id: "project-name" }, name), html("button", { onclick: close }, "Close"));
  const title = document.title;
  let [wanted, graph] = [];
  // Escape has closed it. When the address did, it may be open again by now.
  dialog.onclose = () => dialog.open || wanted === undefined || close();

  async function open(project) {
    const audit = project.packed && (await unpack(project.packed));
    if (project !== wanted) return; // the address moved on meanwhile
    const run = audit?.run;
    const text = run?.output?.replace(TERMINAL_CODES, "").replace(/\r\n?/g, "\n");
    const output = text && html("pre", { tabindex: 0 }, text);
    graph = audit && dependencyGraph(audit, project.project, (name) => go({ pin: name }, "pin"));
    show(
      "#project",
      bar(project.project),
      factList(project, audit),
      audit && [html("h3", {}, "Findings"), findingsTable(audit.findings)],
      run?.attempts?.length > 0 && [html("h3", {}, "Attempts"), attemptsTable(run.attempts)],
      output && [html("h3", {}, "The end of its output"), output],
      graph && [html("h3", {}, "Dependency graph"), graph.parts],
    );
    dialog.showModal();
    dialog.scrollTop = 0;
    if (output) output.scrollTop = output.scrollHeight;
    if (graph) graph.pin(address().get("pin"));
  }

  addressListeners.push((state) => {
    const name = state.get("project");
    const project = name ? (projectAt(name, state.get("in"), state.get("of")) ?? name) : undefined;
    document.title = name ? `${printable(name)} - ${title}` : title;
    if (project === wanted) return graph && graph.pin(state.get("pin"));
    [wanted, graph] = [project, null];
    if (project === undefined) return dialog.close();
    if (project !== name) return open(project);
    show("#project", bar(name), html("p", {}, "This page has no such project."));
    dialog.showModal();
  });
}
