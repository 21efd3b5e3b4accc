// Puts the page together.

const STATE_COLOURS = { "with problems": "red", undecided: "yellow", fine: "green" };
const scrollToSection = (id) => document.getElementById(id).scrollIntoView();

function card({ table: { title, head, rows, note, colour }, figures, ecosystems }) {
  const ofProjects = head[0] === "project";
  function cells([first, ...rest], index) {
    const project = ofProjects && projectAt(first, ecosystems[index]);
    return [project ? projectLink(project) : first, ...(ofProjects ? rest.map((text) => expandableText(text)) : rest)];
  }
  return html(
    "div",
    { class: head.length > 7 ? "card wide" : "card" },
    html("h2", { class: colour }, title),
    rows.length > 0 && table(head, rows.map(cells), { figures, stacked: ofProjects }),
    note && html("p", { class: "note" }, note),
  );
}

function showTiles() {
  const latest = projects.filter((project) => project.run === content.run);
  const parts = (name, value, colour, note) => [
    html("span", { class: "note" }, name),
    html("strong", { class: colour ?? "" }, value),
    html("span", { class: "note" }, note),
  ];
  function tile(name, members, state) {
    function onclick() {
      go({ ...withoutFilters(), state, "label.run": pooled && content.run });
      scrollToSection("projects");
    }
    const note = state ? percent(members.length / latest.length) : `in run ${content.run}`;
    return html("button", { class: "card", onclick }, parts(name, members.length, STATE_COLOURS[state], note));
  }
  const states = content.states.map((state) => [state, latest.filter((project) => project.state === state)]);
  const ran = overall.interval && projects.some((project) => project.depth !== "not run");
  const basis = ran && `${overall.passed} of ${overall.passed + overall.failed} decided runs passed`;
  show(
    "#tiles",
    tile("projects", latest, null),
    states.map(([state, members]) => members.length > 0 && tile(state, members, state)),
    ran && html("div", { class: "card" }, parts("executable reliability", percent(overall.reliability), "", basis)),
  );
}

function showCharts() {
  const groupings = [...new Set([content.by.join(","), ...labels, "ecosystem", "depth"])].filter(Boolean);
  const options = groupings.map((value) => [value, value.replaceAll(",", " and ")]);
  show("#group", choice("by", "by", options, groupings[0]));
  let drawn;
  addressListeners.push((state) => {
    const by = state.get("by") ?? groupings[0];
    if (by === drawn) return;
    drawn = by;
    const groups = outcomeCounts(projects, (project) => by.split(",").map((name) => labelOf(project, name)).join(" / "));
    show("#outcomes", outcomeBars(groups, outcomes));
    show("#outcome-values", countsTable(by, groups, outcomes));
  });
  show("#outcome-legend", outcomes.map((outcome) => badge(outcome, `${outcome} ${overall.outcomes[outcome]}`)));

  const seen = content.outcomes.filter((outcome) => content.trend.some((run) => outcome in run.outcomes));
  const runs = content.trend.map((run) => [`${run.run}, ${run.started.slice(0, 10)}`, run.outcomes]).reverse();
  show("#trend", trendChart(content.trend));
  show("#trend-legend", seen.map((outcome) => badge(outcome)));
  show("#trend-values", countsTable("run", runs, seen));
}

show("#title", content.heading.title);
show("#note", content.heading.note);
show("#scope", content.scope.join(" "));
show("#changes", content.changes.map(card));
show("#study", content.study.map(card));
for (const button of document.querySelectorAll("nav button")) {
  button.onclick = () => scrollToSection(button.value);
  button.hidden = !document.getElementById(button.value).childElementCount;
}
showTiles();
showCharts();
showProjects();
followProject();
drawFromAddress();
// A filter's address is for the list, which lies below the changes.
if ([...address().keys()].some(isFilter)) scrollToSection("projects");
