// EventList has elements only for the rows in view.
class EventList {
  static row = 20;

  constructor(data, choose) {
    this.data = data;
    this.box = document.getElementById("events");
    this.rows = document.getElementById("rows");
    this.box.addEventListener("scroll", () => this.draw());
    addEventListener("resize", () => this.choose(this.chosen));
    this.rows.addEventListener("click", (e) => e.target.dataset.event && choose(Number(e.target.dataset.event)));
  }

  show(filter) {
    this.filter = filter;
    this.rows.style.height = filter.events.length * EventList.row + "px";
    document.getElementById("count").textContent = `${filter.events.length} of ${this.data.events.length}`;
  }

  choose(event) {
    this.chosen = event;
    const y = this.filter.position(event) * EventList.row - this.box.scrollTop;
    if (y < 0 || y > this.box.clientHeight - EventList.row) this.box.scrollTop += y - this.box.clientHeight / 2;
    this.draw();
  }

  draw() {
    const first = Math.floor(this.box.scrollTop / EventList.row);
    this.rows.replaceChildren();
    this.filter.events.slice(first, first + this.box.clientHeight / EventList.row + 2).forEach((index, i) => {
      const e = this.data.events[index];
      const broke = this.filter.violations.some((v) => v.event === index);
      const className = broke ? "violation" : e.outcome ? "void" : "is-" + e.type;
      const row = element(this.rows, "div", `${clock(e.at).padStart(10)}  ${withOutcome(e)}`, className);
      Object.assign(row, { id: "event-" + e.seq, role: "option", ariaSelected: index === this.chosen, title: e.actor + ": " + e.text });
      row.dataset.event = index;
      row.style.top = (first + i) * EventList.row + "px";
    });
    this.box.setAttribute("aria-activedescendant", "event-" + this.data.events[this.chosen]?.seq);
  }
}

// withOutcome leaves out the reason for a refusal, which is the next event.
function withOutcome(e) {
  return e.outcome ? `(${e.outcome.split(":")[0]}) ${e.text}` : e.text;
}

// StepList adds to the steps that the page comes with.
class StepList {
  constructor(data, choose) {
    this.data = data;
    this.items = [...document.querySelectorAll(".steps li")];
    // Only the steps that ran have an event.
    this.events = data.events.flatMap((e, i) => (e.type === "step" ? [i] : []));
    this.items.forEach((item, i) => {
      item.value = i + 1;
      if (i >= this.events.length) return;
      Object.assign(item, { tabIndex: 0, role: "link" });
      // A click that ends a selection is not a choice.
      item.addEventListener("click", () => getSelection().isCollapsed && choose(this.events[i]));
      item.addEventListener("keydown", (e) => e.key === "Enter" && choose(this.events[i]));
    });
  }

  show(filter) {
    this.items.forEach((item, i) => (item.hidden = !filter.concerns(this.data.steps[i])));
    const shown = this.items.filter((item) => !item.hidden).length, note = document.querySelector(".steps .narrowed");
    if (note) note.textContent = shown < this.items.length ? `showing ${shown} for ${filter.owner}` : "";
  }

  choose(event) {
    const during = this.events.findLastIndex((index) => index <= event);
    this.items.forEach((item, i) => (item.ariaCurrent = i === during ? "step" : null));
    const item = this.items[during], list = item?.parentElement;
    if (item && !item.hidden && (item.offsetTop < list.scrollTop || item.offsetTop + item.offsetHeight > list.scrollTop + list.clientHeight)) {
      list.scrollTop = item.offsetTop - list.clientHeight / 2;
    }
  }
}
