// The overview of a whole program's kernels, from the summary that `tune -- PROGRAM` left.

const percent = (share) => `${(100 * share).toFixed(share < 0.1 ? 1 : 0)}%`;

function programVerdict(program) {
  const inKernels = `Kernels take ${percent(program.kernel_share)} of its time.`;
  const before = `${digits(program.before_ms / 1000, 3)} s`;
  if (!program.kernels.some((kernel) => kernel.substituted)) return `No launch is replaced, and the program takes ${before}. ${inKernels}`;
  const interval = program.speedup_interval.map((bound) => bound.toFixed(2)).join(" to ");
  const gain = program.significant ? `${program.speedup.toFixed(2)}× as fast` : "no faster, within the noise";
  return `The program took ${before}, and takes ${digits(program.after_ms / 1000, 3)} s with the winners: ${gain} (95% interval ${interval}). ${inKernels}`;
}

function programOverview(program, problems) {
  const linkTo = (kernel) => {
    const index = problems.findIndex(({ name }) => name === kernel.problem);
    return index < 0 ? kernel.kernel : html("a", { href: `#problem-${index}` }, kernel.kernel);
  };
  const winnerText = ({ config }) => config && Object.entries(config).map(([name, value]) => `${name}=${value}`).join(" ");
  const columns = [
    { name: "Kernel", value: (kernel) => kernel.kernel, show: linkTo },
    numberColumn("Share of the kernels' time", (kernel) => kernel.share, percent),
    numberColumn("Gain", (kernel) => kernel.speedup, (speedup) => `${speedup.toFixed(2)}×`),
    { name: "Substituted", value: (kernel) => (kernel.substituted ? "yes" : "no") },
    { name: "Winner", value: winnerText },
    { name: "Why not", value: (kernel) => kernel.reason }];
  return html("section", {}, html("h1", {}, program.command.join(" ")), html("p", {}, programVerdict(program)), table(columns, program.kernels, { pageSize: 12 }));
}
