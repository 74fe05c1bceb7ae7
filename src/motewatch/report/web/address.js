// What the page shows is all in its address, after the #. So links, reloads and Back all work.
//
//   incident, on, part, zoom     the chosen incident, the node and channel charted, and the time
//   node, channel, range         the same for the whole series
//   search, severity, kind, nodes, channels     the filters
//   at                           the section in view

let address = new URLSearchParams();
const followers = [];

// Call `show` with the values of some keys, now and whenever one of them changes.
function follow(keys, show) {
  let shown;
  const update = () => {
    const values = keys.map((key) => address.get(key) ?? "");
    if (shown === (shown = JSON.stringify(values))) return;
    show(...values);
  };
  followers.push(update);
  update();
}

function addressWith(changes) {
  const made = new URLSearchParams(address);
  for (const [key, value] of Object.entries(changes)) {
    if (value === "") made.delete(key);
    else made.set(key, value);
  }
  return made;
}

const fragmentOf = (made) => `#${String(made).replaceAll("%3A", ":").replaceAll("%2F", "/")}`;

// Change some keys; "" removes one. With `replace`, Back does not stop at what was shown before.
function go(changes, replace = false) {
  const before = String(address);
  address = addressWith(changes);
  if (String(address) === before) return;
  if (!replace) keepPlace();
  history[replace ? "replaceState" : "pushState"](null, "", fragmentOf(address));
  for (const update of followers) update();
}

function goTo(at, changes = {}) {
  go({ ...changes, at });
  byId(at).scrollIntoView();
}

// A link that can be copied, or opened in a new tab.
function link(text, at, changes) {
  const made = element("a", { href: fragmentOf(new URLSearchParams({ ...changes, at })) }, text);
  made.onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    goTo(at, changes);
  };
  return made;
}

function readAddress() {
  address = new URLSearchParams(location.hash.slice(1));
  for (const update of followers) update();
}

const keepPlace = () => history.replaceState({ top: scrollY }, "");

// To where the reader last was, or else to the section. An address that was typed may not name it.
function scrollToAddress() {
  if (history.state) return scrollTo(0, history.state.top);
  const series = ["node", "channel", "range"].some((key) => address.has(key));
  const implied =
    byId(location.hash.slice(1)) ?? (address.size && byId(series ? "series" : "incidents"));
  const section = byId(address.get("at")) ?? implied;
  if (section) section.scrollIntoView();
}

const rangeText = (start, end) => `${isoTime(start)}/${isoTime(end)}`;

function rangeFrom(text) {
  const ends = text.split("/").map(timeFrom);
  return ends.length === 2 && ends[0] < ends[1] ? ends : null;
}
