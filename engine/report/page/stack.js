// A thread: its frames with their types, its causes, and where its walk failed.

// Rows of a stack that are shown before the rest is folded away.
const OPEN_ROWS = 12;

function walkView(walk) {
  const [own, ...causes] = walk.stacks;
  return el("div.walk",
    el("div.bar", el("b", walk.name), el("span.soft", walk.state), el("span.toned.warning", walk.waiting),
      walk.printed.length && copyButton("stack", () => `${textsAt(walk.printed).join("\n")}\n`)),
    stackView(own, walk.failed, causes.length ? OPEN_ROWS / 3 : OPEN_ROWS),
    walk.verdict && el(`div.verdict.lines.${walk.failed ? "error" : ""}`, walk.verdict),
    causes.map((cause) => stackView(cause, false, OPEN_ROWS)));
}

function stackView(stack, broken, openRows) {
  const rows = stackRows(stack, broken);
  // A failed walk's end is the point of the picture, so only the middle is folded.
  const tail = broken ? rows.splice(-Math.min(rows.length, 3)) : [];
  const open = Math.max(openRows, ...[".app", ".cleanup"].map((mark) => 1 + rows.findIndex((row) => row.matches(mark))));
  const rest = rows.length > open + 2 ? rows.splice(open) : [];
  return [
    (stack.relation || stack.exception) && el("div.thrown.mono.lines", el("span.soft", stack.relation && `${stack.relation} `), stack.exception),
    el("div.frames", rows,
      rest.length && disclosure("details", count(rest.length, "more row"), () => el("div", rest)),
      tail,
      !stack.frames.length && !stack.relation && el("div.aside", "No frames")),
  ];
}

function stackRows({frames, folds = []}, broken) {
  const range = (from, to) => frames.slice(from, to).map((id, i) => frameRow(report.frames[id], broken && from + i === frames.length - 1));
  const rows = [];
  let next = 0;
  for (const {at, len, times, hidden, leftOut} of folds) {
    rows.push(...range(next, at));
    next = at + len;
    if (leftOut) rows.push(el("div.aside", `${count(leftOut, "frame")} left out; “triage show” prints them`));
    else if (hidden) rows.push(disclosure("details", hidden, () => el("div", range(at, at + len)), broken && next === frames.length));
    else rows.push(el("div.cycle", el("div.aside", `${number(times)} times`), range(at, next)));
  }
  return rows.concat(range(next));
}

// A row is one line of text, and its marks cannot be selected, so that a selection pastes cleanly.
function frameRow(frame, lastGood) {
  return el(`div.frame.mono.${frame.app ? "app" : ""}.${frame.cleanup ? "cleanup" : ""}`,
    el("span.name", frame.name),
    frame.where && el("span.where", ` (${frame.where})`),
    frame.type && badge(frame.cleanup ? "warning" : "info", frame.type),
    frame.mode && el("span.mode.soft", frame.mode),
    lastGood && badge("error", "last good frame"));
}
