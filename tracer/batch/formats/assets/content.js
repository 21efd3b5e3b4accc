// What the page was made from.

const content = JSON.parse(document.querySelector("#content").textContent);
const { projects, overall } = content;
const outcomes = Object.keys(overall.outcomes);
const distinct = (values) => [...new Set(values)].sort(inOrder);
const labels = [...new Set(projects.flatMap((project) => Object.keys(project.labels)))];
const pooled = projects.some((project) => project.run !== content.run);
const DEPTHS = ["exercised", "started", "imported", "none", "not run"];

function labelOf(project, name) {
  if (Object.hasOwn(project.labels, name)) return project.labels[name];
  return String((["ecosystem", "outcome", "run", "depth"].includes(name) && project[name]) || "(none)");
}

const kindWords = (kind) => (kind === "phantom" ? "phantom (declared, unused)" : kind);

const namesakes = new Map();
for (const project of projects) namesakes.set(project.project, [...(namesakes.get(project.project) ?? []), project]);

// One folder may hold projects of two ecosystems, and a pooled page has each once for every run.
function addressOf(project) {
  const others = namesakes.get(project.project);
  return {
    project: project.project,
    in: others.some((other) => other.ecosystem !== project.ecosystem) ? project.ecosystem : null,
    of: project.run === content.run ? null : project.run,
    pin: null,
  };
}

function projectAt(name, ecosystem, run) {
  return namesakes
    .get(name)
    ?.find((one) => (!ecosystem || one.ecosystem === ecosystem) && one.run === Number(run ?? content.run));
}

const projectLink = (project) => link(addressOf(project), { class: "link" }, project.project);
