// Files in and out: programs, cards, measured reports, and what can be saved.
"use strict";

const MOST_FILE_BYTES = 8e6;
const MOST_MEASURED_KERNELS = 500;

// The page's copy of a report, from a file or a link, is only trusted once it has passed this.
function checkedReports(reports) {
  // The ratio of any two must be finite, or an axis of the roofline would have no end.
  const isAmount = (value) =>
    value === 0 || (Number.isFinite(value) && value > 1e-15 && value < 1e30);
  const isKernel = (kernel) =>
    typeof kernel?.name === "string" &&
    [kernel.flops, kernel.bytes, kernel.seconds].every(isAmount);
  const isReport = (report) =>
    typeof report?.title === "string" &&
    Array.isArray(report.kernels) &&
    report.kernels.every(isKernel) &&
    [report.before, report.after].every(isAmount);
  if (!Array.isArray(reports) || !reports.every(isReport))
    throw new Error("its measurements are not those of a fusec report");
  if (reports.flatMap((report) => report.kernels).length > MOST_MEASURED_KERNELS)
    throw new Error(`it has more than ${MOST_MEASURED_KERNELS} kernels`);
  return reports;
}

// Keeps what the page needs of one report from --bench --json.
function readReport(report) {
  if (
    !Array.isArray(report?.fused?.kernels) ||
    !Array.isArray(report.unfused?.kernels) ||
    !report.device
  )
    throw new Error("it is not a report from fusec --json");
  if (!report.fused.measured_seconds)
    throw new Error("it has no measured times; make it with --bench --json, on a CPU or a GPU");
  const kernelsOf = (plan, fused) =>
    plan.kernels.map(({ operators, flops, bytes, measured_seconds }) => ({
      name: String(operators).slice(0, 40),
      fused,
      flops,
      bytes,
      seconds: Number((measured_seconds ?? 0).toPrecision(5)),
    }));
  const defines = Object.entries(report.defines ?? {}).map(([name, value]) => ` ${name}=${value}`);
  return {
    title: `${baseName(String(report.program))}${defines.join("")} on ${report.device.hardware ?? report.device.name}`,
    work: [report.unfused.flops, report.floor_bytes],
    before: report.unfused.measured_seconds,
    after: report.fused.measured_seconds,
    kernels: [...kernelsOf(report.unfused, false), ...kernelsOf(report.fused, true)],
  };
}

// A sweep's path is of whole plans, and so must be the points that are compared with it.
function wholePlans({ title, before, after, kernels }) {
  const total = (fused, key) =>
    kernels.reduce((sum, each) => sum + (each.fused === fused ? each[key] : 0), 0);
  return [false, true].map((fused) => ({
    name: title,
    fused,
    flops: total(fused, "flops"),
    bytes: total(fused, "bytes"),
    seconds: fused ? after : before,
  }));
}

// Measured points belong under the roof of the machine that they were measured on.
function cardOfReport({ device }, models) {
  if (device.kind === "cuda" && models.includes(device.name)) return device.name;
  const name = String(device.hardware ?? device.name)
    .replace(/[^\w .+()-]/g, " ")
    .slice(0, 40)
    .trim();
  return JSON.stringify({
    name,
    bytes_per_second: device.bytes_per_second,
    flops_per_second: device.flops_per_second,
    tensor_flops_per_second: device.tensor_flops_per_second || undefined,
  });
}

function describeMeasured({ measured }, shown) {
  const seconds = (time) =>
    time < 1e-3
      ? `${(time * 1e6).toPrecision(3)} us`
      : time < 1
        ? `${(time * 1e3).toPrecision(3)} ms`
        : `${time.toPrecision(3)} s`;
  const same = measured.find(
    ({ work }) => String(work) === String([shown.unfused.flops, shown.floor_bytes]),
  );
  const { title, before, after } = same ?? measured[0];
  return (
    `Measured for ${title}: ${seconds(before)} before fusion and ${seconds(after)} after.` +
    (same ? "" : " That is not the program or the size shown here.")
  );
}

const baseName = (path) => path.split("/").at(-1);

function withReports(state, reports, models) {
  const measured = checkedReports(reports.map(readReport));
  const [first] = reports;
  const isNamed = (file) => baseName(file) === baseName(String(first.program));
  const bundled = isNamed(state.file) ? null : [...FILES.keys()].find(isNamed);
  const next = {
    ...(bundled ? newState(bundled) : state),
    measured,
    view: "roofline",
    gpu: cardOfReport(first, models),
  };
  if (!isNamed(next.file)) return next;
  next.defines = new Map(
    Object.entries(first.defines ?? {}).map(([name, value]) => [name, String(value)]),
  );
  next.fuse = String(first.fused.fuse);
  next.math = first.math === "fast" ? "fast" : "";
  const swept = [...next.defines.keys()].at(-1);
  if (reports.length > 1 && swept)
    next.sweep = `${swept}=${reports.map((report) => report.defines?.[swept])}`;
  return next;
}

// As the command does, this goes by a byte-order mark, and then falls back from UTF-8.
function decode(bytes) {
  const marked = { "255,254": "utf-16le", "254,255": "utf-16be" }[bytes.subarray(0, 2)];
  try {
    return new TextDecoder(marked ?? "utf-8", { fatal: true }).decode(bytes);
  } catch {
    return new TextDecoder("windows-1252").decode(bytes);
  }
}

// The state once a file has been opened. Throws an error that can be shown.
async function withFile(state, file, models) {
  if (file.size > MOST_FILE_BYTES) throw new Error(`it is larger than ${MOST_FILE_BYTES / 1e6} MB`);
  const text = decode(new Uint8Array(await file.arrayBuffer())).replace(/\r\n?/g, "\n");
  if (text.includes("\0")) throw new Error("it is not a text file");
  if (!file.name.endsWith(".json") && !/^\s*[[{]/.test(text)) {
    if (text.length > MOST_CHARACTERS) throw new Error(TOO_LONG);
    return { ...newState(file.name), text, gpu: state.gpu, view: state.view };
  }
  const json = JSON.parse(text);
  if (json?.bytes_per_second) return { ...state, gpu: JSON.stringify(json) };
  return withReports(state, Array.isArray(json) && json.length ? json : [json], models);
}

const SAVES = [
  { title: "The program", ending: ".ex", content: (views, state) => state.text },
  { title: "The CUDA", ending: ".cu", content: (views) => views?.cuda || undefined },
  { title: "The roofline", ending: "-roofline.svg", content: (views) => views?.rooflineFile },
  { title: "The traffic diagram", ending: "-traffic.svg", content: (views) => views?.trafficFile },
  { title: "The report", ending: ".json", content: (views) => views?.json },
];

function download(name, content) {
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}
