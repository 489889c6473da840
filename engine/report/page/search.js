// Search over groups. Every word must occur somewhere in a group; a word that
// starts with "-" must not.

const haystacks = new Map();
let frameTexts;

function haystack(group) {
  if (!haystacks.has(group)) {
    const {issues = [], shared = [], facts = [], walks = []} = group;
    haystacks.set(group, [
      group.id, group.title, group.note, issues.map((issue) => issue.text),
      group.rules.map((rule) => [rule.id, rule.messages, rule.threads]),
      group.sightings.map((s) => [s.place, s.thread, s.time, s.version, s.also]),
      [...shared, ...facts].map((fact) => fact.value),
      walks.map((walk) => [walk.name, walk.verdict, walk.waiting, walk.stacks.map((stack) => stack.exception)]),
    ].flat(3).join("\n").toLowerCase());
  }
  return haystacks.get(group);
}

function matcher(query) {
  const tests = query.toLowerCase().split(/\s+/).filter(Boolean).map((word) => {
    const negated = word.length > 1 && word.startsWith("-");
    const term = negated ? word.slice(1) : word;
    frameTexts ??= report.frames.map((f) => [f.name, f.where, f.type].join("\n").toLowerCase());
    const inFrame = frameTexts.map((text) => text.includes(term));
    const inStack = (stack) => stack.frames.some((id) => inFrame[id]);
    return (group) => negated !== (haystack(group).includes(term) || (group.walks ?? []).some((walk) => walk.stacks.some(inStack)));
  });
  return (group) => tests.every((test) => test(group));
}
