// Some charts of a node, with their buttons and legend. They open on `home`, a range of time.
class View {
  constructor(parent, node, channels, home, options) {
    this.home = home;
    this.shortest = Math.max(8 * log.intervals[node.row], 2 * log.tick);
    this.charts = channels.map((channel) => new Chart(this, node, channel, options));
    this.range = span("muted");
    const buttons = [
      button("‹", "Earlier", () => this.move(-1)),
      button("›", "Later", () => this.move(1)),
      button("−", "Zoom out", () => this.zoom(2)),
      button("+", "Zoom in", () => this.zoom(0.5)),
      button("Reset", "Reset the zoom", () => this.reset()),
    ];
    const controls = element("div", { className: "controls" }, this.range, ...buttons);
    parent.append(...this.charts.map((chart) => chart.figure), this.legend(node), controls);
    this.reset();
  }

  legend(node) {
    const any = (test) => this.charts.some(({ series }) => test(series)),
      [start, end] = this.home;
    const has = (state) =>
      any(({ marks, times }) =>
        marks.some((m, k) => m % 8 === state && times[k] >= start && times[k] <= end),
      );
    const bands = [
      any((s) => s.leeway > 0) && "expected",
      any((s) => !(s.leeway > 0) && s.usual[0] <= s.usual[1]) && "usual range",
    ];
    const others = this.charts[0].neighbours.map((series) => series.node.name).join(", ");
    return legend(
      span("key own", `node ${node.name}`),
      bands.some(Boolean) && span("key band", bands.filter(Boolean).join(", or ")),
      this.charts[0].incident?.score && !bands[0] && span("key guess", "expected"),
      others && span("key neighbour", `neighbours ${others}, scaled to it`),
      ...[FAIL, SUSPECT, EVENT]
        .filter(has)
        .map((state) => span(`badge ${STATE_COLOURS[state]}`, log.states[state])),
      node.incidents.some((i) => i.kind === "silent" && i.start < end && i.end > start) &&
        span("key silent", "silent"),
    );
  }

  show(start, end) {
    const first = log.grid.start,
      last = Math.max(log.grid.end, first + 1);
    const length = Math.min(Math.max(end - start, this.shortest), last - first);
    this.start = clamp((start + end - length) / 2, first, last - length);
    this.end = this.start + length;
    this.range.textContent = `${capital(lasting(length))} from ${moment(this.start)}. Drag to zoom.`;
    for (const chart of this.charts) chart.canvas.redraw();
  }

  zoom(factor) {
    const growth = ((factor - 1) * (this.end - this.start)) / 2;
    this.show(this.start - growth, this.end + growth);
  }

  move(direction) {
    const shift = (direction * (this.end - this.start)) / 3;
    this.show(this.start + shift, this.end + shift);
  }

  reset() {
    this.show(...this.home);
  }
}
