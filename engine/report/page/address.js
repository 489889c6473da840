// What is on the screen is in the address, as in #v1:0a1b&q=timeout&sort=count.
// Views change it with go, and draw themselves from state when they are told.

const BLANK = {group: "", view: "", q: "", status: "", severity: "", owner: "", tag: "", sort: "", find: "", zoom: ""};
const NO_FILTERS = {q: "", status: "", severity: "", owner: "", tag: ""};
// Browsers drop changes of address that come as fast as a held key repeats.
const WRITE_DELAY = 150;

const watchers = [];
let state = readAddress(), lastGesture = "", pendingWrite = 0;

function readAddress() {
  const read = {...BLANK};
  for (const [key, value] of new URLSearchParams(location.hash.slice(1))) {
    if (Object.hasOwn(BLANK, key)) read[key] = value;
    else if (!value) read.group = key;
  }
  return read;
}

function addressOf({group, ...rest}) {
  const settings = new URLSearchParams(Object.entries(rest).filter(([, value]) => value));
  return `#${[encodeURIComponent(group).replace("%3A", ":"), String(settings)].filter(Boolean).join("&")}`;
}

const groupAddress = (id) => addressOf({group: id});

function writeAddress() {
  clearTimeout(pendingWrite);
  pendingWrite = 0;
  history.replaceState(null, "", addressOf(state));
}

// go makes a step that Back undoes. A run of one gesture, such as typing, is a single step.
function go(changes, gesture = "") {
  const next = {...state, ...changes};
  if (addressOf(next) === addressOf(state)) return;
  if (gesture && gesture === lastGesture) {
    pendingWrite ||= setTimeout(writeAddress, WRITE_DELAY);
  } else {
    if (pendingWrite) writeAddress();
    history.pushState(null, "", addressOf(next));
  }
  state = next;
  lastGesture = gesture;
  watchers.forEach((watcher) => watcher());
}

// correct mends an address that cannot be shown as it is.
function correct(changes) {
  state = {...state, ...changes};
  writeAddress();
}

function watch(watcher) {
  watchers.push(watcher);
  // A view can be scrolled and measured only once it is in the document.
  queueMicrotask(watcher);
}

// A followed link and an edited address come here too.
addEventListener("popstate", () => {
  clearTimeout(pendingWrite);
  pendingWrite = 0;
  lastGesture = "";
  state = readAddress();
  watchers.forEach((watcher) => watcher());
});

// searchBox edits one key of the state.
function searchBox(key, label, placeholder, changed) {
  const box = el("input.control", {type: "search", placeholder, "aria-label": label, spellcheck: false, oninput: () => changed({[key]: box.value}, key)});
  watch(() => {
    if (box.value !== state[key]) box.value = state[key];
  });
  return box;
}
