function showTables() {
  const [body, filter, panel] = ["tbody", "input", ".panel"].map((part) => find(`#table ${part}`));
  const collator = new Intl.Collator("en", { numeric: true });
  const formats = { text: named, address: (text) => element("code", {}, text), count: number, size };
  const isText = (column) => ["text", "address"].includes(column.format);
  let table, sorted, descending;

  function describe(row) {
    panel.replaceChildren(
      element("h3", {}, named(row.cells[0])),
      figures(table.columns.map((column, index) => [column.title, formats[column.format](row.cells[index])]).slice(1)),
      pathTo(row.path, table.pathTitle));
  }

  function line(row) {
    const cells = table.columns.map(({ format }, index) => element("td", { className: format }, formats[format](row.cells[index])));
    cells.at(-1).style.setProperty("--share", `${(100 * row.cells.at(-1)) / (view.tree.retained || 1)}%`);
    const made = element("tr", { tabIndex: -1 }, ...cells);
    made.onfocus = () => {
      choose(body, made);
      describe(row);
    };
    return made;
  }

  function fill() {
    const wanted = filter.value.trim().toLowerCase();
    const compare = isText(table.columns[sorted]) ? collator.compare : (a, b) => a - b;
    const rows = table.rows
      .filter((row) => row.cells.some((cell) => typeof cell === "string" && cell.toLowerCase().includes(wanted)))
      .sort((a, b) => compare(a.cells[sorted], b.cells[sorted]) * (descending ? -1 : 1));
    body.replaceChildren(...rows.map(line));
    find("#table .rows").scrollTop = 0;
    find("#table .note").textContent = `${wanted && `${number(rows.length)} of `}${counted(table.rows.length, "row")}. ${table.note}`;
    panel.replaceChildren();
    if (rows.length) body.firstChild.onfocus();
  }

  function sortBy(index) {
    descending = index === sorted ? !descending : !isText(table.columns[index]);
    sorted = index;
    find("#table thead tr").childNodes.forEach((heading, column) => {
      heading.ariaSort = column === index ? (descending ? "descending" : "ascending") : null;
    });
    fill();
  }

  function open(index) {
    [table, sorted] = [view.tables[index], null];
    find("#table .tabs").childNodes.forEach((tab, other) => (tab.ariaPressed = other === index));
    find("#table thead").replaceChildren(element("tr", {}, ...table.columns.map(({ title, format }, column) =>
      element("th", { className: format, scope: "col" }, element("button", { onclick: () => sortBy(column) }, title)))));
    sortBy(table.columns.length - 1);
  }

  find("#table .tabs").append(...view.tables.map(({ title }, index) => element("button", { onclick: () => open(index) }, title)));
  filter.oninput = fill;
  steer(body, "tr");
  open(0);
}

showTables();
