// The health of every node over time, and the site from above.

const NEEDS = {
  visit: { name: "Visit", fill: "fail" },
  watch: { name: "Watch", fill: "suspect" },
  unjudged: { name: "Not judged", fill: "unjudged" },
  healthy: { name: "Healthy", fill: "healthy" },
};
const needBadge = (need) => span(`badge ${need}`, NEEDS[need].name);

// Calls `paint(first, end, state, share)` for each stretch of like columns in a node's row.
function healthRuns(node, paint) {
  const { columns, column } = log.grid,
    offset = node.row * columns;
  const states = log.health.subarray(offset, offset + columns);
  // Empty columns are no gap if they are no longer than the wait for the next reading.
  const bridged = Math.floor((1.5 * log.intervals[node.row]) / column + 0.9);
  for (let first = 0, end; first < columns; first = end) {
    const state = states[first],
      share = log.shares[offset + first];
    for (end = first + 1; end < columns; end++) {
      if (states[end] !== state || log.shares[offset + end] !== share) break;
    }
    let next = end;
    while (next < columns && states[next] === MISSING) next++;
    const reach = next - end <= bridged ? next : end;
    paint(first, reach, state, share / 255);
    end = reach;
  }
}

// In low rows, where nodes share pixels, the opacity and not the height tells how much is flagged.
function drawHealth(pen, x, pitch) {
  const { start, column, end: last } = log.grid,
    thick = pitch >= 6 ? pitch - 2 : pitch;
  const pixel = (at) => Math.round(x(Math.min(start + at * column, last + 1)));
  const fills = STATE_COLOURS.map((name) => (name ? colour(name) : "white")),
    flagged = [];
  const bar = (state, first, end, bottom, height) => {
    pen.fillStyle = fills[state];
    pen.fillRect(pixel(first), bottom - height, Math.max(pixel(end) - pixel(first), 1), height);
  };
  for (const node of log.ranking) {
    const bottom = Math.round(node.rank * pitch + thick),
      height = Math.ceil(thick);
    healthRuns(node, (first, end, state, share) => {
      bar(Math.min(state, PASS), first, end, bottom, height);
      if (state === MISSING) flagged.push([state, first, end, bottom, height, 1]);
      if (state > PASS) flagged.push([state, first, end, bottom, height, 0.35 + 0.65 * share]);
    });
  }
  for (const [state, first, end, bottom, height, weight] of flagged.sort((a, b) => a[0] - b[0])) {
    pen.globalAlpha = pitch >= 6 ? 1 : weight * Math.min(Math.sqrt(pitch), 1);
    bar(state, first, end, bottom, pitch >= 6 ? Math.round(height * weight) : height);
  }
  pen.globalAlpha = 1;
}

// Each node's name or, where rows are too low for that, each need and how many have it.
function rowLabels(pitch, letters) {
  if (pitch >= 12) {
    return log.ranking.map(({ name, need, rank }) => ({
      text: shortened(name, letters),
      fill: NEEDS[need].fill,
      first: rank,
      rows: 1,
    }));
  }
  return Object.entries(NEEDS).flatMap(([need, { name, fill }]) => {
    const nodes = log.ranking.filter((node) => node.need === need);
    return nodes.length
      ? { text: `${name}: ${whole(nodes.length)}`, fill, first: nodes[0].rank, rows: nodes.length }
      : [];
  });
}

function healthMap(parent) {
  const count = log.ranking.length,
    { start, end, column, columns } = log.grid;
  const pitch = count <= 64 ? clamp(Math.floor(200 / count), 12, 30) : Math.min(560 / count, 5);
  const bottom = Math.ceil(count * pitch);
  let x;
  const canvas = surface("The health of each node over time", bottom + 22, (pen, width) => {
    const labels = rowLabels(pitch, width < 500 ? 8 : 20);
    const left = 10 + Math.max(...labels.map(({ text }) => pen.measureText(text).width));
    x = scale(start, end + 1, left, width);
    timeAxis(pen, x, bottom, bottom);
    let above = -6;
    for (const { text, fill, first, rows } of labels) {
      above = Math.max((first + rows / 2) * pitch - 1, above + 12);
      label(pen, text, left - 9, above, "right", "ink");
      box(pen, fill, left - 5, first * pitch, 3, Math.max(rows * pitch - 2, 1));
    }
    drawHealth(pen, x, pitch);
  });
  const under = ({ offsetX, offsetY }) => {
    const at = clamp(Math.floor((x.back(offsetX) - start) / column), 0, columns - 1);
    return [log.ranking[Math.floor(offsetY / pitch)], at, start + at * column];
  };
  canvas.onpointermove = (event) => {
    const [node, at, time] = under(event),
      state = log.health[node?.row * columns + at];
    const verdict = state === MISSING ? "no values" : log.states[state];
    showTip(node && `node ${node.name}\n${moment(time)}\n${verdict}`, event.clientX, event.clientY);
  };
  canvas.onclick = (event) => {
    const [node, at, time] = under(event);
    if (!node) return;
    const there = node.incidents.find(
      ({ start, end }) => start < time + 2 * column && end >= time - column,
    );
    if (there && log.health[node.row * columns + at] !== PASS) revealIncident(there);
    else revealNode(node);
  };
  const keys = {
    pass: "pass",
    fail: "fail",
    suspect: "suspect",
    event: "real event",
    gap: "no values",
  };
  if (log.health.includes(UNJUDGED)) keys.unjudged = "not judged";
  const order = count > 1 ? "Neediest nodes first. " : "";
  const hint = `${order}A ${pitch >= 6 ? "taller" : "darker"} mark has more flags; click one to see why.`;
  parent.append(
    canvas,
    legend(...Object.entries(keys).map(([key, text]) => span(`key ${key}`, text)), span("", hint)),
  );
}

function siteMap(parent) {
  const placed = log.places
    .map(([row, east, north]) => ({ node: log.nodes[row], east, north }))
    .filter(({ node, east, north }) => node.need && east !== null && north !== null)
    .sort((a, b) => b.node.rank - a.node.rank);
  if (placed.length < 2) return;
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
  canvas.onclick = (event) => under(event) && revealNode(under(event));
  const needs = Object.keys(NEEDS).filter((need) => placed.some(({ node }) => node.need === need));
  parent.append(canvas, legend(...needs.map(needBadge)));
  parent.hidden = false;
}

// Name each place above or else below its symbol, where that covers no other.
function labelPlaces(pen, placed) {
  const taken = placed.map(({ x, y }) => ({ x, y, half: 4 }));
  for (const { node, x, y } of placed) {
    const text = shortened(node.name, 9),
      half = pen.measureText(text).width / 2 + 1;
    const isFree = (at) =>
      taken.every((t) => Math.abs(t.x - x) > t.half + half || Math.abs(t.y - at) > 10);
    const at = [y - 13, y + 14].find(isFree);
    if (at === undefined) continue;
    taken.push({ x, y: at, half });
    label(pen, text, x, at, "center", node.need === "healthy" ? "muted" : "ink");
  }
}
