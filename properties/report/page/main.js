async function load() {
  const text = atob(document.getElementById("data").textContent.replaceAll("-", "+").replaceAll("_", "/"));
  const packed = new Blob([Uint8Array.from(text, (c) => c.charCodeAt(0))]);
  const data = await new Response(packed.stream().pipeThrough(new DecompressionStream("gzip"))).json();
  for (const key in data) data[key] ??= [];
  return data;
}

// Page shows a view. Whatever the user does goes through go, so that the address always has it.
class Page {
  constructor(data) {
    this.data = data;
    this.texts = new Texts(data);
    this.inputs = { text: document.getElementById("search"), owner: document.getElementById("owner"), type: document.getElementById("type") };
    this.panel = document.getElementById("detail");
    this.notice = document.getElementById("notice");
    this.timeline = new Timeline(data, (spot) => this.point(spot));
    this.list = new EventList(data, (event) => this.go({ event }));
    this.steps = new StepList(data, (event) => this.reveal(event));
    this.choices = {
      owner: distinct([...data.lanes.map((lane) => lane.owner), ...data.events.flatMap((e) => e.owners ?? [])]),
      type: distinct(data.events.map((e) => e.type)),
      unit: distinct(data.lanes.map((lane) => lane.hooks && lane.name)),
    };
    addOptions(this.inputs.owner, this.choices.owner);
    addOptions(this.inputs.type, this.choices.type);
    const [first] = data.violations;
    this.address = new Address(data, this.choices, {
      event: first?.event ?? data.events.length - 1, type: "", text: "", unit: "", zoom: 1,
      owner: this.choices.owner.length > 2 && this.choices.owner.includes(first?.owner) ? first.owner : "",
    });
    this.address.onChange(() => this.open());
    this.listen();
    this.open();
  }

  open() {
    const { view, ignored } = this.address.read();
    this.show(view);
    if (ignored.length) this.say(`This run has no ${ignored.join(" and no ")}, so that part of the address is ignored.`);
  }

  // sort is as in Address.write. Browsers limit how often an address may change, so it waits while a key is held.
  go(change, sort) {
    if (Object.values(change).includes(undefined)) return;
    this.show({ ...this.view, ...change });
    this.unwritten = () => this.address.write(this.view, sort);
    if (!this.held) this.writeAddress();
  }

  writeAddress() {
    this.unwritten?.();
    this.unwritten = undefined;
  }

  show(view) {
    this.view = view;
    if (!this.filter?.isFor(view)) {
      this.filter = new Filter(this.data, this.texts, view);
      for (const [name, input] of Object.entries(this.inputs)) if (input.value !== view[name]) input.value = view[name];
      for (const part of [this.timeline, this.list, this.steps]) part.show(this.filter);
    }
    // The view keeps an event that is hidden, and so comes back to it when the filter goes.
    this.chosen = this.filter.nearest(view.event);
    this.timeline.choose(this.chosen ?? view.event, view.zoom);
    this.list.choose(this.chosen);
    this.steps.choose(this.chosen ?? view.event);
    this.showPanel();
    this.say("");
  }

  showPanel() {
    const { data, panel, view, chosen } = this, e = data.events[chosen];
    const focused = panel.contains(document.activeElement) && (document.activeElement.id || panel.id);
    panel.replaceChildren();
    if (!e) {
      element(panel, "h2", "No event matches");
      return addButton(panel, "Clear the filters", () => this.go({ owner: "", type: "", text: "" }));
    }
    showEvent(panel, e);
    if (chosen !== view.event) element(panel, "p", `The filter hides event ${data.events[view.event].seq}. This is the nearest that it shows.`, "quiet");
    const units = this.choices.unit.filter((unit) => !view.owner || unit.startsWith(view.owner + "/"));
    if (units.length) showCharm(panel, data, chosen, units, this.unitAmong(units, e), (unit) => this.go({ unit }));
    if (data.tables.length) showStatus(panel, data, chosen, view.owner);
    showServe(panel, e);
    markWords(panel, this.filter.words);
    if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
  }

  // unitAmong prefers the one that the user chose, then the event's, and then one that its violation names.
  unitAmong(units, e) {
    const lane = this.data.lanes.find((lane) => lane.id === e.lane);
    const named = this.data.violations.filter((v) => v.event === this.chosen).flatMap((v) => v.names ?? []);
    const likely = [this.view.unit, e.unit, lane?.name, ...named].find((unit) => units.includes(unit));
    return likely ?? units.find((unit) => e.owners?.includes(unit.split("/")[0])) ?? units[0];
  }

  say(text) {
    this.notice.replaceChildren(text);
  }

  // reveal chooses an event, and clears the filters that hide it.
  reveal(event, sort) {
    const names = this.filter.inTheWayOf(event);
    this.go({ event, ...Object.fromEntries(names.map((name) => [name, ""])) }, names.length ? undefined : sort);
    const called = { owner: "application", type: "type", text: "text" };
    if (names.length) this.say(`The filter by ${names.map((name) => called[name]).join(" and ")} hid this event, and is cleared. Go back to restore it.`);
  }

  // point chooses the moment that was clicked in the timeline, or the end of a hook.
  point({ moment, row, place }) {
    const span = row?.spans[place], end = row?.spans[place + 1]?.from, isHook = span && row.sort === "hooks";
    let event = isHook && end < this.data.events.length ? end : Math.max(moment, span?.from ?? 0);
    while (event > 0 && !this.filter.concerns(this.data.events[event])) event--;
    this.timeline.holdingStill(() => this.go({ event, unit: this.choices.unit.includes(row?.unit) ? row.unit : this.view.unit }));
    if (!span) return;
    this.say("");
    element(this.notice, "i", "", "swatch " + span.health);
    this.notice.append(describeBar(this.data.events, row, place) + (isHook ? ". Its end is chosen. " : ". "));
    addButton(this.notice, "Go to its start", () => this.reveal(span.from));
    if (!isHook && this.data.events[end]) addButton(this.notice, "Go to its end", () => this.reveal(end));
  }

  // nextViolation never leaves the application, and clears the other filters only if they hide every violation.
  nextViolation() {
    const own = this.filter.violations.map((v) => v.event).sort((a, b) => a - b);
    const shown = own.filter((event) => !this.filter.inTheWayOf(event).length), events = shown.length ? shown : own;
    const others = this.data.violations.length;
    if (events.length) this.reveal(events.find((event) => event > this.chosen) ?? events[0]);
    else this.say(others ? `Nothing broke for ${this.view.owner}. Choose all applications to see ${plural(others, "violation")}.` : "Nothing broke.");
  }

  // stepStarts returns the first event shown from each step on.
  stepStarts() {
    const { filter } = this;
    return this.steps.events.filter((i) => filter.concerns(this.data.events[i])).map((i) => filter.events[filter.position(i)]);
  }

  zoomBy(factor) {
    this.go({ zoom: Math.max(1, Math.min(Timeline.mostZoom, this.view.zoom * factor)) }, "zoom");
  }

  listen() {
    const on = (id, name, act) => document.getElementById(id).addEventListener(name, act);
    for (const [name, input] of Object.entries(this.inputs)) {
      input.addEventListener("input", () => this.go({ [name]: input.value }, name === "text" ? "typing" : undefined));
    }
    on("filters", "submit", (e) => e.preventDefault());
    on("zoom-in", "click", () => this.zoomBy(2));
    on("zoom-out", "click", () => this.zoomBy(0.5));
    on("theme", "click", () => {
      const root = document.documentElement.dataset;
      root.theme = (root.theme ? root.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches) ? "light" : "dark";
      this.timeline.layOut();
    });
    listenToKeys(this);
  }
}

function listenToKeys(page) {
  const goTo = (event) => page.go({ event }, "keys");
  const move = (by) => () => goTo(page.filter.neighbour(page.chosen, by));
  const anywhere = {
    j: move(1), k: move(-1), v: () => page.nextViolation(), "/": () => page.inputs.text.focus(),
    "]": () => goTo(page.stepStarts().find((i) => i > page.chosen)),
    "[": () => goTo(page.stepStarts().findLast((i) => i < page.chosen)),
    "+": () => page.zoomBy(2), "=": () => page.zoomBy(2), "-": () => page.zoomBy(0.5),
  };
  // Outside the list, these scroll whatever has the focus.
  const inList = {
    ...anywhere, ArrowDown: move(1), ArrowUp: move(-1), PageDown: move(15), PageUp: move(-15), End: move(Infinity), Home: move(-Infinity),
  };
  addEventListener("keydown", (e) => {
    page.held = e.repeat;
    if (e.target === page.inputs.text && (e.key === "Enter" || e.key === "Escape")) page.list.box.focus();
    const keys = e.target === page.list.box ? inList : anywhere;
    if (e.target.matches("input, select") || e.ctrlKey || e.metaKey || e.altKey || !Object.hasOwn(keys, e.key)) return;
    e.preventDefault();
    keys[e.key]();
  });
  for (const name of ["keyup", "blur"]) {
    addEventListener(name, () => {
      page.held = false;
      page.writeAddress();
    });
  }
}

// A run folder that has another name than it was saved with has been taken out of its campaign.
const campaign = document.getElementById("campaign");
if (campaign && !ownFolder()?.endsWith("/" + campaign.dataset.folder)) campaign.remove();

if (document.getElementById("data")) {
  load().then((data) => {
    new Page(data);
    document.body.dataset.ready = "";
  });
}
