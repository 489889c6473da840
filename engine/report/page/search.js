// Search over groups. Every word or "quoted phrase" must occur somewhere in a
// group; one that starts with "-" must not.

const haystacks = new Map();
let frameTexts, lowerTexts;

function haystack(group) {
  if (!haystacks.has(group)) {
    const {issues = [], shared = [], facts = [], walks = [], variants = [], log} = group;
    haystacks.set(group, [
      group.id, group.title, group.note, group.owners, group.tags, group.test, group.trend, group.history?.releases,
      issues.map((issue) => issue.text), variants.map((variant) => variant.name),
      group.rules.map((rule) => [rule.id, rule.messages, rule.threads]),
      group.sightings.map((s) => [s.place, s.thread, s.time, s.version, s.also]),
      [...shared, ...facts].map((fact) => fact.value),
      log && [log.before, log.record, log.fields],
      walks.map((walk) => [walk.name, walk.verdict, walk.waiting, walk.stacks.map((stack) => stack.exception)]),
    ].flat(3).join("\n").toLowerCase());
  }
  return haystacks.get(group);
}

// A call as a runtime prints it: "at", the name after any module or loader, the place or arguments (in OpenJ9, perhaps after a space),
// and then .NET's "in FILE:line N", a logger's "~[jar]", or the rest of a JVM descriptor.
const PRINTED_CALL = /(?:\bat\s+)?(?:[^\s("]*\/)?([^\s("/[]+)(?:\[[^\]]*\])?(?: (?=\([^\s)]*(?:\.java|native method)))?\([^)]*\)(?:\s+in\s.*?:line \d+|\s*~?\[[^\]]*\]|[^\s"]*)/g;
// What a trace has around its calls, and no group holds.
const PRINTED_FILLER = new RegExp([
  /caused by:|suppressed:|exception in thread|\.\.\. \d+ (?:more|common frames omitted)/, // Java
  /java\.lang\.thread\.state: \w+(?: \([^)]*\))?|- (?:waiting (?:to lock|on)|parking to wait for|locked) +<[^>]*>(?: \(a [^)]*\))?/, // jstack
  /unhandled exception\.|--->|--- end of [^-]*---/, // .NET
  /\b4xe\w+|\([^()]*0x[\da-f]+ \[[^\]]*\]\)/, // a javacore
  /\bj \d+%? (?:c[12] )?|\b[jvc] {2}|(?:\S+@\S+ )?\(\d+ bytes\) @ \S+ \[\S+\]|(?<=\+\d+) \S+@\S+/, // an hs_err file
  /\+0x[\da-f]+\b(?!\.)/, // an offset
].map((pattern) => pattern.source).join("|"), "g");

// sourceName undoes the C# compiler's names, as the readers do: Cart`1+<Add>d__2.MoveNext is Cart.Add.
const sourceName = (name) => name.replace(/`\d+|[.+]<>c[^.+]*/g, "").replace(/\+(?!0x)/g, ".").replace(/<+([^<>]+)>(?:\$|\$?>?[a-z](?:__.*|\.movenext))$/, "$1");

// searchTerms keeps only the function of a pasted frame, since a group spans lines and builds.
function searchTerms(query) {
  const plain = query.toLowerCase().replace(PRINTED_FILLER, " ").replace(PRINTED_CALL, (call, name) => sourceName(name));
  return [...plain.matchAll(/(-(?=[^\s-]))?(?:"([^"]*)"|(\S+))/g)]
    .map(([, minus, phrase, word]) => ({negated: Boolean(minus), term: phrase ?? word.replace(/^[(["]+|[)\]",:]+$/g, "")}))
    .filter(({term}) => term);
}

// tracedBy returns a test of whether a pasted trace has all the functions of a group's signature.
// Another sighting of the bug passes it, though its message and its outer frames differ.
function tracedBy(query) {
  const calls = query.match(PRINTED_CALL)?.length ?? 0;
  // One frame with a -word is a search that somebody is narrowing.
  if (calls === 0 || calls === 1 && searchTerms(query).some(({negated}) => negated)) return () => false;
  // A paste and a signature agree on the class and the method, but for what compilers add, as in lambda$submit$2.
  const method = (name) => name.split(".").slice(-2).join(".").replace(/\$lambda\$.*|\$\d*/g, "");
  const pasted = new Set(searchTerms(query.replaceAll('"', " ")).map(({term}) => method(term)));
  return (group) => group.title.toLowerCase().split(" @ ")[1]?.split(/ [<|] /).every((name) => pasted.has(method(name)));
}

function matcher(query) {
  const isTraced = tracedBy(query);
  const tests = searchTerms(query).map(({negated, term}) => {
    frameTexts ??= report.frames.map((f) => [f.name, f.where, f.type].join("\n").toLowerCase());
    lowerTexts ??= report.texts.map((text) => text.toLowerCase());
    const inFrame = frameTexts.map((text) => text.includes(term));
    const inText = lowerTexts.map((text) => text.includes(term));
    const inStack = (stack) => stack.frames.some((id) => inFrame[id]);
    const inTexts = (ids) => ids?.some((id) => inText[id]);
    const occurs = (group) => haystack(group).includes(term) || group.walks?.some((walk) => walk.stacks.some(inStack)) ||
      inTexts(group.flags) || inTexts(group.libraries) || group.variants?.some((variant) => inTexts(variant.frames));
    return (group) => negated !== Boolean(occurs(group));
  });
  return (group) => isTraced(group) || tests.every((test) => test(group));
}
