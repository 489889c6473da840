// A group's variants, and each beside the failures that are nearest to it.

// A longer run of equal frames is folded, but for its ends.
const EQUAL_RUN = 5;

function variantsView(variants) {
  const body = el("tbody");
  const more = paged(body, variants, 8, (variant) =>
    el("tr", el("td.tight", badge(variant.status)), el("td.tight", number(variant.count)), el("td.wide", el("code", variant.name))));
  return [table(["Status", "Sightings", "Shape of the message"], body), more];
}

function nearestView(group) {
  const {variants = []} = group;
  const pairs = variants.flatMap((variant) => (variant.nearest ?? []).map((other) => ({variant, other})));
  if (!pairs.length) return null;
  pairs.sort((a, b) => Boolean(b.other.known) - Boolean(a.other.known));
  const list = el("div");
  const more = paged(list, pairs, 4, ({variant, other}, i) => disclosure("details.entry",
    [variants.length > 1 && el("span.soft", `For ${variant.name}: `), badge(other.known ? "known" : "info", other.standing), ` ${other.percent}% alike: `,
      other.id === group.id ? `the variant ${other.variant} of this group` : el("code", other.title)],
    () => sideBySide(group, variant, other), i === 0));
  return section(pairs[0].other.known ? "Nearest known failure" : "Nearest failure", list, more);
}

function sideBySide(group, variant, other) {
  const name = other.id !== group.id && groupWithID.has(other.id) ? el("a", {href: groupAddress(other.id)}, other.id) : other.id;
  const row = (here, there) => el(here === there ? "tr.same" : "tr", el("td", here), el("td", there));
  // The frames follow, so a signature's need not be said twice.
  const [title, otherTitle] = [group.title, other.title].map((text) => variant.frames && other.frames ? text.split(" @ ")[0] : text);
  const frames = foldEqual(align(textsAt(variant.frames), textsAt(other.frames))).map(({here, there, folded}) => {
    if (folded) return el("tr", el("td.aside", {colspan: 2}, count(folded, "equal frame")));
    return here === there ? row(here, there) : row(here && el("ins", here), there && el("del", there));
  });
  return fill(table(["This failure; what differs is marked", [name, other.from !== "run" && `, from the ${other.from}`]],
    el("tbody",
      title === otherTitle ? row(title, title) : row(marked("ins", title, otherTitle), marked("del", otherTitle, title)),
      variant.name !== other.variant && row(marked("ins", variant.name, other.variant), marked("del", other.variant, variant.name)),
      frames)), ["versus"], []);
}

// marked sets off the words of a text that another lacks.
function marked(tag, text, other) {
  const words = (s) => s.split(/([\s"]+)/);
  const shared = new Set(words(other));
  return words(text).map((word, i) => i % 2 || shared.has(word) ? word : el(tag, word));
}

// align pairs two short lists by their longest common subsequence, and sets what differs side by side.
function align(here, there) {
  const common = Array.from({length: here.length + 1}, () => new Uint16Array(there.length + 1));
  for (let i = here.length - 1; i >= 0; i--) {
    for (let j = there.length - 1; j >= 0; j--) {
      common[i][j] = here[i] === there[j] ? common[i + 1][j + 1] + 1 : Math.max(common[i + 1][j], common[i][j + 1]);
    }
  }
  const rows = [];
  for (let i = 0, j = 0; i < here.length || j < there.length;) {
    const bothLeft = i < here.length && j < there.length;
    if (bothLeft && (here[i] === there[j] || common[i + 1][j + 1] === common[i][j])) rows.push({here: here[i++], there: there[j++]});
    else if (i < here.length && common[i + 1][j] === common[i][j]) rows.push({here: here[i++]});
    else rows.push({there: there[j++]});
  }
  return rows;
}

function foldEqual(rows) {
  const folded = [];
  for (let start = 0; start < rows.length;) {
    let end = start;
    while (end < rows.length && rows[end].here === rows[end].there) end++;
    const run = rows.slice(start, Math.max(end, start + 1));
    folded.push(...run.length > EQUAL_RUN ? [run[0], run[1], {folded: run.length - 3}, run.at(-1)] : run);
    start += run.length;
  }
  return folded;
}
