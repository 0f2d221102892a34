// One function for each figure. `one` is a case: the problem's trials on one device at one size.

const timeAxis = (trials) => axis("Time (ms)", trials.map((trial) => trial.time), { log: true });

// The trials that every figure marks, those that ran here.
function landmarks(problem, one) {
  // They carry no times, because the search's time for the winner is not the confirmed one that the overview gives.
  return [["winner", colours.best, one.winner], ["portable", colours.portable, problem.portable?.config], ["default", colours.default, one.default]]
    .map(([text, colour, config]) => ({ text, colour, trial: one.byConfig.get(config) }))
    .filter(({ trial }) => trial?.status === "ok");
}

function markers(marks, position) {
  return marks.map(({ trial, colour }, i) => {
    const [cx, cy] = position(trial);
    return svg("circle", { cx, cy, r: 6 - i, fill: colour, stroke: "#fff" });
  });
}

function convergence(problem, one) {
  const marks = landmarks(problem, one);
  const count = one.trials.length;
  const drawing = plot(axis("Trial", [1, count], { log: count > 300, whole: true }), timeAxis(one.ran), (x, y, frame) => {
    let best = one.ran[0].time;
    let path = `M${x(one.ran[0].number)} ${y(best)}`;
    for (const { number, time } of one.ran) {
      if (time < best) path += `H${x(number).toFixed(1)}V${y((best = time)).toFixed(1)}`;
    }
    const position = (trial) => [x(trial.number), y(trial.time)];
    return [dots(one.ran.map(position)), svg("path", { d: `${path}H${x(count)}`, fill: "none", stroke: colours.best, "stroke-width": 2 }),
      markers(marks, position), legend(frame.left, marks)];
  });
  const near = one.ran.find((trial) => trial.time <= 1.05 * one.fastest);
  return figure("Convergence", drawing, `Each trial as the search timed it, in the order tried, and the fastest so far. Trial ${near.number.toLocaleString("en")} was the first within 5% of the fastest.`);
}

function spread(problem, one) {
  const marks = landmarks(problem, one);
  const times = timeAxis(one.ran);
  const bins = new Array(Math.min(60, 10 + Math.ceil(Math.sqrt(one.ran.length)))).fill(0);
  for (const { time } of one.ran) bins[Math.floor(times.at(time) * bins.length)]++;
  const drawing = plot(times, axis("Configurations", bins, { whole: true, fromZero: true }), (x, y, frame) => {
    const width = (frame.right - frame.left) / bins.length;
    return [bins.map((count, i) => svg("rect", { x: frame.left + i * width, y: y(count), width: width - 1, height: y(0) - y(count), fill: colours.dots })),
      marks.map(({ trial, colour }, i) => line(x(trial.time), frame.top, x(trial.time), frame.bottom, colour, { "stroke-width": 2, "stroke-dasharray": ["none", "7 3", "3 3"][i] })),
      legend(frame.left, marks)];
  });
  const sorted = Float64Array.from(one.ran, (trial) => trial.time).sort();
  const median = (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
  const close = sorted.filter((time) => time <= 1.1 * one.fastest).length;
  return figure("Spread of times", drawing, `The median takes ${digits(median / one.fastest, 3)}× the fastest time and the slowest ${digits(sorted.at(-1) / one.fastest, 3)}×. Within 10% of the fastest: ${counted(close, "configuration")}.`);
}

function importance(problem, one) {
  const names = one.effects.map((effect) => shortened(problem.factors[effect.factor].name, 26));
  const [left, barWidth, top] = [widest(names) + 10, 330 - widest(names), 24];
  const step = Math.min(34, Math.max(19, 240 / names.length));
  const largest = Math.max(one.effects[0].importance ?? 0, 0.25);
  const rows = one.effects.map((effect, i) => {
    const y = top + (i + 0.5) * step + 4;
    const width = ((effect.importance ?? 0) / largest) * (barWidth - 40);
    const ranked = [...effect.levels].sort((a, b) => a.best - b.best);
    const value = ({ level }) => shortened(problem.factors[effect.factor].values[level], 10);
    return [label(left - 8, y, names[i], "end"), svg("rect", { x: left, y: y - 4 - step * 0.3, width: Math.max(width, 1), height: step * 0.6, fill: colours.best }),
      label(left + width + 5, y, effect.importance === null ? "too few trials" : `${(100 * effect.importance).toFixed(0)}%`, "start"),
      label(400, y, value(ranked[0]), "end"), label(figureWidth - 14, y, `${value(ranked.at(-1))} (${(ranked.at(-1).best / ranked[0].best).toFixed(2)}×)`, "end")];
  });
  const heading = (x, text, anchor) => label(x, 14, text, anchor, { fill: colours.faint });
  return figure("Which parameters matter",
    canvas(figureWidth, Math.ceil(top + names.length * step + 6), heading(left, "Variance explained", "start"), heading(400, "Best value", "end"), heading(figureWidth - 14, "Worst value", "end"), rows),
    `The share of the variance of log time that each explains alone (ω²), over the ${counted(one.ran.length, "trial")} that ran. In brackets, the best time reached with the worst value, over the fastest.`);
}

// A trial's speed as a share of the winner's. The fastest of many noisy trials is often just the luckiest, so one that
// lost the confirmation stays below the winner, whatever the search timed.
function shareOfWinner(one, trial) {
  const winner = one.byConfig.get(one.winner);
  if (one.winnerTime === null || winner?.status !== "ok") return one.fastest / trial.time;
  return trial === winner ? 1 : Math.min(0.99, winner.time / trial.time);
}

function heatMapDrawing(one, across, down) {
  const pairs = new Map();
  const tried = one.trials.filter(({ config }) => across.levels[config] >= 0 && down.levels[config] >= 0);
  for (const trial of tried) {
    const key = `${across.levels[trial.config]} ${down.levels[trial.config]}`;
    pairs.set(key, Math.max(pairs.get(key) ?? 0, trial.status === "ok" ? shareOfWinner(one, trial) : 0));
  }
  const [columns, rows] = [across, down].map((factor) => [...new Set(tried.map(({ config }) => factor.levels[config]))].sort((a, b) => a - b));
  const [columnNames, rowNames] = [[across, columns], [down, rows]].map(([factor, levels]) => levels.map((level) => shortened(factor.values[level], 14)));
  const [left, top, bottom] = [widest(rowNames) + 28, 30, 232];
  const [width, height] = [(figureWidth - 14 - left) / columns.length, (bottom - top) / rows.length];
  const [columnStride, rowStride] = [Math.ceil((widest(columnNames) + 5) / width), Math.ceil(13 / height)];
  const cells = [];
  const drawCell = (i, j) => {
    const share = pairs.get(`${columns[i]} ${rows[j]}`);
    const efficiency = share === 0 ? "failed" : share;
    cells.push(cell(left + i * width, bottom - (j + 1) * height, width, height, efficiency, (100 * efficiency).toFixed(0), `${across.name}=${columnNames[i]}, ${down.name}=${rowNames[j]}`));
  };
  if (columns.length * rows.length <= 2000) columns.forEach((_, i) => rows.forEach((_, j) => drawCell(i, j)));
  else for (const key of pairs.keys()) drawCell(columns.indexOf(+key.split(" ")[0]), rows.indexOf(+key.split(" ")[1]));
  const key = figureWidth - 150;
  return canvas(figureWidth, 270, cells,
    svg("rect", { x: left, y: top, width: width * columns.length - 1, height: bottom - top - 1, fill: "none", stroke: colours.grid }),
    columnNames.map((name, i) => (i % columnStride ? null : label(left + (i + 0.5) * width, bottom + 15, name))),
    rowNames.map((name, j) => (j % rowStride ? null : label(left - 6, bottom - (j + 0.5) * height + 4, name, "end"))),
    label((left + figureWidth) / 2, 266, shortened(across.name, 60)),
    label(0, 0, shortened(down.name, 30), "middle", { transform: `translate(12 ${(top + bottom) / 2}) rotate(-90)` }),
    label(key - 6, 17, "Share of the best speed: 0", "end"), label(key + 105, 17, "100%", "start"),
    Array.from({ length: 20 }, (_, i) => svg("rect", { x: key + 5 * i, y: 8, width: 5.5, height: 10, fill: shade(i / 19) })));
}

function heatMap(problem, one) {
  const factors = one.effects.map((effect) => problem.factors[effect.factor]);
  const chosen = [0, 1].sort((a, b) => factors[b].values.length - factors[a].values.length);
  const draw = () => heatMapDrawing(one, factors[chosen[0]], factors[chosen[1]]);
  const controls = ["Across", "Up"].map((name, i) => chooser(name, factors.map((factor) => factor.name), chosen[i], (index) => {
    chosen[i] = index;
    element.querySelector("svg").replaceWith(draw());
  }));
  const element = figure("Heat map", draw(), "The best trial with each pair of values. Only the winner's pair shows 100. Where there is none, either all failed (orange) or none was tried (a dot).", { controls });
  return element;
}

function againstResource(problem, one, field, title, name) {
  const known = one.ran.filter((trial) => trial[field] > 0);
  if (known.length === 0) return null;
  const marks = landmarks(problem, one).filter(({ trial }) => trial[field] > 0);
  const drawing = plot(axis(name, known.map((trial) => trial[field]), { whole: field === "registers" }), timeAxis(known), (x, y, frame) => {
    const position = (trial) => [x(trial[field]), y(trial.time)];
    return [dots(known.map(position)), markers(marks, position), legend(frame.left, marks)];
  });
  return figure(title, drawing, "From the compiler's figures; for a variant with several kernels, the worst of them.");
}

// A matrix of more cases than this could not be read, and its size would grow with their square.
const mostMatrixCases = 40;

function portabilityMatrix(problem) {
  const { cases, portable } = problem;
  if (cases.length > mostMatrixCases) {
    return figure("Portability", html("p", {}, `There are ${counted(cases.length, "case")}. Narrow the report to ${mostMatrixCases} with --device or --size to see each winner in the others.`), null);
  }
  const rows = cases.map((one, i) => ({ name: `${i + 1}  ${shortened(one.label, 44)}`, config: one.winner })).filter((row) => row.config !== null);
  if (portable) rows.push({ name: "Portable configuration", config: portable.config, gap: 6 });
  const left = widest(rows.map((row) => row.name)) + 28;
  const [width, height, top] = [Math.max(46, Math.min(70, (figureWidth - 14 - left) / cases.length)), Math.max(22, Math.min(34, 230 / rows.length)), 36];
  const drawing = canvas(Math.ceil(left + width * cases.length + 14), Math.ceil(top + height * rows.length + 8),
    label(0, 30, "The winner of", "start", { fill: colours.faint }), label(left + (width * cases.length) / 2, 13, "Run on", "middle", { fill: colours.faint }),
    cases.map((_, i) => label(left + (i + 0.5) * width, 30, String(i + 1))),
    rows.map(({ name, config, gap = 0 }, j) => [
      label(0, top + gap + (j + 0.5) * height + 4, name, "start", gap ? { "font-weight": "bold" } : {}),
      cases.map((one, i) => {
        const trial = one.byConfig.get(config);
        const efficiency = trial && (trial.status === "ok" ? one.fastest / trial.time : "failed");
        return cell(left + i * width, top + gap + j * height, width, height, efficiency, `${(100 * efficiency).toFixed(0)}%`, `${name} on ${one.label}`);
      })]));
  const gaps = rows.some(({ config }) => cases.some((one) => !one.byConfig.has(config)));
  return figure("Portability", drawing, ["Speed as a share of each column's best.", gaps ? [" A dot was never tried: ", html("code", {}, "warpfit tune --fill-gaps"), " measures it."] : null], { wide: cases.length > 7 });
}
