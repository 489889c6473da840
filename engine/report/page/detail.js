// Everything about one group.

function detailView(group) {
  const {issues = [], shared = [], similar = [], facts = [], walks = []} = group;
  const advised = group.rules.filter((rule) => report.advice[rule.advice]);
  return el("article",
    el("div.bar", badge(group.status), el(`span.toned.${group.severity}`, group.severity), el("b", count(group.count, "sighting")), el("code.soft", group.id)),
    el("h2", group.title),
    group.thin && el("p.soft", "There is too little evidence to match this with any other report."),
    (issues.length || group.note) && section("Known as", issues.map(issueView), el("p.lines", group.note)),
    section("Findings", group.rules.map(ruleView)),
    group.locks && section("Locks", lockGraph(group.locks)),
    walks.length
      ? section("Example", el("dl", facts.map((f) => [el("dt", f.name), el("dd.lines", f.value)])), walks.map(walkView))
      : section("Example", el("p.soft", "The report holds no stack for this group. Run “triage show” on one of its sightings.")),
    advised.length && section("Advice", advised.map(adviceView)),
    shared.length && section("All sightings share", el("div.bar", shared.map((f) => el("span.chip", el("span.soft", `${f.name} `), f.value)))),
    similar.length && section("Possibly the same as", similarView(similar)),
    section("Sightings", group.sightings.length > 1 && timeline([group]), sightingsView(group.sightings)));
}

function issueView({text, link}) {
  return el("p", link ? el("a", {href: text, rel: "noreferrer", target: "_blank"}, text) : text);
}

function ruleView(rule) {
  const [first, ...others] = rule.messages;
  const otherMessages = () => el("div", others.map((m) => el("p.lines", m)), rule.moreMessages && el("p.soft", `and ${number(rule.moreMessages)} more`));
  return el(`div.finding.${rule.severity}`,
    el("p", el("b", rule.id), " ", el("span.toned", rule.severity), el("span.soft", rule.threads && ` on ${rule.threads}`)),
    el("p.lines", first),
    others.length && disclosure("details", el("span.soft", count(others.length + (rule.moreMessages ?? 0), "other message")), otherMessages));
}

function adviceView(rule) {
  return el("p.advice.lines", el("span.soft", `${rule.id}: `), report.advice[rule.advice]);
}

function similarView(indexes) {
  const list = el("div");
  return [list, paged(list, indexes.map((i) => report.groups[i]), 5, (other) =>
    el("p", badge(other.status), " ", el("a.mono", {href: `#${encodeURIComponent(other.id)}`}, other.title)))];
}

function sightingsView(sightings) {
  const columns = [["thread", "Thread", "td"], ["time", "Time", "td.tight"], ["version", "Version", "td.tight"]]
    .filter(([key]) => sightings.some((s) => s[key]));
  const body = el("tbody");
  const more = paged(body, sightings, 20, (s) => el("tr",
    el("td", el("code", s.place), s.also && el("div.soft", `with ${s.also.join(", ")}`)),
    columns.map(([key, , cell]) => el(cell, s[key]))));
  return [el("table", el("thead", el("tr", el("th", "Source"), columns.map(([, name]) => el("th", name)))), body), more];
}
