// The list of groups beside the chosen one. Only the rows in view are in the document.
// A narrow window shows one of the two: the group if the address names one.

const groupWithID = new Map(report.groups.map((group) => [group.id, group]));
const byline = (group) => [group.test, group.owners?.join(" "), group.tags && `[${group.tags.join(", ")}]`].filter(Boolean).join(" · ");
const GROUP_ROW = report.groups.some(byline) ? 94 : 76;
const SPARE_ROWS = 5;
// As in layout.css.
const narrow = matchMedia("(max-width: 860px)");

function groupsView() {
  // cursor is the position in shown of the marked row, or -1.
  let shown = [], cursor = -1, listedFor, detailFor;
  // This goes before the controls, which show what it may have corrected.
  watch(update);

  const rows = el("div", {role: "presentation"});
  const step = (n) => () => moveCursor(Math.max(0, Math.min(shown.length - 1, cursor + n)));
  const list = el("div", rows, {role: "listbox", tabindex: 0, "aria-label": "Groups", onscroll: draw}, onKeys({
    ArrowDown: step(1), j: step(1), ArrowUp: step(-1), k: step(-1),
    PageDown: step(10), PageUp: step(-10), Home: step(-Infinity), End: step(Infinity),
    Enter() {
      if (!shown[cursor]) return;
      go({group: shown[cursor].id});
      detail.focus();
    },
  }));
  const search = fill(searchBox("q", "Search groups", "Search, or paste a frame ( / )", refine), [],
    [{id: "search"}, onKeys({ArrowDown: () => list.focus(), Enter: () => list.focus()})]);
  const tally = el("span", {role: "status"});
  const clear = el("button.control.small", "Clear", {
    "aria-label": "Clear the search and filters",
    onclick() {
      refine(NO_FILTERS);
      search.focus();
    },
  });
  const chart = el("div.overview");
  const detail = el("div.card.detail", {tabindex: 0, role: "region", "aria-label": "The chosen group"}, onKeys({Escape: backToList}));
  const view = el("div.groups",
    el("div.card.master", el("div.finder", el("div.bar", search, tally, clear), finderControls(), chart), list), detail);

  function backToList() {
    if (narrow.matches) go({group: ""});
    list.focus();
  }

  function moveCursor(index) {
    if (!shown[index]) return;
    cursor = index;
    if (!narrow.matches) go({group: shown[index].id}, "cursor");
    reveal();
  }

  function update() {
    const named = groupWithID.get(state.group);
    if (named && !filterOf(state)(named)) correct(NO_FILTERS);
    const listing = addressOf({...state, group: "", view: "", find: "", zoom: ""});
    if (listing !== listedFor) relist();
    listedFor = listing;
    // The list keeps its place when a narrow window comes back to it.
    if (state.group) cursor = shown.indexOf(named);
    else if (!narrow.matches || cursor < 0) cursor = 0;

    const hadFocus = view.contains(document.activeElement), wasReading = view.classList.contains("reading");
    view.classList.toggle("reading", state.group !== "");
    showDetail(shown[cursor] ?? state.group);
    if (hadFocus && narrow.matches && wasReading !== (state.group !== "")) (wasReading ? list : detail).focus();
    reveal();
  }

  function relist() {
    shown = chosenGroups();
    cursor = 0;
    clear.hidden = !Object.keys(NO_FILTERS).some((key) => state[key]);
    tally.textContent = clear.hidden ? count(shown.length, "group") : `${number(shown.length)} of ${number(report.groups.length)}`;
    chart.replaceChildren(timeline(shown) ?? "");
    rows.replaceChildren();
    rows.style.height = `${shown.length * GROUP_ROW}px`;
  }

  // subject is a group, the fingerprint of one that the report lacks, or "".
  function showDetail(subject) {
    if (subject === detailFor) return;
    const hadFocus = detail.contains(document.activeElement);
    detailFor = subject;
    detail.replaceChildren(el("button.control.back", "← All groups", {onclick: backToList}),
      typeof subject === "string" ? absentView(subject) : detailView(subject));
    detail.scrollTop = 0;
    document.title = ["Triage report", subject.title].filter(Boolean).join(": ");
    if (hadFocus) detail.focus();
  }

  function reveal() {
    if (cursor >= 0) list.scrollTop = Math.min(cursor * GROUP_ROW, Math.max(list.scrollTop, (cursor + 1) * GROUP_ROW - list.clientHeight));
    draw();
  }

  // The marked row is always drawn, since a screen reader is pointed at it.
  // A row that stays is not touched, or a click on it would be lost.
  function draw() {
    const first = Math.max(0, Math.floor(list.scrollTop / GROUP_ROW) - SPARE_ROWS);
    const inView = Array.from({length: Math.ceil(list.clientHeight / GROUP_ROW) + 2 * SPARE_ROWS}, (_, i) => first + i);
    const wanted = [...new Set([...inView, cursor])].filter((i) => shown[i]).sort((a, b) => a - b);
    for (const row of [...rows.children]) {
      if (!wanted.includes(row.getAttribute("aria-posinset") - 1)) row.remove();
    }
    wanted.forEach((i, place) => {
      if (rows.children[place]?.id !== `group-${i}`) rows.insertBefore(placedRow(i), rows.children[place] ?? null);
      rows.children[place].setAttribute("aria-selected", i === cursor);
    });
    if (shown[cursor]) list.setAttribute("aria-activedescendant", `group-${cursor}`);
    else list.removeAttribute("aria-activedescendant");
  }

  function placedRow(i) {
    return fill(groupRow(shown[i]), [], [{
      id: `group-${i}`, "aria-posinset": i + 1, "aria-setsize": shown.length, style: {top: `${i * GROUP_ROW}px`, height: `${GROUP_ROW}px`},
      onclick: () => go({group: shown[i].id}),
    }]);
  }

  narrow.addEventListener("change", update);
  // A list that was hidden has lost its place, and one that has grown lacks rows.
  new ResizeObserver(reveal).observe(list);
  return view;
}

function absentView(id) {
  if (id) return el("div.empty", {role: "alert"}, el("p", el("code", id), " is not in this report."), el("p", "The link may be to another run."));
  return el("p.empty", report.groups.length ? "No group matches." : "No rule or script found anything.");
}

function groupRow(group) {
  return el("div", {role: "option"},
    el("div.bar", standing(group),
      el("span.rule-id", group.rules.map((rule) => rule.id).join(", ")),
      el("span.count", {"aria-hidden": true}, `${number(group.count)}×`), el("span.unseen", count(group.count, "sighting"))),
    el("div.mono", group.title),
    el("div.byline", byline(group)));
}
