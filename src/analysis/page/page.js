// Unpacks the data that report.cpp wrote, and lays out one section for each problem.

const words = (column) => (column ? column.split(" ") : []);

function unpack(problem) {
  for (const factor of problem.factors) factor.levels = words(factor.levels).map(Number);
  for (const one of problem.cases) {
    const [configs, times, registers, occupancy] = ["config", "time", "registers", "occupancy"].map((name) => words(one.trials[name]));
    one.trials = configs.map((config, i) => {
      const ran = !Number.isNaN(+times[i]);
      return { number: i + 1, config: +config, status: ran ? "ok" : times[i], time: ran ? +times[i] : null, registers: +registers[i], occupancy: +occupancy[i] };
    });
    for (const metric of one.metrics) metric.values = words(metric.values).map(Number);
    one.ran = one.trials.filter((trial) => trial.status === "ok");
    one.fastest = extent(one.ran.map((trial) => trial.time))[0];
    one.byConfig = new Map(one.trials.map((trial) => [trial.config, trial]));
  }
  return problem;
}

function portableSummary(problem) {
  const { portable, cases } = problem;
  if (!portable) return html("p", {}, "No configuration is portable: each one failed somewhere.");
  const coverage = portable.measured < cases.length ? `, but it was tried in only ${portable.measured} of the ${cases.length} cases` : "";
  return html("p", {}, "Portable configuration: ", html("code", {}, configText(problem, portable.config)),
    `. Its Pennycook score is ${portable.score.toFixed(4)} and its worst slowdown ${portable.worstSlowdown.toFixed(2)}×${coverage}.`);
}

function caseView(problem, index) {
  const one = problem.cases[index];
  const several = problem.cases.length > 1;
  const choice = several ? chooser("Device and size", problem.cases.map(({ label }) => label), index, (next) => {
    const replacement = caseView(problem, next);
    view.replaceWith(replacement);
    replacement.querySelector("select").focus({ preventScroll: true });
  }) : null;
  const ran = one.ran.length > 0;
  const resources = [againstResource(problem, one, "registers", "Time against registers", "Registers per thread"),
    againstResource(problem, one, "occupancy", "Time against occupancy", "Occupancy")];
  const facts = [one.size, one.origin, one.origin === "measured" && `${one.timing} timing`, one.compiler, !resources.some(Boolean) && "no registers or occupancy on record"];
  const view = html("div", { class: "case" },
    html("div", { class: "bar" }, html("h2", {}, one.device), choice),
    html("p", { class: "faint" }, facts.filter(Boolean).join(" · ")),
    one.stale ? html("p", {}, "These trials are stale: the problem has changed since they ran.") : null,
    one.remark ? html("p", {}, `Not verified: ${one.remark}.`) : null,
    html("div", { class: "figures" },
      ran ? [convergence(problem, one), spread(problem, one), tradeOffs(problem, one)] : null,
      one.effects.length > 0 ? importance(problem, one) : null,
      one.effects.length > 1 ? heatMap(problem, one) : null,
      resources, several ? portabilityMatrix(problem) : null, failures(problem, one), trialTable(problem, one)));
  return view;
}

const problems = JSON.parse(document.getElementById("data").textContent).map(unpack);
document.title = `${problems.map(({ name }) => name).join(", ")}: warpfit report`;
fill(document.querySelector("main"), {}, [
  JSON.parse(document.getElementById("programs").textContent).map((program) => programOverview(program, problems)),
  problems.length > 1 ? html("nav", {}, problems.map(({ name }, i) => html("a", { href: `#problem-${i}` }, name))) : null,
  problems.map((problem, i) => html("section", { id: `problem-${i}` },
    html("h1", {}, problem.name), overview(problem),
    problem.cases.some((one) => one.origin === "measured") ? html("p", { class: "faint" }, "A measured winner's time here is from its confirmation. The figures below show the search's own times.") : null,
    problem.cases.length > 1 ? portableSummary(problem) : null, caseView(problem, 0)))]);
