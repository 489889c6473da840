// The flame graph of all threads, outermost frames at the top.

const FLAME_ROW = 20;
const NARROWEST = 0.002; // of the width; zooming shows what is narrower
const MAX_BOXES = 5000;

function flameTree() {
  const path = [];
  for (const [depth, name, walks] of report.flame.nodes) {
    const parent = path[depth - 1];
    const before = parent?.children.at(-1);
    const start = before ? before.start + before.walks : parent?.start ?? 0;
    path[depth] = {name: depth ? report.flame.names[name] : "all threads that have frames", walks, depth, start, parent, children: []};
    parent?.children.push(path[depth]);
  }
  return path[0];
}

// Functions of one package get one warm hue.
function hue(name) {
  let hash = 0;
  for (const c of name.split(/\.|::/, 2).join()) hash = (hash * 31 + c.codePointAt(0)) % 9973;
  return 8 + hash % 44;
}

function flameView() {
  const root = flameTree();
  const describe = (node) => `${node.name}: ${count(node.walks, "thread")}, ${(100 * node.walks / root.walks).toFixed(1)}%`;
  const caption = el("p.caption.mono");
  const search = el("input.control", {type: "search", placeholder: "Highlight functions", "aria-label": "Highlight functions", oninput: highlight});
  let boxes = new Map(), current = root;

  const move = (node) => boxes.get(node)?.focus();
  const sideways = (step) => {
    const level = [...boxes.keys()].filter((node) => node.depth === current.depth);
    move(level[level.indexOf(current) + step]);
  };
  const chart = el("div.flame", onKeys({
    ArrowUp: () => move(current.parent),
    ArrowDown: () => move(current.children.find((child) => boxes.has(child))),
    ArrowLeft: () => sideways(-1),
    ArrowRight: () => sideways(1),
    Escape: () => zoom(root, true),
  }));

  function box(node, left, width, above) {
    // A narrow box has room for the class and method only.
    const label = width < 0.3 ? node.name.split(".").slice(-2).join(".") : node.name;
    boxes.set(node, el(`button.${above ? "above" : ""}`, width > 0.02 && label, {
      tabindex: -1, title: describe(node), "aria-label": describe(node),
      style: {left: `${100 * left}%`, width: `${100 * width}%`, top: `${node.depth * FLAME_ROW}px`, "--hue": hue(node.name)},
      onclick: () => zoom(node, true),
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

  function zoom(top, focus) {
    boxes = new Map();
    for (let node = top.parent; node; node = node.parent) box(node, 0, 1, true);
    const queue = [top];
    for (const node of queue) {
      box(node, (node.start - top.start) / top.walks, node.walks / top.walks, node === root);
      if (queue.length < MAX_BOXES) queue.push(...node.children.filter((child) => child.walks / top.walks >= NARROWEST));
    }
    chart.style.height = `${(queue.at(-1).depth + 1) * FLAME_ROW}px`;
    chart.replaceChildren(...boxes.values());
    choose(top);
    highlight();
    if (focus) move(top);
  }

  function highlight() {
    const term = search.value.trim().toLowerCase();
    chart.classList.toggle("searching", term !== "");
    for (const [node, button] of boxes) button.classList.toggle("match", term !== "" && node.name.toLowerCase().includes(term));
  }

  zoom(root, false);
  return el("div.card", el("h3", "Where the threads are"),
    el("div.bar", search, el("span.soft", "Width is the number of threads. Click or press Enter to zoom; Esc goes back.")), caption, chart);
}
