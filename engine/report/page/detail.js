// Everything about one group.

const standing = (group) => [badge(group.status), group.trend && badge("warning", group.trend), el(`span.toned.${group.severity}`, group.severity)];

function detailView(group) {
  const {issues = [], shared = [], similar = [], variants = []} = group;
  const advised = group.rules.filter((rule) => report.texts[rule.advice]);
  return el("article",
    el("div.bar", standing(group), el("b", count(group.count, "sighting")), el("code.soft", group.id),
      el("span.actions", copyButton("fingerprint", () => group.id), copyButton("link", () => new URL(groupAddress(group.id), location.href).href))),
    el("h2", group.title),
    labelsView(group),
    group.thin && el("p.soft", "There is too little evidence to match this with any other report."),
    (issues.length || group.note) && section("Known as", issues.map(issueView), el("p.lines", group.note)),
    section("Findings", group.rules.map(ruleView)),
    variants.length > 1 && section("Variants", variantsView(variants)),
    group.locks && section("Locks", lockGraph(group.locks)),
    section("Example", exampleView(group)),
    advised.length && section("Advice", advised.map(adviceView)),
    nearestView(group),
    group.history && section("History", historyView(group)),
    shared.length && section("All sightings share", el("div.bar", shared.map((f) => el("span.chip", el("span.soft", `${f.name} `), f.value)))),
    similar.length && section("Possibly the same as", similarView(similar)),
    section("Sightings", group.count > 1 && timeline([group]), sightingsView(group)));
}

// labelsView links each owner and tag to the list of its groups.
function labelsView({test, owners, tags}) {
  const links = (key, values) => el("span.bar", values.map((value) => el("a.chip", {href: addressOf({group: "", [key]: value})}, value)));
  const labels = [test && {name: "Test", value: el("b", test)}, owners && {name: "Owner", value: links("owner", owners)}, tags && {name: "Tags", value: links("tag", tags)}];
  return labels.some(Boolean) && fill(factList(labels.filter(Boolean)), ["labels"], []);
}

function exampleView({walks, facts = [], log, memory, flags, libraries, variants}) {
  if (!walks) {
    const functions = textsAt(variants?.[0].frames);
    return [
      el("p.soft", `The report holds ${functions.length ? "only the innermost functions" : "no stack"} for this group. Run “triage show” on one of its sightings.`),
      functions.length && el("div.walk", el("div.frames", functions.map((name) => frameRow({name})))),
    ];
  }
  const lines = (title, ids) => ids && disclosure("details.entry", `${title} (${number(ids.length)})`, () => el("pre", textsAt(ids).join("\n")));
  return [
    factList(facts), log && logView(log), walks.map(walkView),
    el("div.more", memory && disclosure("details.entry", "Memory", () => factList(memory), facts.some((fact) => fact.name === "Event" && fact.value.startsWith("oom"))),
      lines("Flags", flags), lines("Libraries", libraries)),
  ];
}

function logView({before = [], record, fields = []}) {
  return el("div.log", {role: "group", "aria-label": "The log above the trace"},
    before.map((line) => el("pre.soft", line)), record && el("pre.record", record),
    fields.length && el("div.bar", fields.map((field) => el("code.chip", field))));
}

function historyView(group) {
  const {count: total, first, last, releases, days} = group.history;
  const points = days.map(({day, count: n}) => ({unix: Date.parse(day) / 1000, n, status: group.status}));
  const byDay = () => {
    const body = el("tbody");
    return el("div", table(["Day", "Sightings"], body), paged(body, days.toReversed(), 30, (d) => el("tr", el("td", d.day), el("td", number(d.count)))));
  };
  return [
    factList([{name: "In all runs", value: count(total, "sighting")}, {name: "First seen", value: first}, {name: "Last seen", value: last},
      releases && {name: "Releases", value: releases.join(", ")}].filter(Boolean)),
    days.length > 1 && [barChart(withoutUnsetClocks(points), points, 0, DAY), disclosure("details.more", el("span.soft", "Counts by day"), byDay)],
  ];
}

function issueView({text, link}) {
  return el("p", link ? el("a", {href: text, rel: "noreferrer", target: "_blank"}, text) : text);
}

function ruleView(rule) {
  const [first, ...others] = rule.messages;
  const otherMessages = () => {
    const list = el("div");
    return el("div", list, paged(list, others, 20, (message) => el("p.lines", message)));
  };
  return el(`div.finding.${rule.severity}`,
    el("p", el("b", rule.id), " ", el("span.toned", rule.severity), el("span.soft", rule.threads && ` on ${rule.threads}`)),
    el("p.lines", first),
    others.length && disclosure("details", el("span.soft", count(others.length, "other message")), otherMessages));
}

function adviceView(rule) {
  return el("p.advice.lines", el("span.soft", `${rule.id}: `), report.texts[rule.advice]);
}

function similarView(indexes) {
  const list = el("div");
  return [list, paged(list, indexes.map((i) => report.groups[i]), 5, (other) =>
    el("p", badge(other.status), " ", el("a.mono", {href: groupAddress(other.id)}, other.title)))];
}

function sightingsView({sightings, count: total}) {
  const columns = [["thread", "Thread", "td"], ["time", "Time", "td.tight"], ["version", "Version", "td.tight"]]
    .filter(([key]) => sightings.some((s) => s[key]));
  const body = el("tbody");
  const more = paged(body, sightings, 20, (s) => el("tr",
    el("td", el("code", s.place), s.also && el("div.soft", `with ${s.also.join(", ")}`)),
    columns.map(([key, , cell]) => el(cell, s[key]))));
  return [
    fill(table(["Source", ...columns.map(([, name]) => name)], body), ["sightings"], []), more,
    total > sightings.length && el("p.soft.more", `${count(total - sightings.length, "more sighting")} counted but not listed or searched; the json format lists them`),
  ];
}
