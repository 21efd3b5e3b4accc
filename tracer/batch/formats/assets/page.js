// Puts the page together, and keeps the table of projects sorted and filtered.

const content = JSON.parse(document.querySelector("#content").textContent);
const { projects, overall } = content;
const outcomes = Object.keys(overall.outcomes);
const labels = [...new Set(projects.flatMap((project) => Object.keys(project.labels)))];
const byName = new Map(projects.map((project) => [project.project, project]));
const PAGE = 50;

const projectLink = (project) =>
  html("button", { class: "link", onclick: () => openProject(project) }, project.project);
const labelOf = (project, name) =>
  String(Object.hasOwn(project.labels, name) ? project.labels[name] : (project[name] ?? "(none)"));

function card({ table: { title, head, rows, note, colour }, figures }) {
  const linked = (name) => (head[0] === "project" && byName.has(name) ? projectLink(byName.get(name)) : name);
  return html(
    "div",
    { class: head.length > 7 ? "card wide" : "card" },
    html("h2", { class: colour }, title),
    rows.length > 0 &&
      table(
        head,
        rows.map(([first, ...rest]) => [linked(first), ...rest]),
        figures,
      ),
    note && html("p", { class: "note" }, note),
  );
}

function showTiles() {
  const tile = (name, value, colour = "", note = "") =>
    html(
      "div",
      { class: "card" },
      html("span", { class: "note" }, name),
      html("strong", { class: colour }, value),
      html("span", { class: "note" }, note),
    );
  const [right, wrong] = ["check-passed", "check-failed"].map((outcome) => overall.outcomes[outcome] ?? 0);
  const counts = [
    ["passed", overall.passed, "green"],
    ["passed the check", right, "green"],
    ["failed", overall.failed, "red"],
    ["failed the check", wrong, "red"],
    ["undecided", overall.undecided, "yellow"],
    ["no manifest", overall.outcomes["no-manifest"]],
    ["not audited yet", overall.outcomes.pending],
  ];
  const ran = overall.interval && !right && !wrong;
  show(
    "#tiles",
    tile("projects", overall.total),
    counts
      .filter(([, count]) => count)
      .map(([name, count, colour]) => tile(name, count, colour, percent(count / overall.total))),
    ran &&
      tile(
        "executable reliability",
        percent(overall.reliability),
        "",
        `95%: ${overall.interval.map(percent).join(" to ")}`,
      ),
  );
}

function showCharts() {
  const choices = [...new Set([content.by.join(","), ...labels, "ecosystem"])].filter(Boolean);
  const choice = show(
    "#group",
    choices.map((value) => html("option", { value }, value.replaceAll(",", " and "))),
  );
  choice.onchange = () => {
    const groupOf = (project) =>
      choice.value
        .split(",")
        .map((name) => labelOf(project, name))
        .join(" / ");
    show("#outcomes", outcomeBars(projects, groupOf, outcomes));
  };
  choice.onchange();
  show(
    "#outcome-legend",
    outcomes.map((outcome) => badge(outcome, `${outcome} ${overall.outcomes[outcome]}`)),
  );
  show("#trend", trendChart(content.trend));
  const seen = Object.keys(content.standings).filter((outcome) => content.trend.some((run) => outcome in run.outcomes));
  show(
    "#trend-legend",
    seen.map((outcome) => badge(outcome)),
  );
}

function tableColumns() {
  const largest = projects.reduce(
    (most, { figures }) => Math.max(most, figures.claimed ?? 0, figures.installed ?? 0),
    1,
  );
  const pooled = projects.some((project) => project.run !== projects[0].run);
  // A label that is only a folder of the name would say the same thing twice.
  const telling = labels.filter((name) =>
    projects.some((one) => one.labels[name] && !one.project.split("/").includes(one.labels[name])),
  );
  const figure = (name, title, kind = "") => ({ title, kind, figure: true, value: (project) => project.figures[name] });
  return [
    { title: "project", value: (project) => project.project, cell: projectLink },
    ...[...(pooled ? ["run"] : []), ...telling].map((name) => ({ title: name, value: (one) => labelOf(one, name) })),
    { title: "ecosystem", value: (project) => project.ecosystem },
    { title: "outcome", value: (project) => outcomes.indexOf(project.outcome), cell: (one) => badge(one.outcome) },
    ...Object.entries(LAYERS).map(([layer, word]) => figure(layer, word, `badge ${layer}`)),
    {
      title: "layers (√ scale)",
      value: (one) => one.figures.inflation,
      cell: (one) => layerBars(one.figures, largest),
    },
    figure("gap", "gap"),
    { title: "why", value: (project) => project.why || null },
  ];
}

function showProjects() {
  const columns = tableColumns();
  const [filter, more] = ["#filter", "#more"].map((selector) => document.querySelector(selector));
  const choice = show(
    "#outcome",
    html("option", { value: "" }, "every outcome"),
    outcomes.map((one) => html("option", {}, one)),
  );
  const searched = new Map(
    projects.map((one) => {
      const words = [one.project, one.ecosystem, one.outcome, one.cause, one.problems, one.claimed, one.missing];
      return [one, [words, Object.entries(one.labels).map((pair) => pair.join("="))].flat(2).join(" ").toLowerCase()];
    }),
  );
  let [sorted, direction, limit] = [columns[0], 1, PAGE];

  function order(one, other) {
    const [a, b] = [sorted.value(one), sorted.value(other)];
    if (a == null || b == null) return (a == null) - (b == null); // the unknown go last either way
    return direction * (typeof a === "number" ? a - b : inOrder(a, b));
  }

  function draw(newLimit = PAGE) {
    limit = newLimit;
    const words = filter.value.toLowerCase().split(/\s+/);
    const matching = projects
      .filter(
        (one) => [one.outcome, ""].includes(choice.value) && words.every((word) => searched.get(one).includes(word)),
      )
      .sort(order);
    const cell = (column, one) =>
      html("td", column.figure ? { class: "figure" } : {}, (column.cell ?? column.value)(one));
    show(
      "#projects tbody",
      matching.slice(0, limit).map((one) =>
        html(
          "tr",
          {},
          columns.map((column) => cell(column, one)),
        ),
      ),
    );
    show("#shown", `${Math.min(limit, matching.length)} of ${matching.length} shown`);
    more.hidden = limit >= matching.length;
    const sort = direction > 0 ? "ascending" : "descending";
    headers.forEach((header, index) => header.setAttribute("aria-sort", columns[index] === sorted ? sort : "none"));
  }

  const headers = columns.map((column) => {
    function onclick() {
      direction = column === sorted ? -direction : column.figure ? -1 : 1;
      sorted = column;
      draw();
    }
    return html(
      "th",
      column.figure ? { class: "figure" } : {},
      html("button", { class: column.kind ?? "", onclick }, column.title),
    );
  });
  show("#projects thead", html("tr", {}, headers));
  filter.oninput = choice.onchange = () => draw();
  more.onclick = () => draw(limit * 4);
  draw();
}

show("#title", content.heading.title);
show("#note", content.heading.note);
show("#changes", content.changes.map(card));
document.querySelector("a[href='#changes']").hidden = !content.changes.length;
showTiles();
showCharts();
showProjects();
show("#study", content.study.map(card));
