async function load() {
  const text = atob(document.getElementById("data").textContent.replaceAll("-", "+").replaceAll("_", "/"));
  const packed = new Blob([Uint8Array.from(text, (c) => c.charCodeAt(0))]);
  const data = await new Response(packed.stream().pipeThrough(new DecompressionStream("gzip"))).json();
  for (const key in data) data[key] ??= [];
  return data;
}

function start(data) {
  const [search, owner, type] = ["search", "owner", "type"].map((id) => document.getElementById(id));
  const timeline = new Timeline(data, choose), list = new EventList(data, choose);
  const steps = data.events.flatMap((e, i) => (e.type === "step" ? [i] : []));

  function choose(index) {
    if (!data.events[index]) return;
    timeline.choose(index);
    list.choose(index);
    showDetail(data, index, owner.value);
  }

  function filter() {
    const words = search.value.toLowerCase().split(" "), name = owner.value;
    const matches = (text) => words.every((word) => text.toLowerCase().includes(word));
    const mentions = new RegExp(`(^|[ /])${name.replace(/[^\w]/g, "\\$&")}($|[ /:])`);
    const concerns = (e) => !name || e.type === "step" || e.type === "fault" || (e.owner ? e.owner === name : mentions.test(e.text + " " + e.actor));
    timeline.show(data.lanes.filter((lane) => (!name || lane.owner === name) && matches(lane.sort + " " + lane.name)));
    list.show(data.events.flatMap((e, i) => ((!type.value || e.type === type.value) && concerns(e) && matches(e.actor + " " + e.text) ? [i] : [])));
    choose(list.chosen);
  }

  const offer = (select, values) => [...new Set(values)].filter(Boolean).sort().forEach((value) => (element(select, "option", value).value = value));
  offer(owner, data.lanes.map((lane) => lane.owner));
  offer(type, data.events.map((e) => e.type));
  if (owner.options.length > 3 && data.lanes.some((lane) => lane.owner === data.violations[0]?.owner)) owner.value = data.violations[0].owner;

  document.getElementById("filters").addEventListener("input", filter);
  document.getElementById("filters").addEventListener("submit", (e) => e.preventDefault());
  document.getElementById("zoom-in").addEventListener("click", () => timeline.zoomBy(2));
  document.getElementById("zoom-out").addEventListener("click", () => timeline.zoomBy(0.5));
  document.getElementById("theme").addEventListener("click", () => {
    const root = document.documentElement.dataset;
    root.theme = (root.theme ? root.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches) ? "light" : "dark";
    timeline.layOut();
  });
  document.querySelectorAll("#steps button").forEach((button, i) => button.addEventListener("click", () => choose(steps[i])));

  const move = (by) => () => choose(list.neighbour(by));
  const keys = {
    ArrowDown: move(1), j: move(1), ArrowUp: move(-1), k: move(-1), PageDown: move(15), PageUp: move(-15), End: move(Infinity), Home: move(-Infinity),
    "]": () => choose(steps.find((i) => i > list.chosen)),
    "[": () => choose(steps.findLast((i) => i < list.chosen)),
    v: () => choose((data.violations.find((v) => v.event > list.chosen) ?? data.violations[0])?.event),
    "+": () => timeline.zoomBy(2), "=": () => timeline.zoomBy(2), "-": () => timeline.zoomBy(0.5),
    "/": () => search.focus(),
  };
  addEventListener("keydown", (e) => {
    if (e.target === search && (e.key === "Enter" || e.key === "Escape")) list.box.focus();
    if (e.target.matches("input, select") || e.ctrlKey || e.metaKey || e.altKey || !Object.hasOwn(keys, e.key)) return;
    e.preventDefault();
    keys[e.key]();
  });

  filter();
  choose(data.violations[0]?.event ?? data.events.length - 1);
  document.body.dataset.ready = "";
}

load().then(start);
