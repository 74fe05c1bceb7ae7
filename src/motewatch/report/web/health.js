// The health of every node over time.

const TALL = 6; // pixels: from here a mark's height, not its opacity, tells how much is flagged
const NARROWEST = 2; // pixels of a mark
const REACH = { mouse: 8, touch: 22 }; // pixels from which a mark can be hit

// Calls `paint(first, end, cell)` for each stretch of like columns in a node's row.
function healthRuns(node, paint) {
  const { columns, column } = log.grid,
    offset = node.row * columns;
  const alike = (a, b) =>
    log.health[a] === log.health[b] &&
    log.shares[a] === log.shares[b] &&
    log.opens[a] === log.opens[b];
  // Empty columns are no gap if they are no longer than the wait for the next reading.
  const bridged = Math.floor((1.5 * log.intervals[node.row]) / column + 0.9);
  for (let first = 0, end; first < columns; first = end) {
    for (end = first + 1; end < columns && alike(offset + first, offset + end);) end++;
    let next = end;
    while (next < columns && log.health[offset + next] === MISSING) next++;
    if (next - end <= bridged) end = next;
    paint(first, end, offset + first);
  }
}

// A node's boxes, in the order in which they are drawn: what passed, then gaps, then flags.
function boxesOf(node, x, pitch) {
  const { start, column, end: last } = log.grid,
    thick = Math.ceil(pitch >= TALL ? pitch - 2 : pitch);
  const pixel = (at) => Math.round(x(Math.min(start + at * column, last + 1)));
  const bottom = Math.round(node.rank * pitch) + thick,
    boxes = [];
  healthRuns(node, (first, end, cell) => {
    const state = log.health[cell],
      flagged = state > PASS && state !== LACKING;
    const width = Math.max(pixel(end) - pixel(first), 1);
    const whole = {
      node,
      state,
      left: pixel(first),
      width,
      top: bottom - thick,
      height: thick,
      weight: 1,
    };
    const opens = log.numbered.get(log.opens[cell]);
    if (!flagged) return boxes.push({ ...whole, opens, layer: opens ? 1 : 0 });
    const weight = 0.35 + (0.65 * log.shares[cell]) / 255;
    const height = pitch >= TALL ? Math.round(thick * weight) : thick,
      wide = Math.max(width, NARROWEST);
    const place = {
      left: Math.min(whole.left, x.right - wide),
      width: wide,
      top: bottom - height,
      height,
    };
    boxes.push(
      { ...whole, state: PASS, layer: 0 },
      { ...whole, ...place, weight, opens, layer: state },
    );
  });
  return boxes.sort((a, b) => a.layer - b.layer);
}

function drawHealth(pen, x, pitch) {
  const fills = STATE_COLOURS.map((name) => (name ? colour(name) : "white")),
    marks = [];
  const fill = ({ state, left, top, width, height }) => {
    pen.fillStyle = fills[state];
    pen.fillRect(left, top, width, height);
  };
  for (const node of log.ranking) {
    for (const one of boxesOf(node, x, pitch))
      one.layer || one.state === MISSING ? marks.push(one) : fill(one);
  }
  // In low rows nodes share pixels, and the gravest must show.
  for (const mark of marks.sort((a, b) => a.layer - b.layer)) {
    pen.globalAlpha = pitch >= TALL ? 1 : mark.weight * Math.min(Math.sqrt(pitch), 1);
    fill(mark);
  }
  pen.globalAlpha = 1;
}

// The mark that shows at a pixel, or else the nearest within reach.
function markNear(across, down, x, pitch, touch) {
  const reach = touch ? REACH.touch : REACH.mouse,
    spread = pitch >= 12 ? 0 : reach / 2;
  const rows = log.ranking.slice(Math.max((down - spread) / pitch, 0), (down + spread) / pitch + 1);
  const outside = (at, from, size) => Math.max(from - at, at - (from + size - 1), 0);
  let best,
    least = reach;
  for (const mark of rows.flatMap((node) => boxesOf(node, x, pitch))) {
    if (!mark.layer) continue;
    const away = Math.hypot(
      outside(across, mark.left, mark.width),
      outside(down, mark.top, mark.height),
    );
    // A finger is too blunt to mean the wide gap beside a thin mark.
    const distance = touch && mark.layer === 1 ? Math.max(away, reach / 3) : away;
    if (distance < least || (distance === least && mark.layer >= best?.layer))
      [best, least] = [mark, distance];
  }
  return best;
}

// Each node's name or, where rows are too low for that, each need and how many have it.
function rowLabels(pitch, letters) {
  if (pitch >= 12) {
    const short = shortener(
      log.ranking.map(({ name }) => name),
      letters,
    );
    return log.ranking.map(({ name, need, rank }) => ({
      text: short(name),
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
    { start, end } = log.grid;
  const pitch = count <= 64 ? clamp(Math.floor(300 / count), 12, 30) : Math.min(560 / count, 5);
  const bottom = Math.ceil(count * pitch);
  let x;
  const canvas = surface("The health of each node over time", bottom + 22, (pen, width) => {
    const labels = rowLabels(pitch, width < 500 ? 11 : 24);
    const left = 10 + Math.ceil(Math.max(...labels.map(({ text }) => pen.measureText(text).width)));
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
  let touch;
  const under = ({ clientX, clientY }) => {
    const { left, top } = canvas.getBoundingClientRect();
    const [across, down] = [
      Math.floor(clientX) - Math.round(left),
      Math.floor(clientY) - Math.round(top),
    ];
    const mark = across >= x.left - 2 ? markNear(across, down, x, pitch, touch) : undefined;
    const at = mark ? clamp(across, mark.left, mark.left + mark.width) : across;
    return {
      node: log.ranking[Math.floor(down / pitch)],
      ...mark,
      time: clamp(x.back(at), start, end),
    };
  };
  canvas.onpointerdown = (event) => {
    touch = event.pointerType === "touch";
  };
  canvas.onpointermove = (event) => {
    const { node, time, state, opens } = under(event);
    const what = opens ? `incident ${opens.id}: ${opens.kind}` : log.states[state];
    const lines = node ? [`node ${node.name}`, moment(time), what] : [];
    showTip(lines.filter(Boolean).join("\n"), event.clientX, event.clientY);
  };
  canvas.onclick = (event) => {
    const { node, time, state, opens } = under(event),
      near = 4 * log.grid.column;
    if (opens) revealIncident(opens, node, time);
    else if (state) goTo("series", { node: node.name, range: rangeText(time - near, time + near) });
    else if (node) goTo("series", { node: node.name });
  };
  const keys = {
    pass: "pass",
    fail: "fail",
    suspect: "suspect",
    event: "real event",
    gap: "no values",
  };
  if (log.health.includes(LACKING)) keys.lacking = "a channel has no values";
  if (log.health.includes(UNJUDGED)) keys.unjudged = "not judged";
  const order = count > 1 ? "Neediest nodes first. " : "";
  const hint = `${order}A ${pitch >= TALL ? "taller" : "darker"} mark has more flags; click one to see why.`;
  parent.append(
    canvas,
    legend(...Object.entries(keys).map(([key, text]) => span(`key ${key}`, text)), span("", hint)),
  );
}
