// The list of incidents, its filters, and the evidence for the chosen one.

const MEANINGS = {
  spike:
    "A spike is a jump too quick for this sensor, even within the band. Many suggest a loose contact or interference.",
  stuck:
    "A stuck sensor repeats one value, and so fails even within the band. It may have hung, saturated or lost its connection.",
  noise:
    "Noise is a zigzag well beyond the sensor's habit, even within the band. Look for damp, a weak supply or bad wiring.",
  offset:
    "An offset is a sudden shift that stays. The sensor may have been moved, covered or damaged.",
  drift: "A drift is a slow departure. It suggests fouling, lost calibration or a failing battery.",
  unusual: "Each channel is ordinary alone, but this node has seldom given them together.",
  event: "Neighbours saw the same change at the same time, so the readings are kept as real.",
  missing: "The node reports, but this sensor gives no value. It may be unplugged or broken.",
  silent: "Nothing came for far longer than usual. Check the power, the radio and the gateway.",
};

const who = ({ node, nodes }) => (nodes.length > 1 ? `${whole(nodes.length)} nodes` : node.name);
const channelOf = ({ channel }) => log.channels[channel] ?? "";
const severityBadge = ({ severity }) => span(`badge ${SEVERITIES[severity]}`, SEVERITIES[severity]);

// A reading stands for one interval, as it does in the explanations.
function lengthOf({ kind, start, end, node }) {
  return end - start + (kind === "silent" ? 0 : log.intervals[node.row]);
}

const list = new Table(byId("list"), {
  size: 12,
  noun: "incident",
  choose(incident) {
    showIncident(incident);
    byId("incident").scrollIntoView({ block: "nearest" });
  },
  columns: [
    {
      name: "Severity",
      style: "tight",
      cell: severityBadge,
      key: (i) => i.severity,
      descending: true,
    },
    { name: "Kind", style: "tight", cell: (i) => i.kind, key: (i) => i.kind },
    { name: "Node", style: "name", cell: who, key: who },
    { name: "Channel", style: "name wide", cell: channelOf, key: channelOf },
    { name: "Start", style: "tight", cell: (i) => briefly(i.start), key: (i) => i.start },
    {
      name: "Length",
      style: "number wide",
      cell: (i) => lasting(lengthOf(i)),
      key: lengthOf,
      descending: true,
    },
  ],
});

// A menu of the values that the incidents have. `valuesOf` gives an incident's, as a list.
function filter(name, all, valuesOf, compare = naturally) {
  const values = [...new Set(log.incidents.flatMap(valuesOf))].filter(Boolean).sort(compare);
  const made = menu(
    `filter-${name}`,
    `Filter by ${name}`,
    [["", all], ...values.map((v) => [v, v])],
    applyFilters,
  );
  made.hidden = values.length < 2;
  made.passes = (incident) => !made.value || valuesOf(incident).includes(made.value);
  return made;
}

const filters = {
  severity: filter(
    "severity",
    "Severity",
    (i) => [SEVERITIES[i.severity]],
    () => 0,
  ),
  kind: filter("kind", "Kind", (i) => [i.kind]),
  node: filter("node", "Node", (i) => i.nodes.map((node) => node.name)),
  channel: filter("channel", "Channel", (i) => [channelOf(i)]),
};

function applyFilters() {
  const words = byId("search").value.toLowerCase().split(/\s+/),
    menus = Object.values(filters);
  const passing = log.incidents.filter((incident) => {
    const text = `${incident.kind} ${incident.explanation}`.toLowerCase();
    return (
      menus.every((made) => made.passes(incident)) && words.every((word) => text.includes(word))
    );
  });
  list.show(passing);
  if (!passing.includes(list.chosen)) showIncident(list.items[0]);
}

function resetFilters(node = "") {
  for (const input of [byId("search"), ...Object.values(filters)]) input.value = "";
  filters.node.value = node;
  applyFilters();
  byId("incidents").scrollIntoView();
}

function listIncidentsOf(node) {
  resetFilters(node.name);
  list.focus(0);
}

function revealIncident(incident) {
  resetFilters();
  list.choose(incident);
}

function showIncident(incident) {
  const card = byId("incident");
  list.mark(incident);
  if (!incident) return card.replaceChildren(span("muted", "No incident matches."));
  const { node, start, end, kind } = incident,
    channel = incident.channel ?? 0;
  const when = end > start ? `${moment(start)} to ${moment(end)}` : moment(start);
  card.replaceChildren(
    element(
      "p",
      { className: "muted" },
      severityBadge(incident),
      ` · incident ${incident.id} · ${when}`,
    ),
    element("p", { className: "sentence" }, incident.explanation),
  );
  const margin = Math.max((end - start) / 2, log.context * log.intervals[node.row]);
  new View(card, node, [channel], [start - margin, end + margin], { height: 250, incident });
  const onclick = () => revealNode(node, channel);
  const link = element("button", { className: "link", onclick }, `See all of node ${node.name}`);
  card.append(
    element("p", { className: "evidence" }, evidenceOf(incident), `${MEANINGS[kind]} `, link),
  );
}

function evidenceOf({ nodes, readings, score, value, expected, channel }) {
  const names = nodes
    .slice(0, 12)
    .map(({ name }) => name)
    .join(", ");
  const seen =
    nodes.length > 1
      ? `Nodes ${names}${nodes.length > 12 ? ` and ${whole(nodes.length - 12)} more` : ""}. `
      : "";
  if (score === null) return seen;
  const which = readings > 1 ? `The strangest of ${whole(readings)} flagged values` : "The value";
  const instead =
    expected === null || expected === value ? "" : `, where ${figure(expected, 5)} was expected`;
  return `${seen}${which} was ${amount(channel, value)}${instead}. Its score is ${figure(score, 3)}; above 1 is flagged. `;
}

function startIncidents() {
  const none = !log.incidents.length,
    left = log.found - log.incidents.length;
  byId("no-incidents").hidden = !none;
  byId("incident").parentElement.hidden = none;
  byId("filters").append(...Object.values(filters));
  byId("search").oninput = applyFilters;
  if (left)
    byId("list").append(
      element("small", {}, `${whole(left)} lesser incidents are only in incidents.csv.`),
    );
  applyFilters();
}
