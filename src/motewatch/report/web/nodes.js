// The ranking of nodes, and the whole series of the chosen one.

const CHANNELS_SHOWN = 4;
const NEEDS = {
  visit: { name: "Visit", fill: "fail" },
  watch: { name: "Watch", fill: "suspect" },
  incomplete: { name: "Incomplete", fill: "lacking" },
  unjudged: { name: "Not judged", fill: "unjudged" },
  healthy: { name: "Healthy", fill: "healthy" },
  retired: { name: "Set aside", fill: "unjudged" },
};
const needBadge = (need) => span(`badge ${need}`, NEEDS[need].name);
const failedShare = (node) => node.failed / (node.readings || 1);

const NODE_COLUMNS = [
  { name: "Node", style: "name", cell: (node) => node.name, key: (node) => node.name },
  { name: "Need", style: "tight", cell: (node) => needBadge(node.need), key: (node) => node.rank },
  {
    name: "Why",
    cell: (node) => node.reason || span("muted", "no faults"),
    key: (node) => node.reason,
  },
  {
    name: "Failed",
    style: "number",
    descending: true,
    cell: (node) => percent(failedShare(node)),
    key: failedShare,
  },
  {
    name: "Readings",
    style: "number",
    descending: true,
    cell: (node) => whole(node.readings),
    key: (node) => node.readings,
  },
];

function startNodes() {
  const ranking = new Table(byId("ranking"), {
    size: log.ranking.length <= 12 ? 12 : 8,
    noun: "node",
    columns: NODE_COLUMNS,
    choose(node) {
      goTo("series", { node: node.name });
      byId("node").focus({ preventScroll: true });
    },
  });
  ranking.show(log.ranking);
  siteMap(byId("site"));
  healthMap(byId("health"));
  startSeries();
}

function startSeries() {
  const choice = (key, ariaLabel, names) =>
    menu(key, ariaLabel, names, () =>
      go({ node: nodeMenu.value, channel: few ? "" : channelMenu.value, at: "series" }),
    );
  const nodeMenu = choice("node", "Node", log.ranking.map(({ name }) => name).sort(naturally)),
    channelMenu = choice("channel", "First channel shown", log.channels),
    standing = span("muted");
  const few = (channelMenu.hidden = log.channels.length <= CHANNELS_SHOWN);
  byId("choice").append(nodeMenu, channelMenu, standing);
  let view;
  follow(["node", "channel"], (name, channel) => {
    const node = log.named.get(name)?.need ? log.named.get(name) : log.ranking[0];
    // With many channels, a few are shown: by default from that of the node's gravest fault.
    const gravest = node.incidents.find((incident) => incident.channel !== null)?.channel ?? 0;
    const first = log.channels.includes(channel) ? log.channels.indexOf(channel) : gravest;
    const count = Math.min(log.channels.length, CHANNELS_SHOWN);
    const channels = Array.from({ length: count }, (_, k) =>
      few ? k : (first + k) % log.channels.length,
    );
    nodeMenu.value = node.name;
    channelMenu.value = log.channels[first];
    const listing = { ...NO_FILTERS, ...NO_INCIDENT, nodes: node.name };
    standing.replaceChildren(
      name && name !== node.name ? `There is no node ${name} here. ` : "",
      needBadge(node.need),
      node.reason && `: ${node.reason}`,
      ". ",
      node.incidents.length
        ? link(`List its ${counted(node.incidents.length, "incident")}`, "incidents", listing)
        : "",
    );
    byId("charts").replaceChildren();
    const home = [log.grid.start, log.grid.end];
    view = new View(byId("charts"), node, channels, {
      home,
      key: "range",
      height: count > 2 ? 150 : 220,
    });
  });
  follow(["range"], (range) => view.show(range));
}
