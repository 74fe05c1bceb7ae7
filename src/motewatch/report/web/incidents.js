// The list of incidents, its filters, and the evidence for the chosen one.

const MEANINGS = {
  spike:
    "A spike is a jump too quick for this sensor, even within the band. Many suggest a loose contact or interference.",
  stuck:
    "A stuck sensor repeats one value, and so is flagged even within the band. It may have hung, saturated or lost its connection.",
  noise:
    "Noise is a zigzag well beyond the sensor's habit, even within the band. Look for damp, a weak supply or bad wiring.",
  offset:
    "An offset is a sudden shift that stays. The sensor may have been moved, covered or damaged.",
  drift: "A drift is a slow departure. It suggests fouling, lost calibration or a failing battery.",
  unusual: "Each channel is ordinary alone, but the node's other channels contradict this one.",
  implicated: "Several other channels of this node failed at once, which puts the rest in doubt.",
  runaway: "A gauge went on counting while its neighbours saw nothing. It may be shaken or shorted.",
  event: "Neighbours saw the same change at the same time, so it is taken as real.",
  missing: "Readings came without this value. The sensor may be unplugged or broken.",
  battery: "Change it soon: sensors often misread before a battery gives out.",
  silent: "Nothing came for far longer than usual. Check the power, the radio and the gateway.",
};
const AS_PUBLISHED = "The detector ranks these readings among the node's strangest, healthy or not.";
const NO_FILTERS = { search: "", severity: "", kind: "", nodes: "", channels: "" };
const NO_INCIDENT = { incident: "", on: "", part: "", zoom: "" };

const distinct = (values) => [...new Set(values)];
const channelsOf = ({ members }) =>
  distinct(members.flatMap(({ channel }) => log.channels[channel] ?? []));
const oneOrCount = (names, noun) =>
  names.length > 1 ? counted(names.length, noun) : (names[0] ?? "");
const who = ({ nodes }) =>
  oneOrCount(
    nodes.map(({ name }) => name),
    "node",
  );
const what = (incident) => oneOrCount(channelsOf(incident), "channel");
const severityBadge = ({ severity }) => span(`badge ${SEVERITIES[severity]}`, SEVERITIES[severity]);

// A reading stands for one interval, as it does in the explanations.
function lengthOf({ kind, start, end, node }) {
  return end - start + (kind === "silent" ? 0 : log.intervals[node.row]);
}

const INCIDENT_COLUMNS = [
  { name: "No.", style: "tight", cell: (i) => String(i.id), key: (i) => i.id },
  {
    name: "Severity",
    style: "tight",
    cell: severityBadge,
    key: (i) => i.severity,
    descending: true,
  },
  { name: "Kind", style: "tight", cell: (i) => i.kind, key: (i) => i.kind },
  { name: "Node", style: "name", cell: who, key: who },
  { name: "Channel", style: "name", cell: what, key: what },
  { name: "Start", style: "tight", cell: (i) => briefly(i.start), key: (i) => i.start },
  {
    name: "Length",
    style: "number",
    cell: (i) => lasting(lengthOf(i)),
    key: lengthOf,
    descending: true,
  },
];

// For each key of the address: the filter's name, and an incident's values.
const FILTERS = {
  severity: ["Severity", (i) => [SEVERITIES[i.severity]]],
  kind: ["Kind", (i) => [i.kind]],
  nodes: ["Node", (i) => i.nodes.map((node) => node.name)],
  channels: ["Channel", channelsOf],
};

function filterMenu([key, [name, valuesOf]]) {
  const values = distinct(log.incidents.flatMap(valuesOf));
  if (key !== "severity") values.sort(naturally);
  const onchange = (event) => go({ ...NO_INCIDENT, [key]: event.target.value, at: "incidents" });
  const made = menu(
    `filter-${name.toLowerCase()}`,
    `Filter by ${name.toLowerCase()}`,
    values,
    onchange,
  );
  made.add(new Option(name, ""), 0);
  follow([key], (value) => {
    if (value && !values.includes(value))
      made.add(new Option(value, values[values.push(value) - 1]));
    made.value = value;
    made.hidden = values.length < 2 && !value;
  });
  return made;
}

function passing() {
  const search = address.get("search") ?? "",
    tests = searchTests(search);
  for (const [key, [, valuesOf]] of Object.entries(FILTERS)) {
    if (address.get(key)) tests.push((incident) => valuesOf(incident).includes(address.get(key)));
  }
  const found = log.incidents.filter((incident) => tests.every((test) => test(incident)));
  return found.sort((a, b) => (b.id === Number(search)) - (a.id === Number(search)));
}

// Open an incident as a node saw it at some time.
function revealIncident(incident, node, time) {
  const away = ({ start, end }) => Math.max(start - time, time - end, 0);
  const [member] = incident.members
    .filter((m) => m.node === node)
    .sort((a, b) => away(a) - away(b));
  const channel = member.channel === incident.channel ? "" : log.channels[member.channel];
  const on = node === incident.node ? "" : node.name;
  goTo("incidents", { ...NO_FILTERS, ...NO_INCIDENT, incident: incident.id, on, part: channel });
  byId("incident").scrollIntoView({ block: "nearest" });
}

// The member to chart: on the node and channel that were chosen, or else where it was strongest.
function chosenMember(incident, nodeName, channelName) {
  const best = (members, ...tests) =>
    tests.map((test) => members.filter(test)).find((m) => m.length) ?? members;
  const { members, node, channel } = incident;
  const ours = best(
    members,
    (m) => m.node.name === nodeName,
    (m) => m.node === node,
  );
  return best(
    ours,
    (m) => log.channels[m.channel] === channelName,
    (m) => m.channel === channel,
  )[0];
}

// The node that the filters ask for, if they ask for one of this incident's.
function soughtNode(incident) {
  const tests = searchTests(address.get("search") ?? "");
  const alone = (node) =>
    tests.every((test) => test({ ...incident, nodes: [node], text: undefined }));
  const found = tests.length ? incident.nodes.filter(alone) : [];
  return address.get("nodes") || (found.length === 1 ? found[0].name : "");
}

function showIncident(incident, on, part) {
  const card = byId("incident"),
    { id, start, end, kind } = incident;
  const member = chosenMember(
    incident,
    on || soughtNode(incident),
    part || address.get("channels"),
  );
  const { node } = member,
    channel = member.channel ?? 0;
  const choice = (key, name, names, value) => {
    const onchange = (event) => {
      go({ incident: id, [key]: event.target.value, at: "incidents" });
      byId(key).focus();
    };
    return (
      names.length > 1 &&
      Object.assign(menu(key, `${name} charted`, names.sort(naturally), onchange), { value })
    );
  };
  const channels = channelsOf({ members: incident.members.filter((m) => m.node === node) });
  const choices = [
    choice(
      "on",
      "Node",
      incident.nodes.map(({ name }) => name),
      node.name,
    ),
    choice("part", "Channel", channels, log.channels[channel]),
  ].filter(Boolean);
  const number = link(`Incident ${id}`, "incidents", { incident: id });
  card.replaceChildren(
    element(
      "p",
      { className: "muted" },
      number,
      " · ",
      severityBadge(incident),
      ` · ${kind} · ${period(start, end)}`,
    ),
    element("p", { className: "sentence" }, incident.explanation),
    choices.length
      ? element("div", { className: "controls" }, span("muted", "Chart of"), ...choices)
      : "",
  );
  const margin = Math.max((end - start) / 2, log.context * log.intervals[node.row]);
  const home = [start - margin, end + margin];
  const view = new View(card, node, [channel], { home, key: "zoom", height: 250, incident });
  const all = link(`See all of node ${node.name}`, "series", {
    node: node.name,
    channel: log.channels[channel],
    range: "",
  });
  const said = log.asPublished && kind === "unusual" ? AS_PUBLISHED : MEANINGS[kind];
  const meaning = said ? `${said} ` : "";
  card.append(
    element(
      "p",
      { className: "evidence" },
      evidenceOf(incident),
      meaning,
      adviceOn(node, incident),
      all,
    ),
  );
  card.append(incidentForm(incident));
  return view;
}

// What is known of the node's battery, if this incident may be its doing.
function adviceOn({ battery, since }, { kind, end }) {
  return battery && kind !== "event" && end >= since ? `On this node, ${battery}. ` : "";
}

function evidenceOf({ node, nodes, members, readings, score, value, expected, channel }) {
  const seen =
    nodes.length > 1
      ? `Nodes ${some(
          nodes.map(({ name }) => name),
          12,
        )}. `
      : "";
  if (score === null) return seen;
  const where = members.length > 1 ? ` of ${log.channels[channel]} on node ${node.name}` : "";
  const which = readings > 1 ? `${whole(readings)} values were flagged. The furthest` : "The value";
  const instead =
    expected === null || expected === value ? "" : `, where ${figure(expected, 5)} was expected`;
  const shown = figure(score, 3) === "1" ? "just over 1" : figure(score, 3);
  const scored = `${readings > 1 ? "The highest" : "Its"} score is ${shown}; above 1 is flagged.`;
  return `${seen}${which}${where} was ${amount(channel, value)}${instead}. ${score > 1 ? `${scored} ` : ""}`;
}

function startIncidents() {
  const none = !log.incidents.length,
    left = log.found - log.incidents.length;
  byId("no-incidents").hidden = !none;
  byId("incident").parentElement.hidden = none;
  const list = new Table(byId("list"), {
    size: 12,
    noun: "incident",
    columns: INCIDENT_COLUMNS,
    choose(incident) {
      go({ ...NO_INCIDENT, incident: incident.id, at: "incidents" });
      byId("incident").scrollIntoView({ block: "nearest" });
    },
  });
  if (left)
    byId("list").append(
      element("small", {}, `${whole(left)} lesser incidents are only in incidents.csv.`),
    );
  byId("filters").append(...Object.entries(FILTERS).map(filterMenu));
  // What is typed in one go is one step for Back.
  const search = byId("search");
  let typing = false,
    view;
  search.onblur = () => (typing = false);
  search.oninput = () => {
    go({ ...NO_INCIDENT, search: search.value, at: "incidents" }, typing);
    typing = true;
  };
  const filters = Object.keys(NO_FILTERS);
  follow(filters, (text) => {
    if (search.value !== text) [search.value, typing] = [text, false];
    list.show(passing());
  });
  follow(["incident", "on", "part", ...filters], (id, on, part) => {
    const incident = id ? log.numbered.get(Number(id)) : list.items[0];
    list.mark(incident);
    view = incident && showIncident(incident, on, part);
    const why = id ? `This report has no incident ${id}.` : "No incident matches.";
    if (!incident) byId("incident").replaceChildren(span("muted", why));
  });
  follow(["zoom"], (zoom) => view?.show(zoom));
}
