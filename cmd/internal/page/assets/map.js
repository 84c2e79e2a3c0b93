function showMap() {
  const { base, heapSize, tileSize, chunkSize } = view.map;
  const [tiles, blocks, panel] = [".tiles", ".blocks", ".panel"].map((part) => find(`#map ${part}`));
  const rows = 16;
  const uses = { live: "Live", unreachable: "Garbage", fragmented: "Free slots", unused: "In no block" };
  const contentsNames = ["Pointer-free", "Scanned conservatively", "Scanned by a layout", "Mixed"];
  const address = (offset) => hex(BigInt(base) + BigInt(offset));

  const spans = [];
  let end = 0;
  for (const [times, gap, bytes, used, blocks, slot, contents, objects, live, unreachable, resident] of view.map.runs) {
    for (let i = 0; i < times; i++, end += gap + bytes) {
      spans.push({ start: end + gap, bytes, used, blocks, slot, contents, objects, live, unreachable, resident });
    }
  }

  const chunks = Array.from({ length: Math.ceil(heapSize / tileSize) }, (_, index) => ({
    start: index * tileSize, bytes: Math.min(tileSize, heapSize - index * tileSize), spans: [], live: 0, unreachable: 0, used: 0,
  }));
  for (const span of spans) {
    for (const [index, start, stop] of pieces(span.start, span.start + span.bytes, tileSize)) {
      const [chunk, share] = [chunks[index], (stop - start) / span.bytes];
      chunk.spans.push(span);
      chunk.used += Math.round(span.used * share);
      chunk.live += Math.round(span.live * share);
      chunk.unreachable += Math.round(span.unreachable * share);
    }
  }

  // pieces cuts a range at each multiple of step, and gives [index, start, end] for each piece.
  function* pieces(start, end, step) {
    for (let index = Math.floor(start / step); index * step < end; index++) {
      yield [index, Math.max(start, index * step), Math.min(end, (index + 1) * step)];
    }
  }

  // The style sheet fills an area from the bottom up to these levels.
  function levels({ bytes, live, unreachable, used }) {
    const level = (part) => `${(100 * part) / bytes}%`;
    return `--to-live: ${level(live)}; --to-dead: ${level(live + unreachable)}; --to-used: ${level(used)}`;
  }

  function usage({ bytes, live, unreachable, used }) {
    return [live, unreachable, Math.max(0, used - live - unreachable), bytes - used]
      .map((part, index) => [Object.values(uses)[index], (part || !index) && `${size(part)}, ${percent(part, bytes)}`]);
  }

  const spanTitle = (span) => `${span.blocks > 1 ? `${number(span.blocks)} blocks` : "Block"} at ${address(span.start)}`;
  const chunkTitle = (chunk) => `${tileSize > chunkSize ? "Chunks" : "Chunk"} at ${address(chunk.start)}`;

  function describeSpan(span) {
    panel.replaceChildren(element("h3", {}, spanTitle(span)), figures([
      ["Size", size(span.bytes)],
      ["Slots of", span.slot ? counted(span.slot, "byte") : "several sizes"],
      ["Contents", contentsNames[span.contents]],
      ["Live objects", number(span.objects)],
      ...usage(span),
      ["Resident", size(span.resident)],
    ]));
  }

  function blockButton(chunk, span) {
    const width = tileSize / rows;
    const [from, to] = [Math.max(span.start - chunk.start, 0), Math.min(span.start + span.bytes - chunk.start, tileSize)];
    const parts = [...pieces(from, to, width)].map(([row, start, end]) => element("i", {
      className: "filled",
      style: `top: calc(${row} * var(--row)); left: ${100 * (start / width - row)}%; width: ${(100 * (end - start)) / width}%`,
    }));
    const title = `${spanTitle(span)}: ${percent(span.live, span.bytes)} live`;
    const block = element("div", { role: "button", tabIndex: -1, title, style: levels(span) }, ...parts);
    block.onfocus = () => {
      choose(blocks, block);
      describeSpan(span);
    };
    return block;
  }

  function open(tile, chunk) {
    choose(tiles, tile);
    find("#map .chosen").textContent = `Blocks from ${address(chunk.start)}, ${size(tileSize / rows)} to a row`;
    blocks.style.setProperty("--rows", Math.ceil((rows * chunk.bytes) / tileSize));
    blocks.replaceChildren(...chunk.spans.map((span) => blockButton(chunk, span)));
    if (blocks.firstChild) choose(blocks, blocks.firstChild);
    panel.replaceChildren(element("h3", {}, chunkTitle(chunk)), figures([
      ["Size", size(chunk.bytes)],
      ["Blocks", number(chunk.spans.reduce((sum, span) => sum + span.blocks, 0))],
      ...usage(chunk),
    ]));
  }

  find("#map .scale").textContent = `The heap spans ${size(heapSize)}. Each square is ${size(tileSize)} of it, filled to show how it is used. `
    + "Choose one to see its blocks. Many that are partly filled mean fragmentation.";
  find("#map .key").append(...Object.entries(uses).map(([key, label]) => element("li", {}, element("i", { className: `swatch ${key}` }), label)));
  tiles.style.setProperty("--side", `${chunks.length > 600 ? 14 : chunks.length > 100 ? 22 : 36}px`);
  for (const chunk of chunks) {
    const title = `${chunkTitle(chunk)}: ${percent(chunk.live, chunk.bytes)} live`;
    const tile = element("div", { className: "filled", role: "button", tabIndex: -1, title, style: levels(chunk) });
    tile.onfocus = () => open(tile, chunk);
    tiles.append(tile);
  }
  steer(tiles, "div", (items) => items.filter((tile) => tile.offsetTop === items[0].offsetTop).length);
  steer(blocks, "div");
  tiles.firstChild?.onfocus();
}

showMap();
