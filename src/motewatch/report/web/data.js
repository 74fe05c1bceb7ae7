// Unpacking what payload.py and packing.py packed.

const [MISSING, UNJUDGED, PASS, EVENT, SUSPECT, FAIL, LACKING] = [0, 1, 2, 3, 4, 5, 6];
const SEVERITIES = ["low", "medium", "high"];
const ESCAPE = 255;

async function inflate(text) {
  const binary = atob(text),
    bytes = new Uint8Array(binary.length);
  for (let k = 0; k < bytes.length; k++) bytes[k] = binary.charCodeAt(k);
  const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

// The 32-bit words of `pack_words`. The running sum wraps at 2³², as the steps did.
function words(bytes) {
  const count = new DataView(bytes.buffer).getUint32(0, true),
    plane = (bytes.length - 4 - count) / 4;
  const made = new Int32Array(count);
  for (let k = 0, at = 4 + count, sum = 0; k < count; k++) {
    let step = bytes[4 + k];
    if (step === ESCAPE) {
      step = 0;
      for (let byte = 0; byte < 4; byte++) step |= bytes[at + byte * plane] << (8 * byte);
      at++;
    }
    made[k] = sum = (sum + ((step >>> 1) ^ -(step & 1))) | 0;
  }
  return made;
}

const floats = (part) => new Float32Array(part.buffer, part.byteOffset, part.length);

// The numbers that `as_words` made words of.
function numbers(part, places) {
  if (places === null) return Float64Array.from(floats(part), (v) => Number(v.toPrecision(7)));
  const unit = Number(`1e${places}`);
  return Float64Array.from(part, (word) => (word === -(2 ** 31) ? NaN : word / unit));
}

function rowsOf(columns) {
  const entries = Object.entries(columns);
  return entries[0][1].map((_, k) => {
    const row = {};
    for (const [name, column] of entries) row[name] = column[k];
    return row;
  });
}

async function unpack() {
  const packed = JSON.parse(byId("data").textContent);
  const data = JSON.parse(new TextDecoder().decode(await inflate(packed.facts)));
  for (const [name, text] of Object.entries(packed.bytes)) data[name] = await inflate(text);
  for (const [name, text] of Object.entries(packed.words)) data[name] = words(await inflate(text));
  for (const name of ["leeways", "ranges", "biases", "gains"]) data[name] = floats(data[name]);
  data.offsets = [0];
  data.kept.forEach((count, series) => data.offsets.push(data.offsets[series] + count));

  data.nodes = data.names.map((name, row) => ({ name, row, incidents: [], members: [] }));
  data.named = new Map(data.nodes.map((node) => [node.name, node]));
  data.ranking = rowsOf(data.ranking).map((standing, rank) =>
    Object.assign(data.nodes[standing.row], standing, { rank }),
  );
  data.incidents = rowsOf(data.incidents);
  data.numbered = new Map(data.incidents.map((incident) => [incident.id, incident]));
  for (const incident of data.incidents) {
    incident.node = data.nodes[incident.node];
    incident.nodes = incident.nodes.map((row) => data.nodes[row]);
    incident.members = [];
    for (const node of incident.nodes) node.incidents.push(incident);
  }
  // A member is an incident's stretch on one channel of one node; a silence has no channel.
  for (const member of rowsOf(data.members)) {
    member.incident = data.numbered.get(member.incident);
    member.node = data.nodes[member.node];
    member.incident.members.push(member);
    member.node.members.push(member);
  }
  data.notes = rowsOf(data.notes);
  data.fillOffsets = [0];
  data.fills.forEach((count, series) => data.fillOffsets.push(data.fillOffsets[series] + count));
  return data;
}

const log = await unpack();

// The readings that the page holds of one channel of one node.
function seriesOf(node, channel) {
  const series = channel * log.nodes.length + node.row,
    profile = node.row * log.channels.length + channel;
  const part = (array, at = series) => array.subarray(log.offsets[at], log.offsets[at + 1]);
  // Where every reading is held, a node's channels share their times, and some have no value.
  const ticks = part(log.ticks, log.whole ? node.row : series),
    marks = part(log.marks);
  const present = (array) => array.filter((_, k) => marks[k] % 8 !== MISSING);
  const times = present(timesOf(ticks));
  return {
    node,
    channel,
    times,
    values: numbers(present(part(log.values)), log.places.values[channel]),
    expected: numbers(present(part(log.expected)), log.places.expected[channel]),
    marks: present(marks),
    leeway: log.leeways[profile],
    usual: log.ranges.subarray(2 * profile, 2 * profile + 2),
    total: log.totals[profile],
    breaks: breaksOf(node, channel, times),
  };
}

// The values that `--fill` put into one channel of one node.
function filledOf(node, channel) {
  const series = channel * log.nodes.length + node.row;
  const part = (array) => array.subarray(log.fillOffsets[series], log.fillOffsets[series + 1]);
  return {
    times: timesOf(part(log.fillTicks)),
    values: numbers(part(log.fillValues), null),
    methods: part(log.fillMethods),
  };
}

const timesOf = (ticks) => Float64Array.from(ticks, (t) => log.grid.start + (t >>> 0) * log.tick);

const isGap = (member, channel) =>
  member.incident.kind === "silent" ||
  (member.incident.kind === "missing" && member.channel === channel);

// Which points follow a real gap, and not only readings that were thinned away.
function breaksOf(node, channel, times) {
  const longest = Math.max(
    log.whole ? 0 : 2 * log.grid.stretch,
    log.silences[node.row] ?? Infinity,
  );
  const breaks = Uint8Array.from(times, (time, k) => time - times[k - 1] > longest);
  for (const member of node.members) {
    if (isGap(member, channel)) breaks[firstFrom(times, (member.start + member.end) / 2)] = 1;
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

// The points from `start` to `end`, as [first, end). A point's time may be early by the slack.
const pointsWithin = (times, start, end) => [
  firstFrom(times, start - log.slack),
  firstFrom(times, end + 1),
];

// An amount of a channel, with its unit.
const amount = (channel, value, digits) => `${figure(value, digits)} ${log.units[channel]}`.trim();
