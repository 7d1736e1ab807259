/** Runs in the reviewer's browser. It draws one page of rows at a time, and only ever as text. */
export const PAGE_SCRIPT: string = String.raw`
"use strict";
const PAGE_SIZE = 100;
const [data, search, verdict, network, position, previous, next, rows, tiles] =
  ["data", "search", "verdict", "network", "position", "previous", "next", "rows", "tiles"]
    .map((id) => document.getElementById(id));
const routes = JSON.parse(data.textContent).map((fields) => {
  const [verdict, network, name, id, destination, reason, vm] = fields;
  return { verdict, network, name, id, destination, reason, vm, text: fields.join(" ").toLowerCase() };
});
let matching = routes;
let first = 0;

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function rowOf(route) {
  const cell = (className, text, detail) => element("td", className, text, element("small", "", detail));
  const slash = route.vm.lastIndexOf("/");
  return element("tr", route.verdict,
    element("td", "", element("span", "verdict", route.verdict)),
    cell("name", route.name, route.id && "id " + route.id),
    cell("name", route.destination, route.network),
    cell("name", route.vm.slice(slash + 1), route.vm.slice(0, Math.max(slash, 0))),
    element("td", "", route.reason));
}

function show(from) {
  first = from;
  const page = matching.slice(first, first + PAGE_SIZE);
  const number = (amount) => amount.toLocaleString("en-US");
  rows.replaceChildren(...page.map(rowOf));
  position.textContent = page.length === 0
    ? "No route matches"
    : number(first + 1) + "–" + number(first + page.length) + " of " + number(matching.length);
  previous.disabled = first === 0;
  next.disabled = first + PAGE_SIZE >= matching.length;
}

function filter() {
  const words = search.value.toLowerCase().replaceAll("gce://", "").split(/\s+/);
  matching = routes.filter((route) =>
    (verdict.value || route.verdict) === route.verdict &&
    (network.value || route.network) === route.network &&
    words.every((word) => route.text.includes(word)));
  for (const tile of tiles.children) tile.setAttribute("aria-pressed", tile.value === verdict.value);
  show(0);
}

for (const control of [search, verdict, network]) control.addEventListener("input", filter);
for (const tile of tiles.children) {
  tile.addEventListener("click", () => {
    verdict.value = verdict.value === tile.value ? "" : tile.value;
    filter();
  });
}
previous.addEventListener("click", () => show(first - PAGE_SIZE));
next.addEventListener("click", () => show(first + PAGE_SIZE));
// A browser restores the controls of a reloaded page only after this script has run.
addEventListener("pageshow", filter);
`;
