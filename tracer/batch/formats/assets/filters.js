// Which projects the address asks for. A kind of finding and a package must meet in one finding.

const folded = (name) => name.toLowerCase().replace(/[-_.]+/g, "-");
const packageNames = content.packages.map(folded);
const knownPackages = new Set(packageNames);
const findingWords = new Set(projects.flatMap((one) => one.findings.flatMap(([code, kind]) => [folded(code), kind])));
const SYNONYMS = new Map([
  ["unused", "phantom"],
  ["undeclared", "missing"],
]);
const labelFilters = [...new Set(["ecosystem", ...(pooled ? ["run"] : []), ...labels])];

const hasPackage = (project, name) => project.packages.some((index) => packageNames[index] === folded(name));
const hasFinding = (project, wanted, name) =>
  project.findings.some(
    ([code, kind, subject]) =>
      [folded(code), kind].includes(wanted) && (!name || folded(subject ?? "") === folded(name)),
  );

// Each word is taken for the most exact thing that it can be. Only the rest is looked for inside names and causes.
function searchTests(text) {
  const words = text.toLowerCase().split(/\s+/).filter(Boolean).map((word) => SYNONYMS.get(word) ?? word);
  const isKind = (word) => findingWords.has(word) || [...SYNONYMS.values()].includes(word);
  const subjects = words.filter((word) => !isKind(word) && knownPackages.has(folded(word)));
  const inName = (project, word) => project.project.toLowerCase().includes(word);
  return words.map((word) => (project) => {
    if (isKind(word) && !subjects.length) return hasFinding(project, word);
    if (isKind(word)) return subjects.every((name) => hasFinding(project, word, name));
    if (subjects.includes(word)) return hasPackage(project, word) || inName(project, word);
    if (outcomes.includes(word)) return project.outcome === word;
    if (DEPTHS.includes(word)) return project.depth === word;
    if (word.includes("=")) {
      return labelFilters.some((name) => `${name}=${labelOf(project, name)}`.toLowerCase() === word);
    }
    const values = labelFilters.map((name) => labelOf(project, name).toLowerCase());
    return inName(project, word) || values.includes(word) || project.cause.toLowerCase().includes(word);
  });
}

function matching(state) {
  const [kind, name] = [state.get("kind"), state.get("package")?.trim()];
  const tests = searchTests(state.get("q") ?? "");
  if (kind) tests.push((project) => hasFinding(project, kind, name));
  else if (name) tests.push((project) => hasPackage(project, name));
  for (const [key, value] of state) {
    if (["state", "outcome", "depth"].includes(key)) tests.push((project) => project[key] === value);
    if (key.startsWith("label.")) tests.push((project) => labelOf(project, key.slice("label.".length)) === value);
  }
  return projects.filter((project) => tests.every((test) => test(project)));
}

const isFilter = (key) => /^(q|kind|package|state|outcome|depth|label\..*)$/.test(key);
const withoutFilters = () => Object.fromEntries([...address().keys()].filter(isFilter).map((key) => [key, null]));

function filterControls() {
  function among(name, title, values, words = String) {
    const control = choice(name, title, [["", "any"], ...values.map((value) => [value, words(value)])]);
    // One value tells nothing apart, but a filter in force must be seen.
    const useless = values.length < (name === "kind" ? 1 : 2);
    addressListeners.push((state) => (control.hidden = useless && !state.has(name)));
    return control;
  }
  const present = (all, key) => all.filter((value) => projects.some((project) => project[key] === value));
  const suggestions = content.packages.map((value) => html("option", { value }));
  return [
    textBox("q", "search", { placeholder: "a name, or: missing flask" }),
    among("kind", "finding", distinct(projects.flatMap((one) => one.findings.map(([, kind]) => kind))), kindWords),
    textBox("package", "package", { list: "packages", placeholder: "its name" }),
    html("datalist", { id: "packages" }, suggestions),
    among("state", "state", present(content.states, "state")),
    among("outcome", "outcome", outcomes),
    among("depth", "depth", present(DEPTHS, "depth")),
    labelFilters.map((name) => among(`label.${name}`, name, distinct(projects.map((one) => labelOf(one, name))))),
  ];
}
