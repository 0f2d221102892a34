// The trade-off between two measurements: the trials that no other beats on both.

// `costs` gives a trial's two costs, of which lower is better. The result is in order of the first.
function paretoFront(trials, costs) {
  const sorted = trials.map((trial) => [...costs(trial), trial]).sort((a, b) => a[0] - b[0] || a[1] - b[1]);
  const front = [];
  for (const entry of sorted) {
    const last = front.at(-1);
    if (!last || entry[1] < last[1] || (entry[0] === last[0] && entry[1] === last[1])) front.push(entry);
  }
  return front.map((entry) => entry[2]);
}

function frontDrawing(problem, one, [across, up]) {
  const known = one.ran.filter((trial) => Number.isFinite(across.of(trial)) && Number.isFinite(up.of(trial)));
  if (known.length === 0) return [canvas(figureWidth, 40, label(0, 24, "No trial has both of these.", "start")), []];
  const front = paretoFront(known, (trial) => [across, up].map((measure) => (measure.maximised ? -1 : 1) * measure.of(trial)));
  const [horizontal, vertical] = [across, up].map((measure) => {
    const values = known.map(measure.of);
    return axis(`${shortened(measure.name, 30)}, ${measure.maximised ? "higher" : "lower"} is better`, values, { log: extent(values)[0] > 0 });
  });
  const marks = [...landmarks(problem, one), ...[across, up].filter((measure) => measure.winner != null).slice(0, 1)
    .map((measure) => ({ text: `tuned for ${shortened(measure.name, 14)}`, colour: "#cc79a7", trial: one.byConfig.get(measure.winner) }))]
    .filter(({ trial }) => known.includes(trial));
  const drawing = plot(horizontal, vertical, (x, y, frame) => {
    const position = (trial) => [x(across.of(trial)), y(up.of(trial))];
    const steps = front.map(position).map(([px, py], i) => (i ? `H${px.toFixed(1)}V${py.toFixed(1)}` : `M${px.toFixed(1)} ${py.toFixed(1)}`));
    const members = front.map((trial) => svg("circle", { class: "front", cx: position(trial)[0], cy: position(trial)[1], r: 3, fill: colours.ink },
      svg("title", {}, `${configText(problem, trial.config)}: ${digits(across.of(trial))}, ${digits(up.of(trial))}`)));
    return [dots(known.map(position)), svg("path", { d: steps.join(""), fill: "none", stroke: colours.ink }), markers(marks, position), members,
      legend(frame.left, [{ text: "front", colour: colours.ink }, ...marks])];
  });
  return [drawing, front];
}

function tradeOffs(problem, one) {
  if (one.metrics.length === 0) return null;
  // Unless a stored profile says which way a metric is better, a rate comes first as higher and anything else as lower.
  const measures = [{ name: "Time (ms)", of: (trial) => trial.time, maximised: false }];
  for (const metric of one.metrics) {
    const usual = metric.maximised ?? /\/s|flop|per_?s/i.test(metric.name);
    for (const maximised of [usual, !usual]) {
      measures.push({ name: metric.name, of: (trial) => metric.values[trial.number - 1], maximised, winner: maximised === metric.maximised ? metric.winner : null });
    }
  }
  const preferred = [(measure) => measure.winner != null, (measure) => /energy/i.test(measure.name)].map((test) => measures.findIndex(test));
  const chosen = [0, preferred.find((index) => index > 0) ?? 1];
  const caption = html("span", {});
  const draw = () => {
    const [drawing, front] = frontDrawing(problem, one, chosen.map((index) => measures[index]));
    caption.textContent = `On the front, which no other trial beats on both: ${counted(front.length, "trial")}. Point at one to see its configuration.`;
    return drawing;
  };
  const names = measures.map((measure, i) => (i === 0 ? "time" : `${measure.maximised ? "max" : "min"}:${measure.name}`));
  const controls = ["Across", "Up"].map((name, i) => chooser(name, names, chosen[i], (index) => {
    chosen[i] = index;
    element.querySelector("svg").replaceWith(draw());
  }));
  const element = figure("Trade-offs", draw(), caption, { controls });
  return element;
}
