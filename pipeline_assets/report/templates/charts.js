// Plotly reads markup in labels, so only dates, numbers and field names are handed to it.
const style = getComputedStyle(document.documentElement);
const colour = (name) => style.getPropertyValue(`--${name}`).trim();
const DAY = 86400000;

function layout(days, yaxis, more = {}) {
  const axis = { gridcolor: colour("line"), zeroline: false, fixedrange: true, automargin: true };
  const [first, last] = [Date.parse(days[0]), Date.parse(days.at(-1))];
  const pad = Math.max(DAY / 2, (last - first) / 60);
  const range = [first - pad, last + pad].map((time) => new Date(time).toISOString().slice(0, 19));
  // Left alone, a short history gets ticks at every few hours.
  const ticks = last - first < 7 * DAY ? { dtick: last - first < 3 * DAY ? DAY : 2 * DAY } : { nticks: 5 };
  return {
    margin: { l: 8, r: 8, t: 6, b: 22 },
    font: { family: "system-ui, sans-serif", size: 11, color: colour("quiet") },
    paper_bgcolor: "transparent",
    plot_bgcolor: "transparent",
    hovermode: "x unified",
    hoverlabel: { bgcolor: colour("card"), font: { color: colour("ink") } },
    showlegend: false,
    xaxis: { ...axis, ...ticks, range, type: "date", showgrid: false, tickangle: 0, tickformat: "%-d %b", hoverformat: "%a %-d %b %Y" },
    yaxis: { ...axis, ...yaxis },
    ...more,
  };
}

function line(name, x, y, tone, more = {}) {
  // A day between two gaps has no line to show it.
  const size = y.map((_, at) => (y.length <= 31 || (y[at - 1] == null && y[at + 1] == null) ? 5 : 0));
  return { name, x, y, mode: "lines+markers", marker: { size, opacity: 1, line: { width: 0 } }, line: { color: colour(tone), width: 1.75 }, ...more };
}

const charts = {
  rows({ day, state, rows, lowest, highest }) {
    // One bar a day, which leaves gaps alone. A day with no upper limit has a band to the top.
    const top = Math.max(1, ...rows, ...lowest, ...highest) * 1.05;
    const band = {
      type: "bar", x: day, base: lowest, width: DAY,
      y: lowest.map((low, at) => (low == null ? null : (highest[at] ?? top) - low)),
      marker: { color: colour("good"), opacity: 0.16, line: { width: 0 } },
      customdata: lowest.map((low, at) => low?.toLocaleString("en") + (highest[at] == null ? " or more" : ` to ${highest[at].toLocaleString("en")}`)),
      hovertemplate: "passes: %{customdata}<extra></extra>",
    };
    const blocked = {
      x: day, y: rows.map((count, at) => (state[at] === "blocked" ? count : null)), mode: "markers",
      marker: { color: colour("bad"), size: 8 }, cliponaxis: false, hovertemplate: "blocked<extra></extra>",
    };
    return [[band, line("rows", day, rows, "blue", { yhoverformat: "," }), blocked], layout(day, { range: [0, top] })];
  },
  rates({ day, nulls, emptiest, rejects, duplicates }) {
    const top = Math.max(0.01, ...nulls, ...rejects, ...duplicates) * 1.08;
    const traces = [
      line("emptiest field", day, nulls, "violet", { customdata: emptiest, hovertemplate: "%{customdata} empty: %{y}<extra></extra>" }),
      line("rejects", day, rejects, "warn"),
      line("duplicates", day, duplicates, "grey"),
    ];
    const legend = { orientation: "h", x: 0, y: 1, yanchor: "bottom" };
    return [traces, layout(day, { range: [-top / 40, top], tickformat: ".1~%", hoverformat: ".2~%" }, { showlegend: true, legend })];
  },
  price(history) {
    const [days, prices] = [history.map(([day]) => day), history.map(([, price]) => price)];
    const trace = line("price", days, prices, "blue");
    trace.line.shape = "hv";
    const settings = layout(days, { nticks: 4 });
    settings.xaxis.nticks = 3;
    return [[trace], settings];
  },
};

function draw(element) {
  const series = JSON.parse(element.closest("[data-series]").dataset.series);
  const [traces, settings] = charts[element.dataset.chart](series);
  Plotly.newPlot(element, traces, settings, { displayModeBar: false, responsive: true });
}

// A chart is drawn when it comes near, so a page of many sources opens as fast as a page of one.
const nearby = new IntersectionObserver(
  (entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      nearby.unobserve(target);
      draw(target);
    }
  },
  { rootMargin: "400px" },
);
document.querySelectorAll("[data-chart]").forEach((element) => nearby.observe(element));
