// The scripts are joined into one module. view.go describes the data.
const view = JSON.parse(document.getElementById("view").textContent);

const find = (selector) => document.querySelector(selector);

// All content is made here, where a string can only become a text node.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

// Isolation keeps a right-to-left name from reordering the figures beside it.
const named = (text) => element("bdi", { className: "name" }, text);
const quiet = (...children) => element("span", { className: "quiet" }, ...children);
const number = (value) => value.toLocaleString("en");
const counted = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
const hex = (value) => "0x" + value.toString(16);

// Sizes read as they do in the terminal.
function size(bytes) {
  const units = ["B", "KB", "MB", "GB", "TB", "PB"];
  let unit = 0;
  for (; bytes >= 1024 && unit < units.length - 1; unit++) bytes /= 1024;
  return `${bytes.toFixed(unit && bytes < 9.95 ? 1 : 0)} ${units[unit]}`;
}

function percent(part, whole) {
  const share = whole ? (100 * part) / whole : 0;
  return share > 0 && share < 0.1 ? "<0.1%" : `${share.toFixed(1)}%`;
}

// figures lists [label, value] pairs, but for those with no value.
function figures(pairs) {
  const shown = pairs.filter(([, value]) => value);
  return element("dl", { className: "figures" },
    ...shown.flatMap(([label, value]) => [element("dt", {}, label), element("dd", {}, value)]));
}

// choose marks one item as the chosen one, which is also the only stop for Tab in its container.
function choose(container, item) {
  for (const other of container.querySelectorAll("[aria-current]")) {
    other.ariaCurrent = null;
    other.tabIndex = -1;
  }
  item.ariaCurrent = "true";
  item.tabIndex = 0;
}

// steer lets the keys move the focus among a container's items. across says how many make a row.
function steer(container, selector, across = () => 1) {
  container.addEventListener("keydown", (event) => {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const items = [...container.querySelectorAll(selector)];
    const row = across(items);
    const step = {
      ArrowLeft: -1, ArrowRight: 1, ArrowUp: -row, ArrowDown: row,
      PageUp: -10 * row, PageDown: 10 * row, Home: -Infinity, End: Infinity,
    }[event.key];
    if (!step) return;
    event.preventDefault();
    const from = items.findLastIndex((item) => item.contains(event.target));
    items[Math.max(0, Math.min(items.length - 1, from + step))]?.focus();
  });
}
