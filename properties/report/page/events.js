// Every text of the run reaches the page through here, and so stays text.
function element(parent, tag, text = "", className = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { textContent: text, className }));
}

// EventList has elements only for the rows in view.
class EventList {
  static row = 20;

  constructor(data, choose) {
    this.data = data;
    this.box = document.getElementById("events");
    this.rows = document.getElementById("rows");
    this.shown = [];
    this.chosen = 0;
    this.box.addEventListener("scroll", () => this.draw());
    this.rows.addEventListener("click", (e) => e.target.dataset.event && choose(Number(e.target.dataset.event)));
  }

  show(indexes) {
    this.shown = indexes;
    this.rows.style.height = indexes.length * EventList.row + "px";
    document.getElementById("count").textContent = `${indexes.length} of ${this.data.events.length}`;
    this.choose(this.chosen);
  }

  // position is that of the chosen event, or of the next one if it is filtered out.
  position() {
    return firstAtLeast(this.shown.length, (i) => this.shown[i], this.chosen);
  }

  neighbour(by) {
    const skipped = by > 0 && this.shown[this.position()] !== this.chosen ? 1 : 0;
    return this.shown[Math.max(0, Math.min(this.shown.length - 1, this.position() + by - skipped))];
  }

  choose(event) {
    this.chosen = event;
    const y = this.position() * EventList.row - this.box.scrollTop;
    if (y < 0 || y > this.box.clientHeight - EventList.row) this.box.scrollTop += y - this.box.clientHeight / 2;
    this.draw();
  }

  draw() {
    const first = Math.floor(this.box.scrollTop / EventList.row);
    this.rows.replaceChildren();
    this.shown.slice(first, first + this.box.clientHeight / EventList.row + 2).forEach((index, i) => {
      const e = this.data.events[index];
      const broke = this.data.violations.some((v) => v.event === index);
      const row = element(this.rows, "div", `${clock(e.at).padStart(10)}  ${e.text}`, broke ? "violation" : e.type);
      Object.assign(row, { id: "event-" + (index + 1), role: "option", ariaSelected: index === this.chosen, title: e.actor + ": " + e.text });
      row.dataset.event = index;
      row.style.top = (first + i) * EventList.row + "px";
    });
    this.box.setAttribute("aria-activedescendant", "event-" + (this.chosen + 1));
  }
}

function addTable(parent, heading, rows, className = "") {
  const table = element(parent, "table", "", className);
  const head = element(table, "tr");
  heading.forEach((name) => element(head, "th", name));
  return rows.map((cells) => {
    const row = element(table, "tr");
    return cells.map((cell) => element(row, "td", cell));
  });
}

function showDetail(data, index, owner) {
  const panel = document.getElementById("detail"), e = data.events[index];
  panel.replaceChildren();
  element(panel, "h2", e.text);
  element(panel, "p", `Event ${e.seq}, at ${clock(e.at)}, by ${e.actor}. For kubectl: squall serve scenario.yaml --at ${e.seq}`, "quiet");
  if (e.diff) {
    const text = (value) => (value === undefined ? "(none)" : JSON.stringify(value));
    for (const cells of addTable(panel, ["Field", "Before", "After"], e.diff.map((f) => [f.path, text(f.old), text(f.new)]), "diff")) {
      [cells[1].className, cells[2].className] = ["old", "new"];
    }
  }
  if (e.object) {
    const details = element(panel, "details");
    element(details, "summary", "The object");
    element(details, "pre", JSON.stringify(e.object, null, 2));
  }
  if (data.tables.length) showStatus(panel, data, index, owner);
}

function showStatus(panel, data, index, owner) {
  const most = 200, tables = data.tables.map(() => new Map());
  for (const row of data.rows) {
    if (row.event > index) break;
    if (owner && row.key.split("/")[0] !== owner) continue;
    if (row.cells) tables[row.table].set(row.key, row.cells);
    else tables[row.table].delete(row.key);
  }
  element(panel, "h2", ["juju status", owner, "at this moment"].filter(Boolean).join(" "));
  const order = new Intl.Collator("en", { numeric: true }).compare;
  tables.forEach((rows, i) => {
    if (rows.size) addTable(panel, data.tables[i], [...rows.keys()].sort(order).slice(0, most).map((key) => rows.get(key)), "status");
    if (rows.size > most) element(panel, "p", `and ${rows.size - most} more: choose an application to see them`, "quiet");
  });
  if (tables.every((rows) => !rows.size)) element(panel, "p", "No applications.", "quiet");
}
