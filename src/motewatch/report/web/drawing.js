// What the charts and maps draw with.

const STYLE = getComputedStyle(document.documentElement);
const colour = (name) => STYLE.getPropertyValue(`--${name}`);
const STATE_COLOURS = [null, "unjudged", "pass", "event", "suspect", "fail", "lacking"];

// A canvas that calls `draw(pen, width)` whenever its width changes, or its `redraw` is called.
function surface(ariaLabel, height, draw) {
  const canvas = element("canvas", {
    role: "img",
    ariaLabel,
    onpointerleave: hideTip,
    onblur: hideTip,
  });
  canvas.style.height = `${height}px`;
  canvas.redraw = () => {
    const width = canvas.clientWidth,
      pen = canvas.getContext("2d");
    if (!width) return;
    canvas.width = Math.round(width * devicePixelRatio);
    canvas.height = Math.round(height * devicePixelRatio);
    pen.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(pen, {
      font: "11px system-ui, sans-serif",
      textBaseline: "middle",
      lineJoin: "round",
    });
    draw(pen, width);
  };
  new ResizeObserver(canvas.redraw).observe(canvas);
  return canvas;
}

// The straight map from one range onto another, and its inverse.
function scale(from, to, left, right) {
  const slope = (right - left) / (to - from);
  return Object.assign((value) => left + (value - from) * slope, {
    back: (pixel) => from + (pixel - left) / slope,
    from,
    to,
    left,
    right,
  });
}

function box(pen, fill, x, y, width, height) {
  pen.fillStyle = colour(fill);
  pen.fillRect(x, y, width, height);
}

function label(pen, text, x, y, textAlign, fill = "muted") {
  Object.assign(pen, { textAlign, fillStyle: colour(fill) }).fillText(text, x, y);
}

// Shortens names to about `most` letters, and keeps them apart: what all share goes first.
function shortener(names, most) {
  const shared = (at) => {
    let count = 0;
    while (
      names.every(
        (name) => count < name.length - 1 && name.at(at(count)) === names[0].at(at(count)),
      )
    )
      count++;
    return count;
  };
  const head = shared((k) => k),
    tail = shared((k) => -1 - k);
  const short = (name) => {
    if (name.length <= most) return name;
    const end = Math.min(Math.max(name.length - tail, head + most, most), name.length);
    const first = Math.max(end - most, 0);
    return `${first ? "…" : ""}${name.slice(first, end)}${end < name.length ? "…" : ""}`;
  };
  const middle = (name) => {
    const rest = name.slice(head, name.length - tail);
    return rest.length > most
      ? `${rest.slice(0, most >> 1)}…${rest.slice(-(most >> 1))}`
      : rest || name;
  };
  return new Set(names.map(short)).size === names.length ? short : middle;
}

function timeAxis(pen, x, top, bottom) {
  for (const [time, text] of timeTicks(x.from, x.to, Math.max((x.right - x.left) / 68, 2))) {
    const half = pen.measureText(text).width / 2;
    box(pen, "rule", Math.round(x(time)), top, 1, bottom - top + 4);
    label(pen, text, Math.min(x(time), pen.canvas.clientWidth - half), bottom + 13, "center");
  }
}

// A diamond for a failure, a triangle for a doubt, and a disc for the rest.
function symbol(pen, fill, x, y, size) {
  const corners = {
    fail: [
      [0, -1.3],
      [1.3, 0],
      [0, 1.3],
      [-1.3, 0],
    ],
    suspect: [
      [0, -1.3],
      [1.2, 0.9],
      [-1.2, 0.9],
    ],
  }[fill];
  pen.beginPath();
  if (corners) for (const [across, down] of corners) pen.lineTo(x + across * size, y + down * size);
  else pen.arc(x, y, size, 0, 2 * Math.PI);
  pen.fillStyle = colour(fill);
  pen.fill();
}

// The unbroken pieces of points `first` to `end`, as [x, low, high] for each column of pixels.
function pieces({ times, breaks }, values, [first, end], x) {
  const found = [];
  let piece, column;
  for (let k = first; k < end; k++) {
    const value = values[k],
      at = x(times[k]);
    if (breaks[k] || Number.isNaN(value)) piece = null;
    if (Number.isNaN(value)) continue;
    if (!piece) found.push((piece = []));
    if (!piece.length || at - column[0] >= 0.5) piece.push((column = [at, value, value]));
    column[1] = Math.min(column[1], value);
    column[2] = Math.max(column[2], value);
  }
  return found;
}

function drawLine(pen, stroke, lineWidth, parts, y) {
  Object.assign(pen, { strokeStyle: colour(stroke), lineWidth, lineCap: "round" }).beginPath();
  for (const piece of parts) {
    pen.moveTo(piece[0][0] - 0.5, y(piece[0][1]));
    for (const [at, low, high] of piece) {
      pen.lineTo(at, y(low));
      if (high > low) pen.lineTo(at, y(high));
    }
  }
  pen.stroke();
}

function drawBand(pen, band, parts, y) {
  Object.assign(pen, { fillStyle: colour("band"), strokeStyle: colour("band"), lineWidth: 1 });
  for (const piece of parts) {
    pen.beginPath();
    for (const [at, , high] of piece) pen.lineTo(at, y(high + band));
    for (const [at, low] of piece.toReversed()) pen.lineTo(at, y(low - band));
    pen.fill();
    pen.stroke();
  }
}

// One symbol for each few pixels, the gravest on top.
function drawFlags(pen, { times, values, marks }, [first, end], x, y, size) {
  for (const state of [EVENT, SUSPECT, FAIL]) {
    const taken = new Set();
    for (let k = first; k < end; k++) {
      if (marks[k] % 8 !== state) continue;
      const [across, down] = [x(times[k]), y(values[k])];
      const spot = (across >> 1) * 4096 + (down >> 1);
      if (!taken.has(spot)) symbol(pen, STATE_COLOURS[state], across, down, size);
      taken.add(spot);
    }
  }
}
