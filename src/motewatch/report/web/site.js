// The site from above.

function siteMap(parent) {
  const placed = log.positions
    .map(([row, east, north]) => ({ node: log.nodes[row], east, north }))
    .filter(({ node, east, north }) => node.need && east !== null && north !== null)
    .sort((a, b) => b.node.rank - a.node.rank);
  if (placed.length < 2) return;
  const shown = new Set(placed.map(({ node }) => node)),
    unplaced = log.ranking.filter((node) => !shown.has(node));
  const extent = (key) =>
    placed.reduce(
      ([low, high], p) => [Math.min(low, p[key]), Math.max(high, p[key])],
      [Infinity, -Infinity],
    );
  const [west, east] = extent("east"),
    [south, north] = extent("north"),
    height = 270;
  const canvas = surface(
    "Where the nodes stand, and which need attention",
    height,
    (pen, width) => {
      // One scale for both axes, so that distances look true.
      const zoom = Math.min((width - 56) / (east - west), (height - 36) / (north - south), 1e12);
      for (const place of placed) {
        place.x = width / 2 + (place.east - (west + east) / 2) * zoom;
        place.y = height / 2 + 5 - (place.north - (south + north) / 2) * zoom;
      }
      const size = clamp(55 / Math.sqrt(placed.length), 1.2, 5);
      for (const { node, x, y } of placed) {
        pen.globalAlpha = node.need === "healthy" ? 0.55 : 1;
        symbol(
          pen,
          NEEDS[node.need].fill,
          x,
          y,
          node.need === "visit" ? Math.max(1.2 * size, 3) : size,
        );
      }
      pen.globalAlpha = 1;
      if (placed.length <= 80) labelPlaces(pen, placed.toReversed());
    },
  );
  const under = ({ offsetX, offsetY }) => {
    const distance = ({ x, y }) => Math.hypot(x - offsetX, y - offsetY);
    const nearest = placed.reduce((best, place) =>
      distance(place) <= distance(best) ? place : best,
    );
    return distance(nearest) < 16 ? nearest.node : null;
  };
  canvas.onpointermove = (event) => {
    const node = under(event);
    showTip(
      node && `node ${node.name}\n${node.reason || "no faults"}`,
      event.clientX,
      event.clientY,
    );
  };
  canvas.onclick = (event) => under(event) && goTo("series", { node: under(event).name });
  const needs = Object.keys(NEEDS).filter((need) => placed.some(({ node }) => node.need === need));
  parent.append(canvas, legend(...needs.map(needBadge)));
  if (unplaced.length) {
    const names = some(
      unplaced.map(({ name, need }) => (need === "visit" ? `${name} (needs a visit)` : name)),
      6,
    );
    parent.append(element("small", {}, `Not on the map, for want of a position: ${names}.`));
  }
  parent.hidden = false;
}

// Name each place above or else below its symbol, where that covers no other.
function labelPlaces(pen, placed) {
  const taken = placed.map(({ x, y }) => ({ x, y, half: 4 }));
  const short = shortener(
    placed.map(({ node }) => node.name),
    10,
  );
  for (const { node, x, y } of placed) {
    const text = short(node.name),
      half = pen.measureText(text).width / 2 + 1;
    const isFree = (at) =>
      taken.every((t) => Math.abs(t.x - x) > t.half + half || Math.abs(t.y - at) > 10);
    const at = [y - 13, y + 14].find(isFree);
    if (at === undefined) continue;
    taken.push({ x, y: at, half });
    label(pen, text, x, at, "center", node.need === "healthy" ? "muted" : "ink");
  }
}
