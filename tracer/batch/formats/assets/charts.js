// The outcomes of each group, the trend over runs, and the three layers of a project.

const LAYERS = { claimed: "claimed", installed: "installed", runtime: "loaded" };

// Pairs of a group's name and its count of each outcome.
function outcomeCounts(projects, groupOf) {
  const groups = new Map();
  for (const project of projects) {
    const name = groupOf(project);
    if (!groups.has(name)) groups.set(name, {});
    groups.get(name)[project.outcome] = (groups.get(name)[project.outcome] ?? 0) + 1;
  }
  return [...groups].sort(([one], [other]) => inOrder(one, other));
}

const totalOf = (counts) => Object.values(counts).reduce((sum, count) => sum + count, 0);

// A chart's values, for a reader who cannot point at it.
function countsTable(title, groups, outcomes) {
  const rows = groups.map(([name, counts]) => [name, ...outcomes.map((one) => counts[one] ?? 0), totalOf(counts)]);
  const head = [title, ...outcomes, "total"];
  return table(head, rows, { figures: head.map((_, index) => index > 0) });
}

function outcomeBars(groups, outcomes) {
  return groups.map(([name, counts]) => {
    const total = totalOf(counts);
    const present = outcomes.filter((outcome) => counts[outcome]).map((outcome) => [outcome, counts[outcome]]);
    const parts = present.map(([outcome, count]) => {
      const title = `${outcome}: ${count} (${percent(count / total)})`;
      return html("i", { "data-outcome": outcome, title, style: { flex: count } }, count / total > 0.06 && count);
    });
    const spoken = present.map(([outcome, count]) => `${count} ${outcome}`).join(", ");
    return [
      html("span", { title: name }, name),
      html("div", { class: "stack", role: "img", "aria-label": spoken }, parts),
      html("span", { class: "note figure" }, total),
    ];
  });
}

function trendChart(trend) {
  const [width, height, left, top, bottom] = [560, 210, 40, 10, 176];
  const most = Math.max(1, ...trend.map((run) => totalOf(run.outcomes)));
  const magnitude = 10 ** Math.max(0, Math.floor(Math.log10(most / 4)));
  const step = [1, 2, 5, 10].map((factor) => factor * magnitude).find((size) => most / size <= 5);
  const ticks = Array.from({ length: Math.ceil(most / step) + 1 }, (_, index) => index * step);
  const y = (count) => bottom - (count / ticks.at(-1)) * (bottom - top);
  const slot = (width - left) / Math.max(trend.length, 6);
  const labelEvery = Math.ceil(trend.length / 10);

  const grid = ticks.map((tick) => [
    svg("line", { x1: left, x2: width, y1: y(tick), y2: y(tick) }),
    svg("text", { x: left - 6, y: y(tick) + 4, "text-anchor": "end" }, tick),
  ]);
  const columns = trend.map((run, index) => {
    const middle = left + (index + 0.5) * slot;
    let sum = 0;
    const parts = Object.entries(run.outcomes).map(([outcome, count]) => {
      sum += count;
      const box = { x: middle - slot * 0.34, y: y(sum), width: slot * 0.68, height: y(0) - y(count) };
      return svg("rect", { ...box, "data-outcome": outcome }, svg("title", {}, `run ${run.run}: ${count} ${outcome}`));
    });
    const caption = [`run ${run.run}`, run.started.slice(5, 10)].map((text, line) =>
      svg("text", { x: middle, y: bottom + 15 + 13 * line, "text-anchor": "middle" }, text),
    );
    return [parts, (trend.length - 1 - index) % labelEvery === 0 && caption];
  });
  return svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": "Outcomes by run" }, grid, columns);
}

// On a square-root scale, since one project may install a hundred times what another does.
function layerBars(figures, most) {
  const bars = Object.keys(LAYERS).map((layer) =>
    html("i", { class: layer, style: { width: `${100 * Math.sqrt((figures[layer] ?? 0) / most)}%` } }),
  );
  return html("div", { class: "layers", "aria-hidden": true }, bars);
}
