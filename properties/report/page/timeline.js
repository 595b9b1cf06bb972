// Timeline draws only what is in view, so its cost does not grow with the run.
class Timeline {
  static longestGap = 4; // Seconds. Any longer time with no event is drawn as this.
  static top = 66;
  static mostZoom = 4096;
  static narrow = 640; // Below this width, a lane's name goes above its bars.

  constructor(data, point) {
    this.data = data;
    this.box = document.getElementById("timeline");
    this.canvas = document.getElementById("canvas");
    this.names = document.getElementById("names");
    this.pen = this.canvas.getContext("2d");
    this.zoom = 1;
    this.chosen = 0;
    this.places = new Float64Array(data.events.length);
    this.steps = [];
    this.gaps = [];
    data.events.forEach((e, i) => {
      const gap = i ? e.at - data.events[i - 1].at : 0;
      // Each event takes a little room, so that those of one instant keep their order.
      this.places[i] = i ? this.places[i - 1] + Math.min(gap, Timeline.longestGap) + 0.004 : 0;
      if (gap > 5 * Timeline.longestGap) this.gaps.push({ event: i, gap });
      if (e.type !== "step") return;
      const colour = e.outcome ? "quiet" : e.text.startsWith("fault ") ? "fault" : "step";
      this.steps.push({ event: i, text: `${this.steps.length + 1}. ${withOutcome(e)}`, colour });
    });
    this.length = this.places[this.places.length - 1] * 1.06 + 1;
    this.box.addEventListener("scroll", () => this.draw());
    this.canvas.addEventListener("click", (e) => e.offsetX >= this.left && point(this.under(e)));
    this.canvas.addEventListener("mousemove", (e) => {
      const { row, place } = this.under(e);
      this.canvas.title = row?.spans[place] ? describeBar(data.events, row, place) : "";
    });
    addEventListener("resize", () => this.layOut());
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.layOut());
  }

  show(filter) {
    const isMarked = (e) => (!e.passive || e.outcome) && filter.concerns(e);
    this.rows = rowsOf(filter.lanes);
    this.marks = this.steps.filter((step) => isMarked(this.data.events[step.event]));
    this.violations = filter.violations;
    const counts = [plural(filter.lanes.length, "lane"), plural(this.marks.length, "step"), plural(this.violations.length, "violation")];
    this.canvas.ariaLabel = `A timeline of ${counts.join(", ")}. The list below has its events.`;
    this.layOut();
  }

  layOut() {
    const probe = document.body.appendChild(document.createElement("i"));
    this.colours = {};
    for (const name of ["page", "panel", "line", "text", "quiet", "step", "fault", "alarm", "good", "busy", "bad", "leaving", "neutral"]) {
      probe.style.color = `var(--${name})`;
      this.colours[name] = getComputedStyle(probe).color;
    }
    probe.remove();
    const stacked = this.box.offsetWidth < Timeline.narrow, room = parseFloat(getComputedStyle(this.box).maxHeight) - 6;
    this.box.classList.toggle("stacked", stacked);
    this.row = stacked ? 36 : Math.max(17, Math.min(24, Math.floor((room - Timeline.top) / Math.max(this.rows.length, 1))));
    this.bar = stacked ? 18 : this.row;
    // Each size may bring or remove a scroll bar, which changes the next.
    const extent = document.getElementById("extent").style;
    Object.assign(extent, { height: Timeline.top + this.rows.length * this.row + 4 + "px", width: this.zoom * 100 + "%" });
    this.width = this.box.clientWidth;
    this.height = this.box.clientHeight;
    this.pen.font = "12px system-ui, sans-serif";
    const longest = this.rows.reduce((most, row) => Math.max(most, this.pen.measureText(row.name ?? row.heading).width), 0);
    this.left = stacked ? 0 : Math.floor(Math.min(longest + 72, this.width * 0.36));
    this.scale = ((this.width - this.left) * this.zoom) / this.length;
    extent.width = this.left + (this.width - this.left) * this.zoom + "px";
    Object.assign(this.canvas, { width: this.width * devicePixelRatio, height: this.height * devicePixelRatio });
    Object.assign(this.canvas.parentElement.style, { width: this.width + "px", height: this.height + "px" });
    Object.assign(this.names.style, { top: Timeline.top + "px", width: (this.left || this.width) + "px", lineHeight: this.bar + "px" });
    this.draw();
  }

  choose(event, zoom) {
    const zoomed = zoom !== this.zoom, lane = this.data.events[event].lane;
    Object.assign(this, { chosen: event, zoom });
    if (zoomed) this.layOut();
    if (zoomed || this.x(event) < this.left || this.x(event) > this.width) {
      this.box.scrollLeft = this.places[event] * this.scale - (this.width - this.left) / 2;
    }
    const row = lane && !this.still ? this.rows.findIndex((row) => row.id === lane) : -1;
    const y = row * this.row - this.box.scrollTop, room = this.height - Timeline.top - this.row;
    if (row >= 0 && (y < 0 || y > room)) this.box.scrollTop += y - room / 2;
    this.draw();
  }

  // holdingStill keeps the lanes under the pointer while an event is chosen.
  holdingStill(choose) {
    this.still = true;
    choose();
    this.still = false;
  }

  x(event) {
    return this.left + (event < this.places.length ? this.places[event] : this.length) * this.scale - this.box.scrollLeft;
  }

  // under returns the last event up to the pointer, its row, and the place of its bar there. A thin bar may be missed a little.
  under({ offsetX, offsetY }) {
    const row = offsetY < Timeline.top ? undefined : this.rows[Math.floor((offsetY + this.box.scrollTop - Timeline.top) / this.row)];
    const spans = row?.spans ?? [], placeAt = (x) => firstAtLeast(spans.length, (i) => this.x(spans[i].from), x) - 1;
    const near = [placeAt(offsetX + 1), placeAt(offsetX + 4), placeAt(offsetX + 4) - 1];
    const place = near.find((i) => spans[i]?.health && this.x(spans[i + 1]?.from ?? Infinity) > offsetX - 4);
    return { row, place, moment: Math.max(0, firstAtLeast(this.places.length, (i) => this.x(i), offsetX + 1) - 1) };
  }

  draw() {
    const { pen } = this, first = Math.floor(this.box.scrollTop / this.row);
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.textBaseline = "middle";
    pen.font = "12px system-ui, sans-serif";
    this.fill("page", 0, 0, this.width, this.height);
    this.names.replaceChildren();
    this.rows.slice(first, first + Math.ceil((this.height - Timeline.top) / this.row) + 1).forEach((row, i) => {
      const y = (first + i) * this.row - this.box.scrollTop;
      addLaneName(this.names, row).style.top = y + (row.heading ? this.row - this.bar : 0) + "px";
      this.drawSpans(row, Timeline.top + y + this.row - this.bar);
    });
    this.fill("panel", 0, 0, this.width, Timeline.top - 2);
    this.drawMarks();
    if (this.left) this.fill("panel", 0, 0, this.left - 2, this.height);
  }

  drawSpans({ heading, spans, sort }, y) {
    if (heading) this.fill("line", 0, y + this.bar / 2, this.width, 1);
    const failed = [];
    for (let i = Math.max(0, firstAtLeast(spans.length, (i) => this.x(spans[i].from), this.left) - 1); i < spans.length; i++) {
      const from = Math.max(this.left, this.x(spans[i].from));
      const width = Math.min(this.width, this.x(spans[i + 1]?.from ?? Infinity)) - from;
      if (from > this.width) break;
      if (!spans[i].health || width < 0) continue;
      this.fill(spans[i].health, from, y + 1, Math.max(width - 1, sort === "hooks" ? 2 : 1), this.bar - 2);
      this.write("text", spans[i].label, from + 3, y + this.bar / 2, width - 5);
      if (spans[i].health === "bad" && width < 4) failed.push(from);
    }
    // What went wrong must not be lost under its neighbours.
    for (const from of failed) this.fill("bad", from, y + 1, 3, this.bar - 2);
  }

  drawMarks() {
    const pen = this.pen;
    pen.font = "11px system-ui, sans-serif";
    let taken = -Infinity;
    for (const { event, gap } of this.gaps) {
      const x = (this.x(event - 1) + this.x(event)) / 2;
      if (x < this.left || x > this.width || x < taken) continue;
      for (let y = Timeline.top; y < this.height; y += 6) this.fill("quiet", x, y, 1, 1.5);
      this.write("quiet", gap < 120 ? Math.round(gap) + " s" : Math.round(gap / 60) + " min", x - 14, Timeline.top - 9, 60);
      taken = x + 50;
    }
    // A label goes on the first of three lines that has room for it.
    const free = [-Infinity, -Infinity, -Infinity];
    let last = -Infinity;
    for (const mark of this.marks) {
      const x = this.x(mark.event);
      if (x < this.left || x > this.width) continue;
      const line = free.findIndex((end) => end < x);
      if (x > last + 1) this.fill(mark.colour, x, line < 0 ? Timeline.top - 16 : 3 + line * 15, 1, this.marks.length > 40 ? 14 : this.height);
      last = x;
      if (line < 0) continue;
      const width = Math.min(pen.measureText(mark.text).width, 330);
      this.fill("panel", x + 1, 2 + line * 15, width + 5, 14);
      this.write(mark.colour, mark.text, x + 4, 9 + line * 15, 331);
      free[line] = x + width + 10;
    }
    pen.font = "bold 11px system-ui, sans-serif";
    taken = -Infinity;
    for (const v of this.violations) {
      const x = this.x(v.event), text = "✕ " + v.invariant, width = pen.measureText(text).width + 8;
      const start = Math.min(x, this.width - width);
      if (x < this.left || x > this.width) continue;
      this.fill("alarm", x - 1, Timeline.top - 17, 2, this.height);
      if (start < taken) continue;
      taken = start + width;
      this.fill("alarm", start, Timeline.top - 17, width, 15);
      this.write("page", text, start + 4, Timeline.top - 9, width);
    }
    if (!this.violations.some((v) => v.event === this.chosen)) this.fill("text", this.x(this.chosen) - 1, Timeline.top - 4, 2, this.height);
  }

  fill(colour, x, y, width, height) {
    this.pen.fillStyle = this.colours[colour];
    this.pen.fillRect(x, y, width, height);
  }

  write(colour, text, x, y, room) {
    if (room < 16) return;
    const width = this.pen.measureText(text).width;
    this.pen.fillStyle = this.colours[colour];
    this.pen.fillText(width <= room ? text : text.slice(0, Math.max(1, Math.floor((text.length * room) / width) - 2)) + "…", x, y, room);
  }
}
