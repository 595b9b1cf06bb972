// firstAtLeast returns the first index whose value is not below a bound, in values that only rise.
function firstAtLeast(length, valueAt, bound) {
  let low = 0;
  for (let high = length; low < high; ) {
    const middle = (low + high) >> 1;
    if (valueAt(middle) < bound) low = middle + 1;
    else high = middle;
  }
  return low;
}

function clock(seconds) {
  return Math.floor(seconds / 60) + ":" + (seconds % 60).toFixed(3).padStart(6, "0");
}

// Timeline draws only what is in view, so its cost does not grow with the run.
class Timeline {
  static longestGap = 4; // Seconds. Any longer time with no event is drawn as this.
  static top = 66;

  constructor(data, choose) {
    this.data = data;
    this.box = document.getElementById("timeline");
    this.canvas = document.getElementById("canvas");
    this.zoom = 1;
    this.chosen = 0;
    this.lanes = [];
    this.places = new Float64Array(data.events.length);
    this.marks = [];
    this.gaps = [];
    let step = 0;
    data.events.forEach((e, i) => {
      const gap = i ? e.at - data.events[i - 1].at : 0;
      // Each event takes a little room, so that those of one instant keep their order.
      this.places[i] = i ? this.places[i - 1] + Math.min(gap, Timeline.longestGap) + 0.004 : 0;
      if (gap > 5 * Timeline.longestGap) this.gaps.push({ event: i, gap });
      if (e.type === "step") step++;
      if (e.type === "step" && !e.passive) this.marks.push({ event: i, text: step + ". " + e.text, colour: e.text.startsWith("fault ") ? "fault" : "step" });
    });
    this.length = (this.places[this.places.length - 1] || 0) * 1.06 + 1;
    this.box.addEventListener("scroll", () => this.draw());
    this.canvas.addEventListener("click", (e) => e.offsetX > this.left && choose(this.eventUnder(e)));
    this.canvas.addEventListener("mousemove", (e) => {
      const { lane, span } = this.under(e);
      this.canvas.title = lane?.spans ? lane.sort + " " + lane.name + (span?.label ? ": " + span.label : "") : "";
    });
    addEventListener("resize", () => this.layOut());
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.layOut());
  }

  show(lanes) {
    const several = lanes.some((lane) => lane.owner !== lanes[0].owner);
    this.lanes = lanes.flatMap((lane, i) => (several && lane.owner !== lanes[i - 1]?.owner ? [{ heading: lane.owner || "the cluster" }, lane] : [lane]));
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
    const room = Math.floor(innerHeight * 0.66) - 20;
    this.row = Math.max(11, Math.min(26, Math.floor((room - Timeline.top) / Math.max(this.lanes.length, 1))));
    const height = Timeline.top + this.lanes.length * this.row + 4;
    const extent = document.getElementById("extent").style;
    extent.height = height + "px";
    this.width = this.box.clientWidth;
    this.height = Math.min(height, room);
    this.left = Math.min(300, this.width / 3);
    this.scale = ((this.width - this.left) * this.zoom) / this.length;
    extent.width = Math.floor(this.left + this.length * this.scale) + "px";
    Object.assign(this.canvas, { width: this.width * devicePixelRatio, height: this.height * devicePixelRatio });
    Object.assign(this.canvas.style, { width: this.width + "px", height: this.height + "px" });
    this.draw();
  }

  zoomBy(factor) {
    this.zoom = Math.max(1, Math.min(4096, this.zoom * factor));
    this.layOut();
    this.centre();
  }

  centre() {
    this.box.scrollLeft = this.places[this.chosen] * this.scale - (this.width - this.left) / 2;
    this.draw();
  }

  choose(event) {
    this.chosen = event;
    if (this.x(event) < this.left || this.x(event) > this.width) this.centre();
    else this.draw();
  }

  x(event) {
    return this.left + (event < this.places.length ? this.places[event] : this.length) * this.scale - this.box.scrollLeft;
  }

  eventAt(x) {
    return Math.min(this.places.length - 1, firstAtLeast(this.places.length, (i) => this.x(i), x));
  }

  under(mouse) {
    const lane = mouse.offsetY < Timeline.top ? undefined : this.lanes[Math.floor((mouse.offsetY + this.box.scrollTop - Timeline.top) / this.row)];
    const spans = lane?.spans || [];
    return { lane, span: spans[firstAtLeast(spans.length, (i) => this.x(spans[i].from), mouse.offsetX + 2) - 1] };
  }

  // A click on a bar chooses the event that began it.
  eventUnder(mouse) {
    return this.under(mouse).span?.from ?? this.eventAt(mouse.offsetX);
  }

  draw() {
    const pen = (this.pen = this.canvas.getContext("2d"));
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.textBaseline = "middle";
    this.fill("page", 0, 0, this.width, this.height);
    const first = Math.floor(this.box.scrollTop / this.row);
    const inView = this.lanes.slice(first, first + Math.ceil(this.height / this.row));
    const yOf = (i) => Timeline.top + (first + i) * this.row - this.box.scrollTop;
    pen.font = Math.min(12, this.row - 1) + "px system-ui, sans-serif";
    inView.forEach((lane, i) => this.drawSpans(lane, yOf(i)));
    this.fill("panel", 0, 0, this.width, Timeline.top - 2);
    this.drawMarks();
    this.fill("panel", 0, 0, this.left - 2, this.height);
    pen.font = Math.min(12, this.row - 1) + "px system-ui, sans-serif";
    inView.forEach((lane, i) => {
      if (yOf(i) < Timeline.top - 2) return;
      const y = yOf(i) + this.row / 2;
      if (lane.heading) return this.write("step", lane.heading, 6, y, this.left - 12);
      this.write("quiet", lane.sort, 6, y, 48);
      this.write("text", lane.name, 56, y, this.left - 62);
    });
  }

  drawSpans(lane, y) {
    const spans = lane.spans || [];
    if (lane.heading) this.fill("line", 0, y + this.row / 2, this.width, 1);
    for (let i = Math.max(0, firstAtLeast(spans.length, (i) => this.x(spans[i].from), this.left) - 1); i < spans.length; i++) {
      const from = Math.max(this.left, this.x(spans[i].from));
      const width = Math.min(this.width, this.x(spans[i + 1]?.from ?? Infinity)) - from;
      if (from > this.width) break;
      if (!spans[i].health || width < 0) continue;
      this.fill(spans[i].health, from, y + 1, Math.max(width - 1, 1), this.row - 2);
      this.write("text", spans[i].label, from + 3, y + this.row / 2, width - 5);
    }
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
    for (const v of this.data.violations) {
      const x = this.x(v.event), text = "✕ " + v.invariant, width = pen.measureText(text).width + 8;
      const start = Math.min(x, this.width - width);
      if (x < this.left || x > this.width) continue;
      this.fill("alarm", x - 1, Timeline.top - 17, 2, this.height);
      if (start < taken) continue;
      taken = start + width;
      this.fill("alarm", start, Timeline.top - 17, width, 15);
      this.write("page", text, start + 4, Timeline.top - 9, width);
    }
    if (!this.data.violations.some((v) => v.event === this.chosen)) this.fill("text", this.x(this.chosen) - 1, Timeline.top - 4, 2, this.height);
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
