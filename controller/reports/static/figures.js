// Draws each [data-figure] in the page's theme. `drawFigure` also redraws one in place.
"use strict";

function drawFigure(element, figure = JSON.parse(element.dataset.figure)) {
  element.figure = figure;
  // A responsive plot takes its height from its element, and would otherwise collapse it.
  element.style.height = `${figure.layout.height}px`;
  const style = getComputedStyle(element);
  const axis = { gridcolor: style.borderTopColor, zerolinecolor: style.borderTopColor, automargin: true };
  const template = {
    layout: {
      font: { color: style.color, family: style.fontFamily, size: 13 },
      paper_bgcolor: "transparent",
      plot_bgcolor: "transparent",
      margin: { t: 30, r: 12, b: 36, l: 52 },
      legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
      modebar: { bgcolor: "transparent", color: "#8a94a0", activecolor: style.color },
      xaxis: axis,
      yaxis: axis,
    },
  };
  const options = { responsive: true, displaylogo: false, modeBarButtons: [["zoomIn2d", "zoomOut2d", "resetScale2d"]] };
  return Plotly.react(element, figure.data, { ...figure.layout, template }, options);
}

function drawFigures() {
  for (const element of document.querySelectorAll("[data-figure]")) drawFigure(element, element.figure);
}

matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawFigures);
drawFigures();
