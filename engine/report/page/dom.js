// Small helpers. Strings only ever become text nodes, so no value can be markup.

const report = JSON.parse(document.getElementById("data").textContent);

// el("p.soft", {title: "x"}, ...children) makes an element. Children may be
// nested in arrays; false, null, undefined and "" are skipped.
function el(name, ...children) {
  const [tag, ...classes] = name.split(".");
  return fill(document.createElement(tag), classes, children);
}

function fill(node, classes, children) {
  node.classList.add(...classes.filter(Boolean));
  for (const child of children.flat(Infinity)) {
    if (!child) continue;
    if (child.constructor !== Object) {
      node.append(child);
      continue;
    }
    for (const [key, value] of Object.entries(child)) {
      // The content security policy refuses style attributes, but not this.
      if (key === "style") Object.entries(value).forEach(([k, v]) => node.style.setProperty(k, v));
      else if (key.startsWith("on")) node.addEventListener(key.slice(2), value);
      else node.setAttribute(key, value);
    }
  }
  return node;
}

const number = (n) => n.toLocaleString("en-US");
const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;
const badge = (tone, text = tone) => el(`span.badge.${tone}`, text);
const section = (title, ...body) => el("section", el("h3", title), body);
const textsAt = (indexes = []) => indexes.map((i) => report.texts[i]);
const factList = (facts) => el("dl", facts.map((fact) => [el("dt", fact.name), el("dd.lines", fact.value)]));
const table = (headings, body) => el("table", el("thead", el("tr", headings.map((heading) => el("th", {scope: "col"}, heading)))), body);

// announcer is read out by screen readers, and not seen.
const announcer = el("p.unseen", {"aria-live": "polite"});

function copyButton(what, getText) {
  const label = `Copy ${what}`;
  const button = el("button.control.small", label, {
    async onclick() {
      button.textContent = await copyText(getText()) ? "Copied" : "Could not copy";
      announcer.replaceChildren(el("span", `${button.textContent} the ${what}`));
      setTimeout(() => (button.textContent = label), 2000);
    },
  });
  return button;
}

async function copyText(text) {
  if (navigator.clipboard) return navigator.clipboard.writeText(text).then(() => true, () => false);
  // A page that a CI server gives over plain HTTP has only the older way.
  const supply = (event) => {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
  };
  addEventListener("copy", supply);
  const copied = document.execCommand("copy");
  removeEventListener("copy", supply);
  return copied;
}

// paged appends rows for the first items, and returns a button that adds more.
function paged(parent, items, first, makeRow) {
  let shown = 0;
  const button = el("button.control.more", {
    onclick() {
      const firstNew = parent.children.length;
      add(200);
      // The button may be gone now, and the keyboard must not lose its place.
      fill(parent.children[firstNew], [], [{tabindex: -1}]).focus();
    },
  });
  function add(n) {
    parent.append(...items.slice(shown, shown + n).map((item, i) => makeRow(item, shown + i)));
    shown += n;
    button.hidden = shown >= items.length;
    button.textContent = `Show more (${number(items.length - shown)} left)`;
  }
  add(first);
  return button;
}

// disclosure builds its body when it is first opened.
function disclosure(name, summary, makeBody, open = false) {
  const node = el(name, el("summary", summary));
  const build = () => node.open && node.children.length === 1 && node.append(makeBody());
  node.addEventListener("toggle", build);
  node.open = open;
  build();
  return node;
}

// onKeys handles the keys that are named, and leaves the browser's shortcuts alone.
function onKeys(actions) {
  return {
    onkeydown(event) {
      if (!Object.hasOwn(actions, event.key) || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      actions[event.key]();
    },
  };
}
