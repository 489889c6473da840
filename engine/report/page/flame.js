// The flame graph of all threads, outermost frames at the top.

const FLAME_ROW = 20;
const NARROWEST = 0.002; // of the width; zooming shows what is narrower
const MAX_BOXES = 5000;

// flameNodes returns the tree's nodes in preorder, the root first. Each covers the threads from start on.
function flameNodes() {
  const path = [];
  return report.flame.nodes.map(([depth, name, walks], index) => {
    const parent = path[depth - 1];
    const before = parent?.children.at(-1);
    const start = before ? before.start + before.walks : parent?.start ?? 0;
    path[depth] = {index, name: depth ? report.flame.names[name] : "all threads that have frames", walks, depth, start, parent, children: []};
    parent?.children.push(path[depth]);
    return path[depth];
  });
}

// flameMatches searches all the nodes, drawn or not. It gives each function that matches, with its widest node.
function flameMatches(nodes, query) {
  const terms = searchTerms(query), functions = new Map();
  const isMatch = (name) => terms.every(({negated, term}) => negated !== name.toLowerCase().includes(term));
  const names = new Set(terms.length ? report.flame.names.filter(isMatch) : []);
  const matches = nodes.filter((node) => node.parent && names.has(node.name));
  // A thread counts once, though it may pass through many matches.
  const cover = (sum, node) => {
    if (node.start < sum.end) return;
    sum.walks += node.walks;
    sum.end = node.start + node.walks;
  };
  const all = {walks: 0, end: 0};
  for (const node of matches) {
    if (!functions.has(node.name)) functions.set(node.name, {walks: 0, end: 0, widest: node});
    const found = functions.get(node.name);
    cover(found, node);
    cover(all, node);
    if (node.walks > found.widest.walks) found.widest = node;
  }
  return {searching: terms.length > 0, matches, walks: all.walks, functions: [...functions.values()].sort((a, b) => b.walks - a.walks)};
}

// Functions of one package get one warm hue.
function hue(name) {
  let hash = 0;
  for (const c of name.split(/\.|::/, 2).join()) hash = (hash * 31 + c.codePointAt(0)) % 9973;
  return 8 + hash % 44;
}

function flameView() {
  const nodes = flameNodes(), root = nodes[0];
  const share = (walks) => `${count(walks, "thread")}, ${walks / root.walks < 0.0005 ? "under 0.1" : (100 * walks / root.walks).toFixed(1)}%`;
  const describe = (node) => `${node.name}: ${share(node.walks)}`;
  const caption = el("p.caption.mono"), tally = el("p.soft", {role: "status"}), results = el("div.results"), undrawn = el("p.soft.undrawn-stacks");
  let boxes = new Map(), current = root, top, searchedFor, found;

  const zoom = (node) => go({zoom: node === root ? "" : String(node.index)});
  const zoomOut = el("button.control", "Zoom out", {onclick: () => zoom(root)});
  const move = (node) => boxes.get(node)?.focus();
  const sideways = (step) => {
    const level = [...boxes.keys()].filter((node) => node.depth === current.depth);
    move(level[level.indexOf(current) + step]);
  };
  const chart = el("div.flame", {role: "group", "aria-label": "Flame graph; the arrow keys move in it"}, onKeys({
    ArrowUp: () => move(current.parent),
    ArrowDown: () => move(current.children.find((child) => boxes.has(child))),
    ArrowLeft: () => sideways(-1),
    ArrowRight: () => sideways(1),
  }));
  // Esc works wherever the focus is. Once zoomed out, it is left to clear the search.
  addEventListener("keydown", (event) => {
    if (event.key !== "Escape" || state.view !== "flame" || top === root) return;
    event.preventDefault();
    zoom(root);
  });

  function box(node, left, width, above) {
    // A narrow box has room for the class and method only.
    const label = width < 0.3 ? node.name.split(".").slice(-2).join(".") : node.name;
    boxes.set(node, el(`button.${above ? "above" : ""}`, width > 0.02 && label, {
      tabindex: -1, title: describe(node), "aria-label": describe(node),
      style: {left: `${100 * left}%`, width: `${100 * width}%`, top: `${node.depth * FLAME_ROW}px`, "--hue": hue(node.name)},
      onclick: () => zoom(node),
      onmouseenter: () => (caption.textContent = describe(node)),
      onfocus: () => choose(node),
    }));
  }

  // Only the current box is a tab stop; the arrow keys reach the others.
  function choose(node) {
    boxes.get(current)?.setAttribute("tabindex", -1);
    boxes.get(node).setAttribute("tabindex", 0);
    current = node;
    caption.textContent = describe(node);
  }

  function draw() {
    const hadFocus = [chart, zoomOut, results].some((part) => part.contains(document.activeElement));
    boxes = new Map();
    for (let node = top.parent; node; node = node.parent) box(node, 0, 1, true);
    const queue = [top];
    let tooNarrow = 0;
    for (const node of queue) {
      box(node, (node.start - top.start) / top.walks, node.walks / top.walks, node === root);
      for (const child of node.children) {
        if (queue.length < MAX_BOXES && child.walks / top.walks >= NARROWEST) queue.push(child);
        else tooNarrow += child.walks;
      }
    }
    chart.style.height = `${(queue.at(-1).depth + 1) * FLAME_ROW}px`;
    chart.replaceChildren(...boxes.values());
    undrawn.textContent = [
      tooNarrow && `The inner frames of ${count(tooNarrow, "thread")} are too narrow to draw; zoom in or search for them.`,
      report.flame.leftOut && `Those of ${count(report.flame.leftOut, "thread")} with rare stacks did not fit in the report, and are not searched.`,
    ].filter(Boolean).join(" ");
    zoomOut.hidden = top === root;
    choose(top);
    if (hadFocus) move(top);
  }

  function search() {
    found = flameMatches(nodes, state.find);
    tally.textContent = [
      found.searching && `Found ${count(found.functions.length, "function")} in ${share(found.walks)}.`,
      found.walks && "An underlined box has matches below it that are too narrow to draw.",
    ].filter(Boolean).join(" ");
    const list = el("div");
    results.replaceChildren(list, paged(list, found.functions, 5, ({widest, walks}) =>
      el("p", el("button.link.mono", widest.name, {onclick: () => zoom(widest)}), el("span.soft", ` ${share(walks)}`))));
  }

  // A match that is too narrow to draw marks the box that it is under.
  function highlight() {
    chart.classList.toggle("searching", found.searching);
    for (const button of boxes.values()) button.classList.remove("match", "holds");
    for (const match of found.matches) {
      let node = match;
      while (!boxes.has(node)) node = node.parent;
      if (node === match || node.depth >= top.depth) boxes.get(node).classList.add(node === match ? "match" : "holds");
    }
  }

  watch(() => {
    const wanted = nodes[Number(state.zoom)] ?? root, moved = wanted !== top, asked = state.find !== searchedFor;
    top = wanted;
    searchedFor = state.find;
    if (moved) draw();
    if (asked) search();
    if (moved || asked) highlight();
  });
  return el("div.card", el("h3", "Where the threads are"),
    el("div.bar", searchBox("find", "Find functions", "Find functions ( / )", go), zoomOut,
      el("span.soft", "Width is the number of threads. Click or press Enter to zoom in, and Esc to zoom out.")),
    tally, results, undrawn, caption, chart);
}
