// fieldsOf returns a path and a value for each field that has one. Every Service has an empty loadBalancer.
function fieldsOf(value, path = "") {
  if (value === undefined || value === null) return [];
  if (typeof value !== "object") return [`${path}: ${JSON.stringify(value)}`];
  return Object.entries(value).flatMap(([key, inner]) => fieldsOf(inner, Array.isArray(value) ? `${path}[${key}]` : `${path}.${key}`));
}

// Texts holds all that the page shows of each event and lane, in small letters.
class Texts {
  constructor(data) {
    this.data = data;
  }

  // finder returns a test of an event's index for a word. A word that the list itself has somewhere, such as
  // "modified", is not sought in whole objects, where it would be found by chance.
  finder(word) {
    // The texts are put together at the first search, which a long run may never see.
    this.shown ??= this.gather();
    if (this.data.events.some((e) => e.text.toLowerCase().includes(word))) return (i) => this.shown[i].includes(word);
    this.objects ??= this.data.events.map((e) => fieldsOf(e.object).join("\n").toLowerCase());
    return (i) => this.shown[i].includes(word) || this.objects[i].includes(word);
  }

  gather() {
    const { events, rows, lanes, kept } = this.data;
    const texts = events.map((e) => [clock(e.at), e.actor, e.text, e.outcome, e.detail]);
    events.forEach((e, i) => e.diff?.forEach((f) => texts[i].push(f.path, f.path.replaceAll("\\", ""), JSON.stringify(f.old), JSON.stringify(f.new))));
    for (const row of rows) texts[row.event].push(...(row.cells ?? []));
    for (const item of kept) texts[item.event].push(item.name, item.value);
    for (const span of lanes.flatMap((lane) => [...lane.spans, ...(lane.hooks ?? [])])) texts[span.from]?.push(span.label);
    for (const v of this.data.violations) texts[v.event].push(v.invariant);
    return texts.map((parts) => parts.join("\n").toLowerCase());
  }

  ofLane(lane) {
    return [lane.sort + "/" + lane.name, ...lane.spans.map((span) => span.label)].join("\n").toLowerCase();
  }
}

// Filter is what a view leaves of the run.
class Filter {
  constructor(data, texts, { owner, type, text }) {
    Object.assign(this, { data, owner, type, text, words: text.toLowerCase().split(/\s+/).filter(Boolean) });
    const found = new Set(), isNamed = (lane) => this.words.every((word) => texts.ofLane(lane).includes(word));
    this.finders = this.words.map((word) => texts.finder(word));
    this.events = [];
    data.events.forEach((e, i) => {
      if (!this.concerns(e) || !this.hasWords(i)) return;
      found.add(e.lane);
      if (this.hasType(e)) this.events.push(i);
    });
    const own = data.lanes.filter((lane) => !owner || lane.owner === owner);
    const matching = this.words.length ? own.filter((lane) => found.has(lane.id) || isNamed(lane)) : own;
    // Events that are on no lane are still worth seeing against all of them.
    this.lanes = matching.length ? matching : own;
    this.violations = data.violations.filter((v) => !owner || !v.owner || v.owner === owner);
  }

  isFor({ owner, type, text }) {
    return owner === this.owner && type === this.type && text === this.text;
  }

  // concerns takes an event or a step.
  concerns(item) {
    return Boolean(!this.owner || item.shared || item.owners?.includes(this.owner));
  }

  hasType(e) {
    return !this.type || e.type === this.type;
  }

  hasWords(index) {
    return this.finders.every((finds) => finds(index));
  }

  // inTheWayOf names the filters that hide an event.
  inTheWayOf(index) {
    const e = this.data.events[index], passes = { owner: this.concerns(e), type: this.hasType(e), text: this.hasWords(index) };
    return Object.keys(passes).filter((name) => !passes[name]);
  }

  // position is that of an event among those shown, or of the next one if it is hidden.
  position(index) {
    return firstAtLeast(this.events.length, (i) => this.events[i], index);
  }

  // nearest is undefined if no event is shown.
  nearest(index) {
    const before = this.events[this.position(index) - 1], after = this.events[this.position(index)];
    return before === undefined || after - index < index - before ? after : before;
  }

  neighbour(index, by) {
    return this.events[Math.max(0, Math.min(this.events.length - 1, this.position(index) + by))];
  }
}
