// Some charts of a node, with their buttons and legend. They open on `home`, a range of time, and
// any other range is in the address, under `key`.

const KEYS = {
  band: "expected",
  usual: "usual range",
  guess: "expected value",
  rule: "no values",
  noted: "a note",
  filled: "filled",
};

class View {
  constructor(parent, node, channels, options) {
    Object.assign(this, { node, channels, home: options.home, key: options.key });
    this.at = parent.closest("section").id;
    this.shortest = Math.max(8 * log.intervals[node.row], 2 * log.tick);
    this.charts = channels.map((channel) => new Chart(this, node, channel, options));
    this.legend = legend();
    this.range = span("muted");
    this.marker = button("Mark", "Mark a stretch, to accept or reject it", () =>
      this.mark(this.stretch ? null : { start: this.start, end: this.end, channels }),
    );
    this.decision = element("div");
    const buttons = [
      button("‹", "Earlier", () => this.move(-1)),
      button("›", "Later", () => this.move(1)),
      button("−", "Zoom out", () => this.zoom(2)),
      button("+", "Zoom in", () => this.zoom(0.5)),
      button("Reset", "Reset the zoom", () => this.reset()),
    ];
    const controls = element("div", { className: "controls" }, this.range, ...buttons, this.marker);
    parent.append(
      ...this.charts.map((chart) => chart.figure),
      this.legend,
      controls,
      this.decision,
    );
    this.show(address.get(this.key) ?? "");
  }

  // The legend, of what the charts have just drawn.
  explain() {
    const drawn = (key) => this.charts.some((chart) => chart.keys.has(key));
    const others = this.charts[0].neighbours.map((series) => series.node.name).join(", ");
    const keys = [
      span("key own", `node ${this.node.name}`),
      others && span("key neighbour", `neighbours ${others}, scaled to it`),
      ...Object.entries(KEYS).map(([key, text]) => drawn(key) && span(`key ${key}`, text)),
      ...["fail", "suspect", "event"].map((key) => drawn(key) && span(`badge ${key}`, key)),
    ];
    this.legend.replaceChildren(...keys.filter(Boolean));
  }

  // A range moved to lie within the log, and no shorter than a few readings.
  fitted(start, end) {
    const first = log.grid.start,
      last = Math.max(log.grid.end, first + 1);
    const length = Math.min(Math.max(end - start, this.shortest), last - first);
    const from = clamp((start + end - length) / 2, first, last - length);
    return [from, from + length];
  }

  show(text) {
    [this.start, this.end] = this.fitted(...(rangeFrom(text) ?? this.home));
    const help = this.stretch ? "Drag to mark." : "Drag to zoom.";
    const length = capital(lasting(this.end - this.start));
    this.range.textContent = `${length} from ${moment(this.start)}. ${help}`;
    this.marker.ariaPressed = String(Boolean(this.stretch));
    for (const chart of this.charts) chart.canvas.redraw();
  }

  goTo(start, end) {
    const unit = log.clock && end - start > 2 * MINUTE ? SECOND : 1;
    const ends = this.fitted(start, end).map((time) => Math.round(time / unit) * unit);
    go({ [this.key]: rangeText(...ends), at: this.at });
  }

  dragged(start, end, channel, marking) {
    if (!marking && !this.stretch) return this.goTo(start, end);
    this.mark({
      start: Math.max(start, this.start),
      end: Math.min(end, this.end),
      channels: [channel],
    });
  }

  mark(stretch) {
    this.stretch = stretch;
    const done = (status) => {
      this.mark(null);
      this.decision.append(status);
    };
    this.decision.replaceChildren(stretch ? stretchForm(this.node, stretch, done) : "");
    this.show(address.get(this.key) ?? "");
  }

  zoom(factor) {
    const growth = ((factor - 1) * (this.end - this.start)) / 2;
    this.goTo(this.start - growth, this.end + growth);
  }

  move(direction) {
    const shift = (direction * (this.end - this.start)) / 3;
    this.goTo(this.start + shift, this.end + shift);
  }

  reset() {
    go({ [this.key]: "" });
  }
}
