// rowsOf gives each lane a row, with its hooks in another beneath. A heading comes before each of several owners.
function rowsOf(lanes) {
  const several = lanes.some((lane) => lane.owner !== lanes[0].owner);
  return lanes.flatMap((lane, i) => [
    ...(several && lane.owner !== lanes[i - 1]?.owner ? [{ heading: lane.owner || "the cluster", spans: [] }] : []),
    { ...lane, unit: lane.sort === "unit" ? lane.name : undefined },
    ...(lane.hooks ? [{ sort: "hooks", name: lane.name, unit: lane.name, spans: lane.hooks }] : []),
  ]);
}

// addLaneName lets a name that is too long lose its middle, since names differ most at their ends.
function addLaneName(parent, row) {
  const line = element(parent, "div", "", row.heading ? "heading" : row.sort);
  if (row.heading) return Object.assign(line, { textContent: row.heading });
  const cut = Math.max(0, row.name.length - 12);
  line.title = row.sort + " " + row.name;
  element(line, "span", row.sort, "sort");
  element(line, "span", row.name.slice(0, cut), "head");
  element(line, "span", row.name.slice(cut), "tail");
  return line;
}

// describeBar is given a row, and the place of one of its spans.
function describeBar(events, { sort, name, spans }, place) {
  const until = events[spans[place + 1]?.from];
  return `${sort} ${name}: ${spans[place].label}, from ${clock(events[spans[place].from].at)} to ${until ? clock(until.at) : "the end"}`;
}
