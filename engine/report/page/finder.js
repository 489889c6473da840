// The controls that choose and order the groups of the list.

const SEVERITIES = ["error", "warning", "info"];
const NO_OWNER = "(none)";

const hasRegressions = report.groups.some((group) => group.status === "regression");
// "new" hides nothing that closes the gate.
const STATUS_FILTERS = [
  {value: "failing", label: "closes the gate", tone: "error", allows: (group) => group.fails},
  {value: "new", label: hasRegressions ? "new or regression" : "new", allows: (group) => group.status !== "known" || group.fails},
  {value: "regression", allows: (group) => group.status === "regression"},
  {value: "trend", label: "rising or returned", tone: "warning", allows: (group) => group.trend},
  {value: "known", allows: (group) => group.status === "known"},
];
const SEVERITY_FILTERS = SEVERITIES.map((value) => ({value, allows: (group) => group.severity === value}));

const ownersOf = (group) => group.owners ?? [NO_OWNER];
const tagsOf = (group) => group.tags ?? [];
const lastSeen = (group) => group.times?.at(-1)[0] ?? -Number.MAX_SAFE_INTEGER;

// The report's own order, the most urgent first, settles ties.
const ORDERS = new Map([
  ["", {label: "By urgency", compare: () => 0}],
  ["count", {label: "By count", compare: (a, b) => b.count - a.count}],
  ["severity", {label: "By severity", compare: (a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity)}],
  ["last", {label: "By last seen", compare: (a, b) => lastSeen(b) - lastSeen(a)}],
]);

const pressedIn = (text) => text.split(",").filter(Boolean);

// filterOf returns the test that a state puts groups to. Of a row of buttons, any that is pressed lets a group in.
function filterOf({q, status, severity, owner, tag}) {
  const anyOf = (filters, text) => {
    const pressed = filters.filter((filter) => pressedIn(text).includes(filter.value));
    return (group) => !pressed.length || pressed.some((filter) => filter.allows(group));
  };
  const tests = [
    anyOf(STATUS_FILTERS, status), anyOf(SEVERITY_FILTERS, severity),
    (group) => !owner || ownersOf(group).includes(owner), (group) => !tag || tagsOf(group).includes(tag),
    matcher(q),
  ];
  return (group) => tests.every((test) => test(group));
}

const chosenGroups = () => report.groups.filter(filterOf(state)).sort((ORDERS.get(state.sort) ?? ORDERS.get("")).compare);

// refine changes the filters, and lets go of a group that they no longer show.
function refine(changes, gesture) {
  const group = groupWithID.get(state.group);
  const stays = group && filterOf({...state, ...changes})(group);
  go({...changes, group: stays ? state.group : ""}, gesture);
}

function toggles(key, label, filters) {
  const buttons = filters.map(({value, label = value, tone = value, allows}) => {
    const n = report.groups.filter(allows).length;
    const button = el(`button.control.small.${tone}`, `${label} ${number(n)}`, {
      value,
      onclick() {
        const pressed = new Set(pressedIn(state[key]));
        if (!pressed.delete(value)) pressed.add(value);
        refine({[key]: [...pressed].join()});
      },
    });
    watch(() => {
      const isPressed = pressedIn(state[key]).includes(value);
      button.setAttribute("aria-pressed", isPressed);
      button.hidden = !n && !isPressed;
    });
    return button;
  });
  return el("div.toggles", {role: "group", "aria-label": label}, buttons);
}

function menu(key, label, choices) {
  const select = el("select.control.small", {name: key, "aria-label": label, onchange: () => refine({[key]: select.value})},
    choices.map(([value, text]) => el("option", {value}, text)));
  watch(() => {
    // A link from another report may name an owner that this one lacks.
    if (![...select.options].some((option) => option.value === state[key])) select.append(el("option", {value: state[key]}, state[key]));
    select.value = state[key];
    select.hidden = select.length < 2;
  });
  return select;
}

function valueMenu(key, label, valuesOf) {
  const counts = new Map();
  for (const value of report.groups.flatMap(valuesOf)) counts.set(value, (counts.get(value) ?? 0) + 1);
  if (counts.size === 1) counts.delete(NO_OWNER);
  return menu(key, label, [["", `Any ${key}`], ...[...counts.keys()].sort().map((value) => [value, `${value} (${number(counts.get(value))})`])]);
}

function finderControls() {
  return [
    el("div.bar", toggles("status", "Status", STATUS_FILTERS), toggles("severity", "Severity", SEVERITY_FILTERS)),
    el("div.bar.menus", menu("sort", "Order", [...ORDERS].map(([value, {label}]) => [value, label])),
      valueMenu("owner", "Owner", ownersOf), valueMenu("tag", "Tag", tagsOf)),
  ];
}
