"use strict";
const PAGE = 50;
const byId = (id) => document.getElementById(id);
const words = JSON.parse(byId("words").textContent);
const rows = JSON.parse(byId("rows").textContent); // in the order of their names
const form = byId("filters"), table = byId("plugins"), fields = [...form.elements];
let sort = "name", page = 1;
rows.forEach((row, index) => {
  row.index = index;
  row.text = [row.name, row.about, row.source, row.also].join(" ").toLowerCase();
});

// A plugin's text only ever becomes a text node.
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

const filters = () => Object.fromEntries(fields.map((field) => [field.name, field.value]));
const surfaces = () => (filters().surface || table.dataset.targets).split(" ");
const verdictOn = (row, surface) => row.verdicts[words.surfaces.indexOf(surface)];

function pluginCell(row) {
  const link = element("a", "", row.name);
  link.href = `plugins/${row.id}.html`;
  const stale = row.stale ? [" ", element("span", "stale", "stale")] : [];
  const unread = row.unread ? [" ", element("span", "stale", `${row.unread} unread`)] : [];
  return [link, ...unread, ...stale, " ", element("small", "", row.source), element("p", "about", row.about)];
}

// `first` is the direction of the first click: most reach, most findings and worst verdict come first.
function columns() {
  return [
    { key: "name", label: "Plugin", first: "", rank: (row) => row.index, cell: pluginCell },
    { key: "reach", label: "Reach", first: "-", rank: (row) => row.level * 2 + !row.complete,
      cell: (row) => [
        element("span", `reach level-${row.level}`, `${row.complete ? "" : "at least "}${row.level}: ${words.reach[row.level]}`),
        element("small", "effects", row.effects.map((kind) => words.effects[kind]).join(", ")),
      ] },
    ...surfaces().map((surface) => ({ key: surface, label: surface, first: "-",
      rank: (row) => verdictOn(row, surface) === "n/a" ? -1 : words.verdicts.indexOf(verdictOn(row, surface)),
      cell: (row) => [element("span", `verdict ${verdictOn(row, surface).replace("/", "-")}`, verdictOn(row, surface))] })),
    { key: "findings", label: "Findings", first: "-", rank: (row) => row.findings, cell: (row) => [String(row.findings)] },
  ];
}

// Over several surfaces, "works" must hold on all of them, and another verdict on any.
function matching() {
  const { q, verdict, reach, effect } = filters();
  const terms = q.toLowerCase().split(/\s+/), chosen = surfaces(), quantifier = verdict === "works" ? "every" : "some";
  return rows.filter((row) =>
    (!reach || (reach === "incomplete" ? !row.complete : row.level === Number(reach))) &&
    (!effect || row.effects.includes(effect)) &&
    (!verdict || chosen[quantifier]((surface) => verdictOn(row, surface) === verdict)) &&
    terms.every((term) => row.text.includes(term)));
}

function heading(column) {
  const button = element("button", "", column.label), cell = element("th", "", button);
  cell.scope = "col";
  if (sort.replace(/^-/, "") === column.key) cell.setAttribute("aria-sort", sort[0] === "-" ? "descending" : "ascending");
  button.id = `sort-${column.key}`;
  button.onclick = () => {
    sort = sort === column.key ? `-${column.key}` : sort === `-${column.key}` ? column.key : column.first + column.key;
    update(1);
    byId(button.id).focus();
  };
  return cell;
}

function draw() {
  const shown = columns(), found = matching(), pages = Math.max(1, Math.ceil(found.length / PAGE));
  const column = shown.find((one) => one.key === sort.replace(/^-/, ""));
  if (!column) sort = "name";
  for (const row of found) row.rank = (column ?? shown[0]).rank(row) * (sort[0] === "-" ? -1 : 1);
  found.sort((a, b) => a.rank - b.rank);
  page = Math.min(Math.max(page, 1), pages);
  table.tHead.rows[0].replaceChildren(...shown.map(heading));
  table.tBodies[0].replaceChildren(...found.slice((page - 1) * PAGE, page * PAGE).map((row) =>
    element("tr", "", ...shown.map((one) => {
      const cell = element("td", "", ...one.cell(row));
      cell.dataset.label = one.label;
      return cell;
    }))));
  const number = (value) => value.toLocaleString("en");
  byId("status").textContent = found.length ? `${number(found.length)} of ${number(rows.length)}` : "No plugin matches.";
  byId("clear").hidden = !fields.some((field) => field.value);
  byId("page").textContent = `Page ${page} of ${pages}`;
  byId("page").parentNode.hidden = pages === 1;
  byId("previous").disabled = page === 1;
  byId("next").disabled = page === pages;
}

function update(toPage) {
  page = toPage;
  draw();
  const state = { ...filters(), sort: sort === "name" ? "" : sort, page: page === 1 ? "" : page };
  history.replaceState(null, "", "#" + new URLSearchParams(Object.entries(state).filter(([, value]) => value)));
}

function readFragment() {
  const state = new URLSearchParams(location.hash.slice(1));
  for (const field of fields) {
    field.value = state.get(field.name) ?? "";
    if (field.selectedIndex === -1) field.value = "";
  }
  sort = state.get("sort") ?? "name";
  page = parseInt(state.get("page"), 10) || 1;
  draw();
}

function turn(by) {
  update(page + by);
  byId("status").focus();
  form.scrollIntoView();
}

form.oninput = () => update(1);
form.onsubmit = (event) => event.preventDefault();
byId("clear").onclick = () => { form.reset(); update(1); fields[0].focus(); };
byId("previous").onclick = () => turn(-1);
byId("next").onclick = () => turn(1);
addEventListener("hashchange", readFragment);
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === fields[0] || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  fields[0].focus();
});
readFragment();
