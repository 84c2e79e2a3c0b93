function pathStep({ group, address, offset, interior, doubt, skipped }) {
  const pointer = [offset !== undefined && `from offset ${offset}`, interior && `${counted(interior, "byte")} in`].filter(Boolean);
  return [
    skipped && element("li", { className: "skipped" }, quiet(counted(skipped, "more object"))),
    element("li", { className: doubt ? "doubtful" : "" },
      named(view.names[group]),
      element("div", { className: "quiet" }, element("code", {}, address), ` ${pointer.join(", ")}`),
      doubt && element("div", { className: "doubt" }, `The pointer to this may be false: ${doubt}.`)),
  ];
}

function pathTo(id, title) {
  if (!id) return "";
  const { root, steps } = view.paths[id - 1];
  return element("div", {},
    element("h4", {}, title),
    element("ol", { className: "path" }, element("li", {}, named(view.names[root])), ...steps.flatMap(pathStep)));
}
