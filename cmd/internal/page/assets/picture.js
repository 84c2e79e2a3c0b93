function showPicture() {
  const boxes = find("#picture .boxes");
  const [captionHeight, margin, hues] = [22, 3, [212, 28, 152, 282, 348, 186, 52, 246, 96, 318]];
  const nodeOf = new WeakMap();
  let zoomed = view.tree, lastHue;

  (function adopt(node) {
    node.children ??= [];
    node.children.sort((a, b) => b.retained - a.retained);
    for (const child of node.children) adopt(Object.assign(child, { parent: node }));
  })(view.tree);

  // The group's own bytes take their share of its box, so that areas stay comparable.
  function contents(node) {
    const own = node.own ? [{ ...node, retained: node.own, children: [], itself: node }] : [];
    return [...own, ...node.children].sort((a, b) => b.retained - a.retained);
  }

  // Boxes take their parent's hue, unless that fills most of the picture.
  // One that nearly fills its parent adds no depth, so that a chain of them does not hide what is at its end.
  function draw(container, node, area, depth, hue) {
    const [inside, varied] = [contents(node), node.retained > 0.6 * zoomed.retained];
    squarify(inside.map((child) => child.retained), area).forEach(({ x, y, width, height }, index) => {
      const child = inside[index];
      const outermost = container === boxes;
      if (!outermost && (child.itself || width < 4 || height < 4)) return;
      const ownDepth = outermost || child.retained > 0.9 * node.retained ? depth : depth + 1;
      const ownHue = varied && index ? ++lastHue % hues.length : hue;
      const label = `${child.name}${child.itself ? " (own size)" : ""}`;
      const box = element("div", {
        className: `box${child.rest ? " rest" : ""}`,
        title: `${label}: ${size(child.retained)}`,
        style: `left: ${x}px; top: ${y}px; width: ${width}px; height: ${height}px; --hue: ${hues[ownHue]}; --depth: ${ownDepth}`,
      }, width > 56 && height > 18 && element("span", { className: "caption" }, named(label), quiet(size(child.retained))));
      if (outermost) Object.assign(box, { role: "button", tabIndex: -1, ariaLabel: box.title });
      nodeOf.set(box, child.itself ?? child);
      container.append(box);
      if (ownDepth < 3 && width > 48 && height > 2 * captionHeight) {
        const within = { x: margin, y: captionHeight, width: width - 2 * margin, height: height - captionHeight - margin };
        draw(box, child, within, ownDepth, ownHue);
      }
    });
  }

  function redraw(wanted, focus) {
    boxes.replaceChildren();
    lastHue = 0;
    draw(boxes, zoomed, { x: 0, y: 0, width: boxes.clientWidth, height: boxes.clientHeight }, 0, 0);
    const box = [...boxes.children].find((box) => nodeOf.get(box) === wanted) ?? boxes.firstChild;
    if (!box) return boxes.append(element("p", { className: "empty" }, "No object is alive."));
    choose(boxes, box);
    if (focus) box.focus({ preventScroll: true });
  }

  // The list also leads to boxes that are too small to see.
  function held(node) {
    const list = element("div", { className: "held" }, ...node.children.map((child) => element("button",
      { tabIndex: -1, onclick: () => open(child), onfocus: ({ target }) => choose(list, target) },
      named(child.name), quiet(size(child.retained)))));
    choose(list, list.firstChild);
    steer(list, "button");
    return element("div", {}, element("h4", {}, "Holds"), list);
  }

  function describe(node) {
    find("#picture .panel").replaceChildren(
      element("h3", {}, named(node.name)),
      figures([
        ["Retains", `${size(node.retained)}, ${percent(node.retained, view.tree.retained)} of live`],
        ["Objects", node.objects && number(node.objects)],
        ["Own size", node.own && `${size(node.own)}, in ${counted(node.members, "object")}`],
      ]),
      pathTo(node.path, "Path to the largest"),
      node.children.length ? held(node) : "");
  }

  function zoom(node, wanted, focus = true) {
    zoomed = node;
    const trail = [];
    for (let step = node; step; step = step.parent) {
      trail.unshift(element("button",
        { onclick: () => zoom(step), title: step.name, ariaCurrent: step === node ? "location" : null }, named(step.name)));
    }
    find("#picture .trail").replaceChildren(...trail);
    redraw(wanted, focus);
    describe(wanted ?? node);
  }

  const open = (node) => (node.children.length ? zoom(node) : zoom(node.parent, node));

  boxes.onclick = ({ target }) => target.closest(".box") && open(nodeOf.get(target.closest(".box")));
  boxes.addEventListener("focusin", ({ target }) => {
    choose(boxes, target);
    describe(nodeOf.get(target));
  });
  find("#picture").onkeydown = (event) => {
    if (["Escape", "Backspace"].includes(event.key) && zoomed.parent) zoom(zoomed.parent, zoomed);
    else if (["Enter", " "].includes(event.key) && nodeOf.has(event.target)) open(nodeOf.get(event.target));
    else return;
    event.preventDefault();
  };
  steer(boxes, ":scope > .box");
  zoom(view.tree, null, false);

  let drawnWidth = boxes.clientWidth;
  new ResizeObserver(() => {
    if (boxes.clientWidth === drawnWidth) return;
    drawnWidth = boxes.clientWidth;
    redraw(nodeOf.get(boxes.querySelector("[aria-current]")), boxes.contains(document.activeElement));
  }).observe(boxes);
}

showPicture();
