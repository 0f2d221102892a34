// Tables. A column is {name, value(row)}, with show(row) where what is shown is not what is sorted.

const configText = (problem, config) =>
  problem.factors.filter((factor) => factor.levels[config] >= 0).map((factor) => `${factor.name}=${factor.values[factor.levels[config]]}`).join(" ");

function table(columns, rows, { sortedBy = null, pageSize = 20 } = {}) {
  let [direction, first] = [1, 0];
  const body = html("tbody", {});
  const classOf = (column) => (column.numeric ? { class: "number" } : {});
  const headings = columns.map((column, i) => html("th", classOf(column), html("button", { click: () => sort(i, sortedBy === i ? -direction : 1) }, column.name)));
  const status = html("span", { class: "faint" });
  const [back, forward] = [["Previous", -pageSize], ["Next", pageSize]].map(([name, step]) => html("button", { click: () => show(first + step) }, name));

  function show(start) {
    first = start;
    const page = rows.slice(first, first + pageSize);
    body.replaceChildren(...page.map((row) => html("tr", {}, columns.map((column) => html("td", classOf(column), (column.show ?? column.value)(row) ?? "")))));
    status.textContent = `${first + 1} to ${first + page.length} of ${rows.length.toLocaleString("en")}`;
    back.disabled = first === 0;
    forward.disabled = first + pageSize >= rows.length;
  }
  // Rows with no value stay last in both directions.
  function sort(index, newDirection) {
    [sortedBy, direction] = [index, newDirection];
    const keyed = rows.map((row) => [columns[index].value(row) ?? null, row]);
    keyed.sort(([a], [b]) => (a === null) - (b === null) || direction * ((a > b) - (a < b)));
    rows = keyed.map(([, row]) => row);
    headings.forEach((heading, i) => heading.setAttribute("aria-sort", i !== index ? "none" : direction > 0 ? "ascending" : "descending"));
    show(0);
  }

  if (sortedBy === null) show(0);
  else sort(sortedBy, 1);
  return html("div", {}, html("div", { class: "scroll" }, html("table", {}, html("thead", {}, html("tr", {}, headings)), body)),
    rows.length > pageSize ? html("div", { class: "bar" }, status, back, forward) : null);
}

const numberColumn = (name, value, format = digits) => ({ name, numeric: true, value, show: (row) => (Number.isFinite(value(row)) ? format(value(row)) : null) });

function speedupText({ confirmation }) {
  if (!confirmation) return null;
  if (!confirmation.significant) return "within noise";
  const interval = confirmation.interval ? ` (${confirmation.interval.map((bound) => bound.toFixed(2)).join(" to ")})` : "";
  return `${(confirmation.defaultTime / confirmation.time).toFixed(2)}×${interval}`;
}

function overview(problem) {
  const columns = [
    { name: "Device and size", value: (one) => one.label },
    { name: "Origin", value: (one) => one.origin + (one.isCpu ? " on a CPU" : "") + (one.remark ? ", online, not verified" : "") + (one.stale ? ", stale" : "") },
    numberColumn("Trials", (one) => one.trials.length, String),
    numberColumn("Failed", (one) => one.trials.length - one.ran.length, String),
    numberColumn("Winner's time (ms)", (one) => one.winnerTime ?? one.byConfig.get(one.winner)?.time)];
  if (problem.cases.some((one) => one.confirmation)) {
    columns.push({ name: "Speed-up", numeric: true, value: (one) => one.confirmation && one.confirmation.defaultTime / one.confirmation.time, show: speedupText });
  }
  const factors = problem.factors.filter((factor) => factor.values.length > 1);
  return table([...columns, ...factors.map((factor) => factorColumn(factor, (one) => one.winner))], problem.cases);
}

function factorColumn(factor, configOf) {
  const level = (row) => (factor.levels[configOf(row)] >= 0 ? factor.levels[configOf(row)] : null);
  return { name: factor.name, numeric: true, value: level, show: (row) => factor.values[level(row)] };
}

function failures(problem, one) {
  const counts = new Map();
  for (const { status } of one.trials) if (status !== "ok") counts.set(status, (counts.get(status) ?? 0) + 1);
  if (counts.size === 0) return figure("Failures by cause", html("p", {}, "No trial failed."), null);
  const columns = [
    numberColumn("Trials", (group) => group.count, String),
    { name: "Status", value: (group) => group.status },
    { name: "Cause, and the first to fail so", value: (group) => group.cause, show: (group) => [html("p", {}, group.cause), html("code", { class: "faint" }, configText(problem, group.example))] }];
  const totals = [...counts].map(([status, count]) => `${count.toLocaleString("en")} ${status}`).join(", ");
  return figure("Failures by cause", table(columns, one.failures, { pageSize: 5 }), `Of ${counted(one.trials.length, "trial")}: ${totals}.`);
}

function trialTable(problem, one) {
  const columns = [
    numberColumn("Trial", (trial) => trial.number, String),
    numberColumn("Time (ms)", (trial) => trial.time),
    numberColumn("Slowdown", (trial) => trial.time && trial.time / one.fastest, (ratio) => `${ratio.toFixed(3)}×`),
    { name: "Status", value: (trial) => trial.status },
    ...problem.factors.filter((factor) => factor.values.length > 1).map((factor) => factorColumn(factor, (trial) => trial.config))];
  for (const [name, field] of [["Registers", "registers"], ["Occupancy", "occupancy"]]) {
    if (one.trials.some((trial) => trial[field] > 0)) columns.push(numberColumn(name, (trial) => trial[field] || null));
  }
  const fixed = problem.factors.filter((factor) => factor.values.length === 1).map((factor) => `${factor.name}=${factor.values[0]}`);
  return figure("Trials", table(columns, one.trials, { sortedBy: 1 }), `A heading sorts by its column.${fixed.length ? ` The same in all: ${fixed.join(", ")}.` : ""}`, { wide: true });
}
