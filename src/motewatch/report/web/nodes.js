// The ranking of nodes, and the whole series of the chosen one.

const CHANNELS_SHOWN = 4;
const failedShare = (node) => node.failed / (node.readings || 1);

const ranking = new Table(byId("ranking"), {
  size: log.ranking.length <= 12 ? 12 : 8,
  noun: "node",
  choose: revealNode,
  columns: [
    { name: "Node", style: "name", cell: (node) => node.name, key: (node) => node.name },
    {
      name: "Need",
      style: "tight",
      cell: (node) => needBadge(node.need),
      key: (node) => node.rank,
    },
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
      style: "number wide",
      descending: true,
      cell: (node) => whole(node.readings),
      key: (node) => node.readings,
    },
  ],
});

const nodeOptions = log.ranking
  .toSorted((a, b) => naturally(a.name, b.name))
  .map(({ row, name }) => [row, name]);
const nodeMenu = menu("node", "Node", nodeOptions, () => showNode(log.nodes[nodeMenu.value]));
const channelMenu = menu("channel", "First channel shown", log.channels.entries(), () =>
  showNode(log.nodes[nodeMenu.value], Number(channelMenu.value)),
);
const standing = span("muted");

// With many channels, a few are shown, from `first` on: by default that of its gravest fault.
function showNode(
  node,
  first = node.incidents.find(({ channel }) => channel !== null)?.channel ?? 0,
) {
  const count = Math.min(log.channels.length, CHANNELS_SHOWN);
  const few = (channelMenu.hidden = log.channels.length <= CHANNELS_SHOWN);
  const channels = Array.from({ length: count }, (_, k) =>
    few ? k : (first + k) % log.channels.length,
  );
  nodeMenu.value = node.row;
  channelMenu.value = first;
  const list = element("button", { className: "link", onclick: () => listIncidentsOf(node) });
  list.append(`List its ${counted(node.incidents.length, "incident")}`);
  standing.replaceChildren(
    needBadge(node.need),
    node.reason && `: ${node.reason}`,
    ". ",
    node.incidents.length ? list : "",
  );
  byId("charts").replaceChildren();
  new View(byId("charts"), node, channels, [log.grid.start, log.grid.end], {
    height: count > 2 ? 150 : 220,
  });
}

function revealNode(node, channel) {
  showNode(node, channel);
  byId("series").scrollIntoView();
  nodeMenu.focus({ preventScroll: true });
}

function startNodes() {
  ranking.show(log.ranking);
  siteMap(byId("site"));
  healthMap(byId("health"));
  byId("choice").append(nodeMenu, channelMenu, standing);
  showNode(log.ranking[0]);
}
