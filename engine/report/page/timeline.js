// Sightings over time, as bars stacked by status.

const STATUSES = ["regression", "new", "known"];
const MAX_BINS = 60;
const MIN_BINS = 12;
const BIN_SIZES = [[1, "second"], [10, "10 seconds"], [60, "minute"], [600, "10 minutes"], [3600, "hour"], [21600, "6 hours"], [86400, "day"], [604800, "week"]];

// timeline returns null if no sighting has a time.
function timeline(groups) {
  let first = Infinity, last = -Infinity, untimed = 0;
  for (const group of groups) {
    for (const {unix} of group.sightings) {
      if (!unix) untimed++;
      else [first, last] = [Math.min(first, unix), Math.max(last, unix)];
    }
  }
  if (first > last) return null;

  const days = Math.ceil((last - first) / MAX_BINS / 86400);
  const [size, unit] = BIN_SIZES.find(([s]) => (last - first) / s < MAX_BINS) ?? [days * 86400, `${number(days)} days`];
  const end = Math.floor(last / size);
  const start = Math.min(Math.floor(first / size), end - MIN_BINS + 1);
  const bins = Array.from({length: end - start + 1}, () => ({regression: 0, new: 0, known: 0, all: 0}));
  for (const group of groups) {
    for (const {unix} of group.sightings) {
      if (!unix) continue;
      const bin = bins[Math.floor(unix / size) - start];
      bin[group.status]++;
      bin.all++;
    }
  }

  const peak = Math.max(...bins.map((bin) => bin.all));
  const format = (unix) => new Date(unix * 1000).toISOString().slice(0, size >= 86400 ? 10 : size >= 60 ? 16 : 19).replace("T", " ");
  const stamp = (i) => format((start + i) * size);
  const bars = bins.map((bin, i) => {
    const present = STATUSES.filter((status) => bin[status]);
    return el("div", {title: `${stamp(i)} UTC: ${present.map((s) => `${number(bin[s])} ${s}`).join(", ") || "none"}`},
      present.map((status) => el(`div.${status}`, {style: {height: `${100 * bin[status] / peak}%`}})));
  });
  const scale = `up to ${number(peak)} per ${unit}${untimed ? `; ${number(untimed)} undated` : ""}`;
  return el("div.timeline", {role: "img", "aria-label": `Sightings from ${stamp(0)} to ${format(last)} UTC, ${scale}`},
    el("div.bins", bars),
    el("div.axis", el("span", stamp(0)), el("span", scale), el("span", format(last))));
}
