function showEvent(panel, e) {
  element(panel, "h2", e.text);
  element(panel, "p", `Event ${e.seq}, at ${clock(e.at)}, by ${e.actor}.`, "quiet");
  if (e.outcome) element(panel, "p", `This step: ${e.outcome}.`, "outcome");
  if (e.diff) {
    const text = (value) => (value === undefined ? "(none)" : JSON.stringify(value));
    for (const cells of addTable(panel, ["Field", "Before", "After"], e.diff.map((f) => [f.path, text(f.old), text(f.new)]), "diff")) {
      [cells[1].className, cells[2].className] = ["old", "new"];
    }
  }
  if (e.detail) {
    const lines = element(panel, "pre"), colours = e.type === "effect" ? { "-": "old", "+": "new" } : {};
    for (const line of e.detail.split("\n")) element(lines, "div", line, colours[line[0]]);
  }
  if (e.object) element(addFold(panel, "object", "The object", false), "pre", JSON.stringify(e.object, null, 2));
}

// showServe completes the command that the page comes with, if its run can be served.
function showServe(panel, e) {
  const serve = document.getElementById("serve")?.firstElementChild.cloneNode(true);
  serve?.querySelector(".copied").append(" --at " + e.seq);
  if (serve) panel.append(serve);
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
  tables.forEach((rows, i) => {
    const cells = [...rows.keys()].sort(naturally).slice(0, most).map((key) => rows.get(key));
    if (rows.size) addTable(element(panel, "div", "", "wide"), data.tables[i], cells, "status");
    if (rows.size > most) element(panel, "p", `and ${rows.size - most} more: choose an application to see them`, "quiet");
  });
  if (tables.every((rows) => !rows.size)) element(panel, "p", "No applications.", "quiet");
}

// markWords shows why an event matches. It opens a fold that holds a word which is nowhere else.
function markWords(panel, words) {
  const ranges = [], texts = document.createTreeWalker(panel, NodeFilter.SHOW_TEXT);
  const unseen = words.filter((word) => !panel.innerText.toLowerCase().includes(word));
  while (words.length && texts.nextNode()) {
    const node = texts.currentNode, text = node.data.toLowerCase();
    for (const word of words) {
      // Small letters can make a text longer.
      for (let at = text.indexOf(word); at >= 0 && at + word.length <= node.length; at = text.indexOf(word, at + word.length)) {
        ranges.push(new StaticRange({ startContainer: node, startOffset: at, endContainer: node, endOffset: at + word.length }));
        if (unseen.includes(word)) node.parentElement.closest("details")?.setAttribute("open", "");
      }
    }
  }
  CSS.highlights?.set("found", new Highlight(...ranges.slice(0, 1000)));
}
