// The page's folder may have been moved since it was written, so only the browser knows where it is.
function ownFolder() {
  try {
    return decodeURIComponent(new URL(".", location.href).pathname).replace(/^\/(?=[A-Za-z]:\/)/, "").slice(0, -1);
  } catch {
    return undefined; // Its name is not UTF-8, or its address has no path.
  }
}

function shellWord(text) {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : "'" + text.replaceAll("'", "'\\''") + "'";
}

// The commands of a page from a server stay relative: its folder has yet to be downloaded.
function placeCommands() {
  const folder = ownFolder();
  if (location.protocol !== "file:" || location.host || folder === undefined) return;
  for (const word of document.querySelectorAll("[data-path]")) {
    word.textContent = shellWord(word.dataset.path === "." ? folder : folder + "/" + word.dataset.path);
  }
  document.querySelectorAll(".relative").forEach((hint) => hint.remove());
}

// copyText falls back on the old way, since a page that came by plain HTTP has no navigator.clipboard.
async function copyText(text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    const put = (e) => {
      e.clipboardData.setData("text/plain", text);
      e.preventDefault();
    };
    addEventListener("copy", put);
    const done = document.execCommand("copy");
    removeEventListener("copy", put);
    return done;
  }
}

function offerCopies() {
  document.querySelectorAll("button.copy").forEach((button) => (button.hidden = false));
  addEventListener("click", async ({ target }) => {
    if (!target.matches("button.copy")) return;
    const lines = [...target.closest(".copyable").querySelectorAll(".copied")].map((line) => line.textContent);
    const done = await copyText(lines.join("\n"));
    document.querySelectorAll("button.copy").forEach((button) => (button.textContent = "Copy"));
    target.textContent = done ? "Copied" : "Not allowed: select the text";
  });
}

placeCommands();
offerCopies();
