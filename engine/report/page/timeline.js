// Sightings over time, as bars stacked by status. A point is {unix, n, status}.

const STATUSES = ["regression", "new", "known"];
const HOUR = 3600, DAY = 24 * HOUR, YEAR = 365 * DAY;
const MAX_BINS = 60;
const MIN_BINS = 12;
const BIN_SIZES = [[1, "second"], [10, "10 seconds"], [60, "minute"], [600, "10 minutes"], [HOUR, "hour"], [6 * HOUR, "6 hours"], [DAY, "day"], [7 * DAY, "week"]];
// A time is an outlier if it is this many times further from the bulk than the bulk is wide.
const OUTLIER_REACH = 20;

const total = (points) => points.reduce((sum, point) => sum + point.n, 0);

// timeline returns null if no sighting has a time.
function timeline(groups) {
  const points = groups.flatMap(({times = [], status}) => times.map(([unix, n]) => ({unix, n, status})));
  if (!points.length) return null;
  points.sort((a, b) => a.unix - b.unix);
  const undated = groups.reduce((sum, group) => sum + group.count, 0) - total(points);
  return barChart(withoutOutliers(withoutUnsetClocks(points)), points, undated, 1);
}

// A machine whose clock was never set starts in 1970.
function withoutUnsetClocks(points) {
  const sound = points.filter((point) => point.unix > 10 * YEAR);
  return sound.length ? sound : points;
}

// The bulk is all but a tenth at each end. A handful of points has no telling bulk, so only a year sets one apart.
function withoutOutliers(points) {
  if (points.length < 3) return points;
  const trim = Math.ceil(points.length / 10), first = points[trim].unix, last = points.at(-1 - trim).unix;
  const reach = Math.max(OUTLIER_REACH * (last - first), points.length < 6 ? YEAR : HOUR);
  return points.filter(({unix}) => first - reach <= unix && unix <= last + reach);
}

// barChart draws some of the points, which are in order, and counts the others below.
function barChart(drawn, points, undated, leastSize) {
  const first = drawn[0].unix, last = drawn.at(-1).unix;
  const days = Math.ceil((last - first) / MAX_BINS / DAY);
  const [size, unit] = BIN_SIZES.find(([s]) => s >= leastSize && (last - first) / s < MAX_BINS) ?? [days * DAY, `${number(days)} days`];
  const end = Math.floor(last / size);
  const start = Math.min(Math.floor(first / size), end - MIN_BINS + 1);
  const bins = Array.from({length: end - start + 1}, () => ({regression: 0, new: 0, known: 0, all: 0}));
  for (const {unix, n, status} of drawn) {
    const bin = bins[Math.floor(unix / size) - start];
    bin[status] += n;
    bin.all += n;
  }

  const peak = Math.max(...bins.map((bin) => bin.all));
  const format = (unix, unit = size) => new Date(unix * 1000).toISOString().slice(0, unit >= DAY ? 10 : unit >= 60 ? 16 : 19).replace("T", " ");
  const stamp = (i) => format((start + i) * size);
  const bars = bins.map((bin, i) => {
    const present = STATUSES.filter((status) => bin[status]);
    return el("div", {title: `${stamp(i)} UTC: ${present.map((s) => `${number(bin[s])} ${s}`).join(", ") || "none"}`},
      present.map((status) => el(`div.${status}`, {style: {height: `${100 * bin[status] / peak}%`}})));
  });
  const earlier = total(points.filter((point) => point.unix < first)), later = total(points.filter((point) => point.unix > last));
  const undrawn = [
    earlier && `${number(earlier)} earlier, from ${format(points[0].unix, DAY)}`,
    later && `${number(later)} later, to ${format(points.at(-1).unix, DAY)}`,
    undated && `${number(undated)} undated`,
  ].filter(Boolean).join("; ");
  const scale = `up to ${number(peak)} per ${unit}`;
  return el("div.timeline",
    el("div", {role: "img", "aria-label": `Sightings from ${stamp(0)} to ${format(last)} UTC, ${scale}`},
      el("div.bins", bars),
      el("div.axis", el("span", stamp(0)), el("span", scale), el("span", format(last)))),
    undrawn && el("p.undrawn", `Not drawn: ${undrawn}`));
}
