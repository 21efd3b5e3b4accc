// The table of projects, filtered and sorted as the address says.

const PAGE = 50;

function tableColumns() {
  const largest = projects.reduce(
    (most, { figures }) => Math.max(most, figures.claimed ?? 0, figures.installed ?? 0),
    1,
  );
  const ran = projects.some((project) => project.depth !== "not run");
  // A label that is only a folder of the name would say the same thing twice.
  const telling = labels.filter((name) =>
    projects.some((one) => one.labels[name] && !one.project.split("/").includes(one.labels[name])),
  );
  const label = (name) => ({ title: name, minor: name !== "run", value: (one) => labelOf(one, name) });
  const figure = (name, title, kind) => ({ title, kind, figure: true, minor: true, value: (one) => one.figures[name] });
  const rankInState = (one) => (one.standing === "failed" ? 0 : one.outcome === "no-manifest" ? 2 : 1);
  const urgency = (one) => 3 * content.states.indexOf(one.state) + rankInState(one);
  const why = (one) => [expandableText(one.why), one.next.length > 0 && nextSteps(one.next, 2)];
  const attempts = (one) => one.attempts > 1 && html("div", { class: "note" }, `${one.attempts} attempts`);
  return [
    { title: "project", value: (one) => one.project, cell: projectLink },
    { title: "outcome", value: (one) => outcomes.indexOf(one.outcome), cell: (one) => badge(one.outcome) },
    { title: "what is wrong", value: urgency, cell: why, wide: true },
    ran && { title: "depth", value: (one) => DEPTHS.indexOf(one.depth), cell: (one) => [one.depth, attempts(one)] },
    ...[...(pooled ? ["run"] : []), ...telling, "ecosystem"].map(label),
    ...Object.entries(LAYERS)
      .filter(([layer]) => ran || layer === "claimed")
      .map(([layer, word]) => figure(layer, word, `badge ${layer}`)),
    ran && {
      title: "√ scale",
      minor: true,
      value: (one) => one.figures.inflation,
      cell: (one) => layerBars(one.figures, largest),
    },
    figure("gap", "gap"),
  ].filter(Boolean);
}

function showProjects() {
  const columns = tableColumns();
  const classOf = (column) => ["figure", "minor", "wide"].filter((name) => column[name]).join(" ");
  const [more, clear] = ["#more", "#clear"].map((selector) => document.querySelector(selector));
  let [sorted, direction, drawn] = [];

  function order(one, other) {
    const [a, b] = [sorted.value(one), sorted.value(other)];
    if (a == null || b == null) return (a == null) - (b == null); // the unknown go last either way
    return direction * (typeof a === "number" ? a - b : inOrder(a, b)) || inOrder(one.project, other.project);
  }

  function draw(found, limit) {
    const cell = (column, one) =>
      html("td", { class: classOf(column), "data-label": column.title }, (column.cell ?? column.value)(one));
    const row = (one) => html("tr", {}, columns.map((column) => cell(column, one)));
    show("#projects tbody", found.slice(0, limit).map(row));
    const shown = limit < found.length ? `; the first ${limit} are shown` : "";
    show("#shown", `${found.length} of ${projects.length} match${shown}`);
    more.hidden = limit >= found.length;
    more.onclick = () => draw(found, limit * 4);
  }

  const headers = columns.map((column) => {
    function onclick() {
      const descending = column === sorted ? direction > 0 : column.figure;
      go({ sort: `${descending ? "-" : ""}${column.title}` });
    }
    return html("th", { class: classOf(column) }, html("button", { class: column.kind ?? "", onclick }, column.title));
  });
  show("#filters", filterControls());
  show("#projects thead", html("tr", {}, headers));
  clear.onclick = () => go(withoutFilters());

  addressListeners.push((state) => {
    // Opening a project leaves the rows alone, so that the focus can return to its link.
    const wanted = JSON.stringify([...state].filter(([key]) => isFilter(key) || key === "sort"));
    if (wanted === drawn) return;
    drawn = wanted;
    const sort = state.get("sort") ?? "";
    sorted = columns.find((column) => column.title === sort.replace(/^-/, "")) ?? columns.find((column) => column.wide);
    direction = sort.startsWith("-") ? -1 : 1;
    const way = direction > 0 ? "ascending" : "descending";
    headers.forEach((header, index) => header.setAttribute("aria-sort", columns[index] === sorted ? way : "none"));
    clear.hidden = ![...state.keys()].some(isFilter);
    draw(matching(state).sort(order), PAGE);
  });
}
