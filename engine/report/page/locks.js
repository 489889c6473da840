// Lock graphs, as trees: each thread hangs under the one that holds its lock.
// The threads of a deadlock are joined in a ring instead.

function lockGraph({nodes, leftOut}) {
  const waiters = nodes.map(() => []), tops = [], rings = new Map();
  nodes.forEach((node, i) => {
    if (node.cycle) rings.set(node.cycle, [...rings.get(node.cycle) ?? [], i]);
    else (waiters[node.holder] ?? tops).push(i);
  });
  const branch = (i) => {
    const {label, names, edge, lock, heldBy, cycle} = nodes[i];
    return el("li",
      el("div.wait",
        el(`b.thread.${cycle ? "error" : lock ? "" : "warning"}`, label), " ",
        el("span.edge", edge, lock && [" ", el("code", lock), ", held by ", el("b", heldBy)], names && el("span.names.soft", ` ${names}`))),
      waiters[i].length && el("ul.waiters", waiters[i].map(branch)));
  };
  return el("div.graph", {role: "group", "aria-label": "Lock graph"},
    [...rings.values()].map((ring) => el("div", el("p.toned.error", "Deadlock"), el("ul.ring", ring.map(branch)))),
    tops.map((i) => el("ul", branch(i))),
    leftOut && el("p.soft", `${count(leftOut, "more thread")} left out; “triage show” prints them`));
}

function locksView() {
  const list = el("div.more");
  const more = paged(list, report.locks, 50, (graph, i) => disclosure("details.entry",
    [graph.deadlocks && [badge("error", count(graph.deadlocks, "deadlock")), " "], el("code", graph.place), el("span.soft", ` ${count(graph.waiting, "blocked thread")}`)],
    () => lockGraph(graph), i < 3));
  return el("div.card", el("h3", "Who waits for whom"),
    el("p.soft", "Each arrow points to the thread that holds the lock. Deadlocked threads are red, and root blockers amber."),
    list, more,
    report.locksLeftOut && el("p.soft.more", `${count(report.locksLeftOut, "more dump")} with blocked threads left out; “triage show” prints them`));
}
