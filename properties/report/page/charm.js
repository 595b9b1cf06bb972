// keptAt returns what the charms keep once an event has happened.
function keptAt(data, index) {
  const kept = new Map();
  for (const item of data.kept) {
    if (item.event > index) break;
    const key = JSON.stringify([item.sort, item.place, item.keeper, item.name]);
    if (item.value === null) kept.delete(key);
    else kept.set(key, item);
  }
  return [...kept.keys()].sort(naturally).map((key) => kept.get(key));
}

function showCharm(panel, data, index, units, unit, chooseUnit) {
  const heading = element(panel, "h2", "The charm of ");
  const select = Object.assign(element(heading, "select"), { id: "unit", ariaLabel: "Unit" });
  addOptions(select, units);
  select.value = unit;
  select.addEventListener("change", () => chooseUnit(select.value));
  heading.append(" at this moment");

  const kept = keptAt(data, index), own = (sort) => kept.filter((item) => item.sort === sort && item.keeper === unit);
  const joins = (item) => item.place.split(" ").some((end) => end.split(":")[0] === unit.split("/")[0]);
  showLog(panel, data.events.slice(0, index + 1).filter((e) => e.unit === unit && (e.type === "log" || e.type === "hook")), unit);
  showRelations(panel, kept.filter((item) => item.sort === "relation" && joins(item)));
  const runs = (service) => own("running").some((item) => item.place === service.place && item.name === service.name);
  showTexts(addFold(panel, "plan", "Pebble plan", true), own("plan"), (item) => (runs(item) ? ", running" : ", not running"));
  showTexts(addFold(panel, "files", `Files in its containers: ${own("file").length}`, false), own("file"), () => "");
}

function showLog(panel, events, unit) {
  const most = 200, fold = addFold(panel, "log", "Log and hooks", true);
  if (!events.length) return element(fold, "p", "None.", "quiet");
  // The box keeps its end in view, by a reversed column.
  const lines = element(element(fold, "div", "", "log"), "pre");
  if (events.length > most) element(lines, "div", `${events.length - most} earlier lines are among the events`, "quiet");
  for (const e of events.slice(-most)) {
    const text = e.type === "log" ? e.text.replace(unit + ": ", "") : e.text.replace(" of " + unit, "");
    element(lines, "div", `${clock(e.at)}  ${text}`, /^(error|hook fails):/.test(text) ? "broken" : e.type === "hook" ? "faint" : "");
  }
}

function showRelations(panel, items) {
  const fold = addFold(panel, "relations", "Relation data", true);
  for (const relation of distinct(items.map((item) => item.place))) {
    element(fold, "h3", relation);
    addTable(fold, ["Of", "Key", "Value"], items.filter((item) => item.place === relation).map((item) => [item.keeper, item.name, item.value]), "bags");
  }
  if (!items.length) element(fold, "p", "None.", "quiet");
}

function showTexts(fold, items, remark) {
  for (const item of items) {
    element(fold, "h3", `${item.name} in ${item.place}${remark(item)}`);
    element(fold, "pre", item.value);
  }
  if (!items.length) element(fold, "p", "None.", "quiet");
}
