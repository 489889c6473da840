// The list of groups beside the chosen one. Only the rows in view are in the document.

const GROUP_ROW = 76;

function groupsView() {
  if (!report.groups.length) return el("div.card.empty", "No rule or script found anything.");
  let shown = [], chosen = -1;

  const rows = el("div", {role: "presentation"});
  const step = (n) => () => choose(Math.max(0, Math.min(shown.length - 1, chosen + n)), true);
  const list = el("div", rows, {role: "listbox", tabindex: 0, "aria-label": "Groups", onscroll: draw}, onKeys({
    ArrowDown: step(1), j: step(1), ArrowUp: step(-1), k: step(-1),
    PageDown: step(10), PageUp: step(-10), Home: step(-Infinity), End: step(Infinity),
  }));
  const search = el("input.control",
    {id: "search", type: "search", placeholder: "Search frames, threads, files, rules ( / )", "aria-label": "Search groups", oninput: filter},
    onKeys({ArrowDown: () => list.focus(), Enter: () => list.focus()}));
  const statuses = toggles("status", STATUSES, filter);
  const severities = toggles("severity", ["error", "warning", "info"], filter);
  const tally = el("span", {role: "status"});
  const chart = el("div");
  const detail = el("div.card.detail", {tabindex: 0, role: "region", "aria-label": "The chosen group"});

  function filter() {
    const matches = matcher(search.value);
    const before = shown[chosen];
    shown = report.groups.filter((group) => statuses.allow(group) && severities.allow(group) && matches(group));
    tally.textContent = shown.length < report.groups.length ? `${number(shown.length)} of ${number(report.groups.length)}` : count(shown.length, "group");
    chart.replaceChildren(timeline(shown) ?? "");
    rows.style.height = `${shown.length * GROUP_ROW}px`;
    choose(Math.max(shown.indexOf(before), 0), false);
  }

  function choose(index, remember) {
    chosen = index;
    const group = shown[index];
    detail.replaceChildren(group ? detailView(group) : el("p.empty", "No group matches."));
    detail.scrollTop = 0;
    list.scrollTop = Math.min(index * GROUP_ROW, Math.max(list.scrollTop, (index + 1) * GROUP_ROW - list.clientHeight));
    list.setAttribute("aria-activedescendant", group ? `group-${index}` : "");
    draw();
    if (remember && group) location.replace(`#${encodeURIComponent(group.id)}`);
  }

  function draw() {
    const first = Math.max(0, Math.floor(list.scrollTop / GROUP_ROW) - 5);
    const inView = shown.slice(first, first + Math.ceil(innerHeight / GROUP_ROW) + 10);
    rows.replaceChildren(...inView.map((group, i) => fill(groupRow(group), [], [{
      id: `group-${first + i}`, "aria-selected": first + i === chosen, "aria-posinset": first + i + 1, "aria-setsize": shown.length,
      style: {top: `${(first + i) * GROUP_ROW}px`, height: `${GROUP_ROW}px`},
      onclick: () => choose(first + i, true),
    }])));
  }

  // The address names a group by its fingerprint, so that a link can be shared.
  function follow() {
    const named = (group) => group && `#${encodeURIComponent(group.id)}` === location.hash;
    const group = location.hash && !named(shown[chosen]) && report.groups.find(named);
    if (!group) return;
    if (!shown.includes(group)) {
      search.value = "";
      statuses.clear();
      severities.clear();
      filter();
    }
    choose(shown.indexOf(group), false);
  }

  addEventListener("hashchange", follow);
  addEventListener("resize", draw);
  // The list can be scrolled only once it is in the document.
  queueMicrotask(() => {
    filter();
    follow();
  });
  return el("div.groups",
    el("div.card.master", el("div.finder", el("div.bar", search, tally), el("div.bar", statuses.buttons, severities.buttons), chart), list),
    detail);
}

function groupRow(group) {
  return el("div", {role: "option"},
    el("div.bar", badge(group.status), el(`span.toned.${group.severity}`, group.severity),
      el("span.rule-id", group.rules.map((rule) => rule.id).join(", ")),
      el("span.count", {title: count(group.count, "sighting")}, `${number(group.count)}×`)),
    el("div.mono", group.title));
}

// toggles makes a button for each value that the groups have. With none pressed, all groups are allowed.
function toggles(key, values, changed) {
  const pressed = new Set();
  const counts = values.map((value) => [value, report.groups.filter((group) => group[key] === value).length]);
  const buttons = counts.filter(([, n]) => n).map(([value, n]) => el(`button.control.${value}`, `${value} ${number(n)}`, {
    "aria-pressed": false,
    onclick(event) {
      if (!pressed.delete(value)) pressed.add(value);
      event.currentTarget.setAttribute("aria-pressed", pressed.has(value));
      changed();
    },
  }));
  return {
    buttons,
    allow: (group) => !pressed.size || pressed.has(group[key]),
    clear() {
      pressed.clear();
      buttons.forEach((button) => button.setAttribute("aria-pressed", false));
    },
  };
}
