// Sorts, filters and copies the tables, and shows, hides and annotates the series that plotters
// drew. The URL's query holds the state. The page is complete without this module.

/**
 * @typedef {object} TableState
 * @property {string[]} group The visible group of rows; empty if there is no selector.
 * @property {string[]} filter The tags that a visible row must have.
 * @property {string[]} series The labels of the selected series.
 * @property {string[]} sort The column index and direction; empty for the original order.
 */

const STATE_FIELDS = /** @type {const} */ (["group", "filter", "series", "sort"]);

/**
 * Returns the elements of class `type` under `root` that match `selector`.
 * @template {Element} T
 * @param {ParentNode} root
 * @param {string} selector
 * @param {new () => T} type
 * @returns {T[]}
 */
function findAll(root, selector, type) {
  return [...root.querySelectorAll(selector)].flatMap((item) => (item instanceof type ? item : []));
}

/**
 * Compares two rows by one column. A missing number sorts last in both directions.
 * @param {HTMLTableRowElement} first
 * @param {HTMLTableRowElement} second
 * @param {string[]} sort
 * @returns {number}
 */
function compareRows(first, second, [column, direction]) {
  const [a, b] = [first, second].map((row) => row.cells[Number(column)]);
  if (!a || !b) return 0;
  const sign = direction === "descending" ? -1 : 1;
  const [x, y] = [a.dataset.value, b.dataset.value];
  if (x && y) return sign * (Number(x) - Number(y));
  if (x || y) return x ? -1 : 1;
  return sign * a.textContent.localeCompare(b.textContent, "en", { numeric: true });
}

/**
 * Returns the header and the visible rows of the table in `form` as Markdown.
 * @param {HTMLFormElement} form
 * @returns {string}
 */
function formatMarkdown(form) {
  const selector = "thead tr, tbody:not([hidden]) tr:not([hidden], .group)";
  const lines = findAll(form, selector, HTMLTableRowElement).map((row) =>
    [...row.cells].map((cell) => cell.textContent.replaceAll(/[\\`*_[\]|<>~$&]/g, "\\$&")),
  );
  const headers = findAll(form, "thead th", HTMLElement);
  const alignments = headers.map((header) => (header.matches(".number") ? "--:" : "---"));
  return lines.toSpliced(1, 0, alignments).map((cells) => `| ${cells.join(" | ")} |\n`).join("");
}

/**
 * Returns the state that the controls of `form` have in the HTML.
 * @param {HTMLFormElement} form
 * @returns {TableState}
 */
function getDefaultState(form) {
  const series = findAll(form, "[name=series][checked]", HTMLInputElement);
  return {
    group: findAll(form, "option[selected]", HTMLOptionElement).map((option) => option.value),
    filter: [],
    series: [...new Set(series.map((input) => input.value))],
    sort: [],
  };
}

/**
 * Returns the state of `form` from the URL, with defaults for absent or invalid parameters.
 * @param {HTMLFormElement} form
 * @returns {TableState}
 */
function loadState(form) {
  const parameters = new URLSearchParams(location.search);
  const state = getDefaultState(form);
  const validValues = findAll(form, "option, input", HTMLElement).map(
    (control) => control.getAttribute("value") ?? control.textContent,
  );
  for (const field of STATE_FIELDS) {
    const values = parameters.getAll(`${form.dataset.id}.${field}`);
    const accepted = values.filter((value) => field === "sort" || validValues.includes(value));
    if (accepted.length > 0 || (field === "series" && values.length > 0)) state[field] = accepted;
  }
  return state;
}

/**
 * Writes the fields of `state` that differ from the defaults to the URL.
 * @param {HTMLFormElement} form
 * @param {TableState} state
 */
function saveState(form, state) {
  const url = new URL(location.href);
  const defaults = getDefaultState(form);
  for (const field of STATE_FIELDS) {
    const name = `${form.dataset.id}.${field}`;
    url.searchParams.delete(name);
    if (String(state[field]) === String(defaults[field])) continue;
    // An empty value distinguishes an empty selection from the default one.
    for (const value of state[field].length > 0 ? state[field] : [""]) {
      url.searchParams.append(name, value);
    }
  }
  history.replaceState(null, "", url);
}

/**
 * Updates the controls, the rows and the charts to match `state`.
 * @param {HTMLFormElement} form
 * @param {TableState} state
 * @param {HTMLTableRowElement[]} rows The sortable rows, in their original order.
 */
function renderState(form, state, rows) {
  const [group] = state.group;
  for (const select of findAll(form, "select", HTMLSelectElement)) select.value = group ?? "";
  for (const input of findAll(form, "input", HTMLInputElement)) {
    input.checked = state[input.name === "filter" ? "filter" : "series"].includes(input.value);
  }
  for (const header of findAll(form, "thead th", HTMLTableCellElement)) {
    const isSorted = String(header.cellIndex) === state.sort[0];
    header.ariaSort = isSorted ? (state.sort[1] ?? "ascending") : null;
  }
  for (const body of findAll(form, "tbody", HTMLElement)) {
    body.hidden = group !== undefined && body.dataset.group !== group;
  }
  for (const row of rows) {
    row.hidden = !state.filter.every((tag) => row.dataset.tags?.split(" ").includes(tag));
  }
  for (const input of findAll(form, "tbody:not([hidden]) [name=series]", HTMLInputElement)) {
    const isVisible = input.checked && !input.closest("[hidden]");
    const label = CSS.escape(input.value);
    const selector = `[data-series="${label}"], [data-legend="${label}"]`;
    for (const part of document.querySelectorAll(selector)) {
      part.classList.toggle("unselected", !isVisible);
    }
  }
  for (const row of rows.toSorted((a, b) => compareRows(a, b, state.sort))) {
    const body = row.parentElement;
    body?.insertBefore(row, body.querySelector(".reference"));
  }
}

/** @param {HTMLFormElement} form */
function enableTable(form) {
  const rows = findAll(form, "tr[data-tags]", HTMLTableRowElement);
  const [status] = findAll(form, "output", HTMLOutputElement);
  const state = loadState(form);
  const update = () => {
    const focused = document.activeElement;
    saveState(form, state);
    renderState(form, state, rows);
    status?.replaceChildren();
    // Reordering a row removes the focus from its checkbox.
    if (focused instanceof HTMLElement) focused.focus({ preventScroll: true });
  };

  form.addEventListener("change", ({ target }) => {
    if (target instanceof HTMLSelectElement) state.group = [target.value];
    if (target instanceof HTMLInputElement) {
      const field = target.name === "filter" ? "filter" : "series";
      const others = state[field].filter((value) => value !== target.value);
      state[field] = target.checked ? [...others, target.value] : others;
    }
    update();
  });
  findAll(form, "thead button", HTMLButtonElement).forEach((button, column) => {
    button.disabled = false;
    button.addEventListener("click", () => {
      // Cycles through ascending, descending and the original order.
      const current = button.parentElement?.ariaSort;
      const next = current === "ascending" ? "descending" : "ascending";
      state.sort = current === "descending" ? [] : [String(column), next];
      update();
    });
  });
  form.querySelector(".copy")?.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(formatMarkdown(form));
      status?.replaceChildren("Copied.");
    } catch {
      status?.replaceChildren("The browser denied access to the clipboard.");
    }
  });
  document.addEventListener("click", ({ target }) => {
    const legend = target instanceof Element ? target.closest("[data-legend]") : null;
    const inputs = findAll(form, "tbody:not([hidden]) [name=series]", HTMLInputElement);
    inputs.find((input) => input.value === legend?.getAttribute("data-legend"))?.click();
  });
  form.addEventListener("submit", (event) => event.preventDefault());
  form.classList.add("enabled");
  renderState(form, state, rows);
}

/** Shows the values of every marker under the pointer, since markers often coincide. */
function enableTooltips() {
  const tooltip = document.createElement("div");
  Object.assign(tooltip, { className: "tooltip", role: "tooltip", hidden: true });
  document.body.append(tooltip);
  for (const title of findAll(document, "g > title", SVGTitleElement)) {
    title.parentElement?.setAttribute("aria-label", title.textContent);
    title.remove();
  }
  /** @param {PointerEvent} event */
  const showTooltip = ({ clientX: x, clientY: y }) => {
    const markers = document.elementsFromPoint(x, y).map((shape) => shape.closest("g[aria-label]"));
    const labels = new Set(markers.flatMap((marker) => marker?.ariaLabel ?? []));
    tooltip.textContent = [...labels].join("\n");
    tooltip.hidden = labels.size === 0;
    const maxLeft = document.documentElement.clientWidth - tooltip.offsetWidth - 4;
    tooltip.style.left = `${Math.min(x + 12, maxLeft)}px`;
    tooltip.style.top = `${Math.max(y - tooltip.offsetHeight - 12, 0)}px`;
  };
  document.addEventListener("pointermove", showTooltip);
  document.addEventListener("pointerdown", showTooltip);
  document.addEventListener("scroll", () => (tooltip.hidden = true));
}

findAll(document, "form.interactive", HTMLFormElement).forEach(enableTable);
enableTooltips();
