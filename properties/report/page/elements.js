// Every text of the run reaches the page through here, and so stays text.
function element(parent, tag, text = "", className = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { textContent: text, className }));
}

function addButton(parent, text, act) {
  const button = element(parent, "button", text);
  button.type = "button";
  button.addEventListener("click", act);
  return button;
}

function addOptions(select, values) {
  for (const value of values) element(select, "option", value).value = value;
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

// folds remembers which the user has opened or closed, from one event to the next.
const folds = new Map();

function addFold(parent, id, title, open) {
  const details = Object.assign(element(parent, "details"), { id, open: folds.get(id) ?? open });
  element(details, "summary", title).addEventListener("click", () => folds.set(id, !details.open));
  return details;
}

const naturally = new Intl.Collator("en", { numeric: true }).compare;

function distinct(names) {
  return [...new Set(names)].filter(Boolean).sort(naturally);
}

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
  const ms = Math.floor(seconds * 1000 + 1e-6);
  return Math.floor(ms / 60000) + ":" + ((ms % 60000) / 1000).toFixed(3).padStart(6, "0");
}

function plural(n, noun) {
  return `${n} ${noun}${n === 1 ? "" : "s"}`;
}
