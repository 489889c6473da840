// Lock graphs. The grid comes with the data; an arrow runs from a waiter to the holder.

const NODE = {width: 290, height: 42, across: 336, down: 64, margin: 34};

function lockGraph(graph) {
  const x = (node) => NODE.margin + node.column * NODE.across;
  const y = (node) => 1 + node.row * NODE.down;
  const middle = (node) => y(node) + NODE.height / 2;
  // The end of a lock's name says more than its package does.
  const fit = (text, room) => text.length <= room ? text : `${text.slice(0, 10)}…${text.slice(11 - room)}`;

  function arrow(node) {
    const holder = graph.nodes[node.holder];
    const tone = node.deadlocked ? "error" : "";
    const draw = (line, head) => [svg(`path.${tone}`, {d: line}), svg(`path.head.${tone}`, {d: head})];
    if (!node.deadlocked) {
      const tip = x(holder) + NODE.width;
      return draw(`M${x(node)} ${middle(node)}h-20V${middle(holder)}H${tip + 6}`, `M${tip} ${middle(holder)}l8 -4.5v9z`);
    }
    if (holder.row > node.row) {
      const centre = x(node) + NODE.width / 2;
      return draw(`M${centre} ${y(node) + NODE.height}V${y(holder) - 6}`, `M${centre} ${y(holder)}l-4.5 -8h9z`);
    }
    return draw(`M${x(node)} ${middle(node) + 8}h-26V${middle(holder) - 8}h20`, `M${x(holder)} ${middle(holder) - 8}l-8 -4.5v9z`);
  }

  const box = (node) => svg(`g.${node.deadlocked ? "error" : node.holder < 0 ? "warning" : ""}`,
    svg("title", `${node.names || node.label}\n${node.detail}`),
    svg("rect", {x: x(node), y: y(node), width: NODE.width, height: NODE.height, rx: 7}),
    svg("text", {x: x(node) + 10, y: y(node) + 17}, fit(node.label, 37)),
    svg("text", {x: x(node) + 10, y: y(node) + 33}, fit(node.detail, 43)));

  const size = {width: Math.max(...graph.nodes.map(x)) + NODE.width + 2, height: Math.max(...graph.nodes.map(y)) + NODE.height + 2};
  return el("div.graph",
    svg("svg", size, {role: "group", "aria-label": "Lock graph"}, graph.nodes.filter((node) => node.holder >= 0).map(arrow), graph.nodes.map(box)),
    graph.leftOut && el("p.soft", `${count(graph.leftOut, "more thread")} left out; “triage show” prints them`));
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
