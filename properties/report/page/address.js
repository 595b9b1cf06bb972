// Address keeps a view after the # of the page's address. A view is what the user has chosen: an event, by its index,
// the three filters, a unit and the zoom.
class Address {
  static keys = { owner: "app", type: "type", text: "text", unit: "unit" };

  // choices holds the values that this run has for owner, type and unit.
  constructor(data, choices, opening) {
    Object.assign(this, { data, choices, opening });
  }

  // read also names the parts of the address that it had to pass over.
  read() {
    const given = new URLSearchParams(location.hash.slice(1)), ignored = [];
    const take = (key, parse) => {
      const value = given.get(key) ? parse(given.get(key)) : undefined;
      if (given.get(key) && value === undefined) ignored.push(`${key}=${given.get(key)}`);
      return value;
    };
    const view = {
      event: take("event", (text) => {
        const index = this.data.events.findIndex((e) => String(e.seq) === text);
        return index < 0 ? undefined : index;
      }),
      zoom: take("zoom", (text) => (Number(text) >= 1 && Number(text) <= Timeline.mostZoom ? Number(text) : undefined)),
    };
    for (const [name, key] of Object.entries(Address.keys)) {
      view[name] = take(key, (text) => (name === "text" || this.choices[name].includes(text) ? text : undefined));
    }
    const valid = Object.entries(view).filter(([, value]) => value !== undefined);
    // An address that says anything, and names no application, is for all of them.
    return { view: { ...this.opening, ...(valid.length ? { owner: "" } : {}), ...Object.fromEntries(valid) }, ignored };
  }

  // A run of changes of one sort, such as typing, is a single entry in the history.
  write(view, sort) {
    const parts = [["event", this.data.events[view.event].seq], ...Object.entries(Address.keys).map(([name, key]) => [key, view[name]])];
    if (view.zoom > 1) parts.push(["zoom", view.zoom]);
    const hash = "#" + String(new URLSearchParams(parts.filter(([, value]) => value !== ""))).replaceAll("%2F", "/");
    if (hash === location.hash) return;
    if (sort && sort === this.lastSort) history.replaceState(null, "", hash);
    else history.pushState(null, "", hash);
    this.lastSort = sort;
  }

  onChange(show) {
    addEventListener("hashchange", () => {
      this.lastSort = undefined;
      show();
    });
  }
}
