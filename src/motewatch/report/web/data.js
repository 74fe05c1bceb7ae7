// Unpacking what payload.py packed.

const ARRAYS = {
  kept: Uint32Array,
  thinned: Uint8Array,
  steps: Uint32Array,
  values: Float32Array,
  expected: Float32Array,
  marks: Uint8Array,
  health: Uint8Array,
  shares: Uint8Array,
  leeways: Float32Array,
  ranges: Float32Array,
  biases: Float32Array,
  gains: Float32Array,
};
const [MISSING, UNJUDGED, PASS, EVENT, SUSPECT, FAIL] = [0, 1, 2, 3, 4, 5];
const SEVERITIES = ["low", "medium", "high"];

async function inflate(text) {
  const binary = atob(text),
    bytes = new Uint8Array(binary.length);
  for (let k = 0; k < bytes.length; k++) bytes[k] = binary.charCodeAt(k);
  const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

function interleave(planes, Type) {
  const size = Type.BYTES_PER_ELEMENT,
    length = planes.length / size;
  const bytes = new Uint8Array(planes.length);
  for (let plane = 0; plane < size; plane++) {
    for (let k = 0; k < length; k++) bytes[k * size + plane] = planes[plane * length + k];
  }
  return new Type(bytes.buffer);
}

async function unpack() {
  const packed = JSON.parse(byId("data").textContent);
  const data = JSON.parse(new TextDecoder().decode(await inflate(packed.facts)));
  for (const [name, Type] of Object.entries(ARRAYS)) {
    data[name] = interleave(await inflate(packed[name]), Type);
  }
  // The running sums wrap at 2³², as the steps did.
  for (let k = 1; k < data.steps.length; k++) data.steps[k] += data.steps[k - 1];
  data.offsets = [0];
  data.kept.forEach((count, series) => data.offsets.push(data.offsets[series] + count));

  data.nodes = data.names.map((name, row) => ({ name, row, incidents: [] }));
  data.ranking = data.ranking.map(([row, need, reason, readings, failed], rank) =>
    Object.assign(data.nodes[row], { need, reason, readings, failed, rank }),
  );
  const columns = Object.entries(data.incidents);
  data.incidents = data.incidents.id.map((_, k) => {
    const incident = {};
    for (const [name, column] of columns) incident[name] = column[k];
    incident.node = data.nodes[incident.node];
    incident.nodes = incident.nodes.map((row) => data.nodes[row]);
    for (const node of incident.nodes) node.incidents.push(incident);
    return incident;
  });
  return data;
}

const log = await unpack();

// The kept readings of one channel of one node.
function seriesOf(node, channel) {
  const series = node.row * log.channels.length + channel;
  const part = (array) => array.subarray(log.offsets[series], log.offsets[series + 1]);
  const times = Float64Array.from(part(log.steps), (ticks) => log.grid.start + ticks * log.tick);
  const [values, expected, marks] = [log.values, log.expected, log.marks].map(part);
  return {
    node,
    channel,
    times,
    values,
    expected,
    marks,
    leeway: log.leeways[series],
    usual: log.ranges.subarray(2 * series, 2 * series + 2),
    thinned: log.thinned[series],
    breaks: breaksOf(node, times),
  };
}

// Which points follow a real gap, and not only readings that were thinned away.
function breaksOf(node, times) {
  const longest = Math.max(2 * log.grid.stretch, log.silences[node.row] ?? Infinity);
  const breaks = Uint8Array.from(times, (time, k) => time - times[k - 1] > longest);
  for (const { kind, start, end } of node.incidents) {
    if (kind === "silent") breaks[firstFrom(times, (start + end) / 2)] = 1;
  }
  return breaks;
}

// The neighbours' series, each as what it predicts of this node. A failed value predicts nothing.
function neighboursOf(node, channel) {
  const rows = log.neighbours[node.row];
  return rows.flatMap((row, k) => {
    const link = (node.row * rows.length + k) * log.channels.length + channel;
    if (row < 0 || Number.isNaN(log.gains[link])) return [];
    const series = seriesOf(log.nodes[row], channel);
    const predict = (value, k) =>
      series.marks[k] % 8 === FAIL ? NaN : log.biases[link] + log.gains[link] * value;
    return { ...series, values: series.values.map(predict) };
  });
}

function firstFrom(times, time) {
  let low = 0,
    high = times.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (times[middle] < time) low = middle + 1;
    else high = middle;
  }
  return low;
}

// An amount of a channel, with its unit.
const amount = (channel, value, digits) => `${figure(value, digits)} ${log.units[channel]}`.trim();
