// Draws the figures that charts.py embeds: each as it nears the screen, and all of them before printing.
"use strict";
(() => {
  const TOOLBAR_WIDTH = 30; // px: it stands in the right margin, where it covers nothing
  const axis = { gridcolor: "#e8ecf1", linecolor: "#c5cdd8", zerolinecolor: "#9aa5b4", automargin: true, title: { standoff: 8 } };
  const template = {
    layout: {
      font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: "#3b4654" },
      paper_bgcolor: "#fff",
      plot_bgcolor: "#fff",
      margin: { l: 56, r: TOOLBAR_WIDTH, t: 28, b: 40 },
      modebar: { orientation: "v", bgcolor: "#fff0" },
      legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
      hoverlabel: { namelength: -1 },
      xaxis: axis,
      yaxis: axis,
    },
  };
  // The buttons are listed, so that none that uploads a chart can appear.
  const byTouch = matchMedia("(pointer: coarse)").matches;
  const fitting = ["autoScale2d", "resetScale2d"];
  const modeBarButtons = [byTouch ? ["zoomIn2d", "zoomOut2d", ...fitting] : ["zoom2d", "pan2d", ...fitting, "toImage"]];
  const config = { responsive: true, showTips: false, displaylogo: false, displayModeBar: byTouch || "hover", modeBarButtons };
  const PRINT_WIDTH = 660; // px, inside a card on A4 or Letter
  const TALLER = matchMedia("(max-width: 600px)").matches ? 1.2 : 1; // on a phone a legend takes several lines

  const charts = [...document.querySelectorAll(".chart")];
  const figures = new Map(charts.map((chart) => [chart, chart.querySelector("script").textContent]));

  // The flights' names, and their pages if they have any, are given once for all the traces whose meta is "flights".
  const flights = JSON.parse(document.getElementById("flights")?.textContent ?? "{}");
  const names = flights.names?.map((name) => name.replaceAll("&", "&amp;").replaceAll("<", "&lt;"));

  function draw(chart, width) {
    observer.unobserve(chart);
    const { data, layout } = JSON.parse(figures.get(chart));
    data.filter((trace) => trace.meta === "flights").forEach((trace) => (trace.text = names));
    const height = chart.dataset.height * (width ? 0.8 : TALLER);
    chart.style.height = `${height}px`;
    Plotly.newPlot(chart, data, { template, ...layout, height, width }, config);
    chart.on("plotly_click", ({ points: [point] }) => {
      if (flights.link && point.data.meta === "flights") location.assign(flights.link + (point.pointIndex + 1));
    });
  }

  const observer = new IntersectionObserver(
    (entries) => entries.filter((entry) => entry.isIntersecting).forEach((entry) => draw(entry.target)),
    { rootMargin: "400px" },
  );
  for (const chart of charts) {
    chart.style.height = `${chart.dataset.height * TALLER}px`;
    // Plotly would take a swipe for a zoom. Kept from it, a swipe scrolls the page, and a tap still arrives as a click.
    chart.addEventListener("touchstart", (event) => event.stopPropagation(), { capture: true, passive: true });
    observer.observe(chart);
  }

  let folded = [];
  addEventListener("beforeprint", () => {
    folded = [...document.querySelectorAll("details:not([open], .no-print)")];
    folded.forEach((details) => (details.open = true));
    charts.forEach((chart) => draw(chart, PRINT_WIDTH / (chart.closest(".pair")?.children.length ?? 1)));
  });
  addEventListener("afterprint", () => {
    folded.forEach((details) => (details.open = false));
    charts.forEach((chart) => observer.observe(chart));
  });
})();
