// The header and the tabs. A tab's panel is built when it is first shown.

function unmovedView() {
  const list = el("div");
  const more = paged(list, report.unmoved, 10, walkView);
  return el("div.card", el("h3", "Threads with the same frames in every snapshot"), list, more,
    report.moreUnmoved && el("p.soft.more", `${count(report.moreUnmoved, "more thread")} left out; the json format lists them`));
}

function notesView() {
  return el("div", report.notes.map((note) => el("div.card", el("h3", note.title), el("pre", note.text))));
}

const views = [
  {id: "groups", name: "Groups", build: groupsView},
  report.flame.nodes.length && {id: "flame", name: "Flame graph", build: flameView},
  report.locks.length && {id: "locks", name: "Locks", build: locksView},
  report.unmoved.length && {id: "unmoved", name: "Unmoved threads", build: unmovedView},
  report.notes.length && {id: "notes", name: ["Run details", report.trouble].filter(Boolean).join(": "), build: notesView},
].filter(Boolean);

const currentView = () => views.find((view) => view.id === state.view) ?? views[0];
const viewKey = (view) => view === views[0] ? "" : view.id;

function showView() {
  const chosen = currentView();
  for (const view of views) {
    view.tab.setAttribute("aria-selected", view === chosen);
    view.tab.tabIndex = view === chosen ? 0 : -1;
    view.panel.hidden = view !== chosen;
  }
  if (!chosen.panel.firstChild) chosen.panel.append(chosen.build());
}

views.forEach((view, i) => {
  const moveTo = (index) => () => {
    const other = views.at(index % views.length);
    go({view: viewKey(other)}, "tabs");
    other.tab.focus();
  };
  view.tab = el("button", view.name, {role: "tab", id: `tab-${view.id}`, "aria-controls": `panel-${view.id}`, onclick: () => go({view: viewKey(view)})},
    onKeys({ArrowRight: moveTo(i + 1), ArrowLeft: moveTo(i - 1), Home: moveTo(0), End: moveTo(-1)}));
  view.panel = el("div", {role: "tabpanel", id: `panel-${view.id}`, "aria-labelledby": `tab-${view.id}`}, view.id === "notes" && {tabindex: 0});
});

addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.tagName === "INPUT" || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  if (currentView().id !== "flame") go({view: "", group: narrow.matches ? "" : state.group});
  currentView().panel.querySelector("input")?.select();
});

document.getElementById("plain").replaceWith(el("div", {id: "app"},
  el("header", el("h1", {title: `triage ${report.version}`}, "triage"),
    el(`p.gate.${report.passed ? "known" : "error"}`, report.gate), el("p", report.found), el("p.soft.read", report.read),
    report.unread && el("p.notice.warning", report.unread, " ", el("a", {href: "#view=notes"}, "Run details"))),
  el("div", {role: "tablist", "aria-label": "Views"}, views.map((view) => view.tab)),
  el("main", views.map((view) => view.panel)),
  announcer));
watch(showView);
