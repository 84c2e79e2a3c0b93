function showResident() {
  const total = view.resident.reduce((sum, share) => sum + share.bytes, 0);
  find("#resident-total").textContent = size(total);
  for (const { key, label, meaning, bytes } of view.resident) {
    if (bytes) {
      find("#resident .bar").append(
        element("span", { className: key, title: `${label}: ${size(bytes)}`, style: `flex-grow: ${(1000 * bytes) / total}` }));
    }
    find("#resident .shares").append(element("div", {},
      element("dt", {}, element("i", { className: `swatch ${key}` }), label),
      element("dd", {}, element("b", {}, size(bytes)), " ", quiet(percent(bytes, total))),
      element("dd", { className: "hint" }, meaning)));
  }
}

showResident();
