// Charts, drawn by Chart.js, which is loaded when the first is shown.

import { h } from "./dom.js";
import * as format from "./format.js";

/** @typedef {import("chart.js").ChartConfiguration} Config */
/** @typedef {(name: string, alpha?: string) => string} Ink gives one of style.css's colours */

const darkness = matchMedia("(prefers-color-scheme: dark)");
const stillness = matchMedia("(prefers-reduced-motion)");
const LIBRARY = "/static/chart.min.js";

class ChartElement extends HTMLElement {
  /** @type {import("chart.js").Chart | undefined} */
  #chart;
  /** @type {((ink: Ink) => Config) | undefined} */
  #plot;

  get plot() {
    return this.#plot;
  }

  set plot(plot) {
    this.#plot = plot;
    this.#draw();
  }

  connectedCallback() {
    darkness.addEventListener("change", this.#draw);
    this.#draw();
  }

  disconnectedCallback() {
    darkness.removeEventListener("change", this.#draw);
    this.#chart?.destroy();
    this.#chart = undefined;
  }

  #draw = async () => {
    await import(LIBRARY);
    if (!this.isConnected || !this.#plot) return;
    const style = getComputedStyle(this);
    const config = this.#plot((name, alpha = "") => style.getPropertyValue(`--${name}`).trim() + alpha);
    const [old, fresh] = [this.#chart?.data.datasets ?? [], config.data.datasets];
    if (!this.#chart) {
      const canvas = h("canvas");
      this.replaceChildren(canvas);
      Object.assign(Chart.defaults.font, { family: style.fontFamily, size: 11 });
      this.#chart = new Chart(canvas, config);
      this.#chart.update("none");
      return;
    }
    // Chart.js animates between the values of one and the same dataset.
    this.#chart.data.datasets = fresh.map((dataset, index) =>
      old[index]?.type === dataset.type ? Object.assign(old[index] ?? {}, dataset) : dataset,
    );
    this.#chart.data.labels = config.data.labels;
    this.#chart.options = config.options ?? {};
    this.#chart.update();
  };
}
customElements.define("heisen-chart", ChartElement);

/**
 * Values against labels.
 * @param {string} description
 * @param {string[]} labels
 * @param {(index: number) => string[]} tip its title, then lines
 * @param {(ink: Ink) => import("chart.js").ChartDataset[]} datasets
 * @param {(value: number) => string} tick
 */
function chart(description, labels, tip, datasets, tick = format.percent) {
  const element = new ChartElement();
  element.setAttribute("role", "img");
  element.setAttribute("aria-label", description);
  element.plot = (ink) => ({
    type: "bar",
    data: { labels, datasets: datasets(ink) },
    options: {
      maintainAspectRatio: false,
      animation: stillness.matches ? false : { duration: 300 },
      interaction: { mode: "index", intersect: false },
      scales: {
        x: {
          grid: { display: false, borderColor: ink("line") },
          ticks: { color: ink("muted"), maxRotation: 0, autoSkipPadding: 24 },
        },
        y: {
          beginAtZero: true,
          grid: { color: ink("line"), drawBorder: false, tickLength: 0 },
          ticks: {
            color: ink("muted"),
            maxTicksLimit: 5,
            padding: 8,
            callback: (value) => tick(Number(value)),
          },
        },
      },
      plugins: {
        legend: { display: false },
        tooltip: {
          displayColors: false,
          filter: (item) => item.datasetIndex === 0,
          callbacks: {
            title: ([item]) => (item ? tip(item.dataIndex).slice(0, 1) : ""),
            label: (item) => tip(item.dataIndex).slice(1),
          },
        },
      },
    },
  });
  return element;
}

/**
 * A dot for each rate, on a bar for its interval.
 * @param {string} description
 * @param {{label: string, title?: string, rate?: import("../types.js").Rate}[]} points
 */
export function rateChart(description, points) {
  const rates = points.map(({ rate }) => rate);
  const tip = (/** @type {number} */ index) => {
    const rate = rates[index];
    return [
      points[index]?.title ?? points[index]?.label ?? "",
      rate?.interval ? `${format.percent(rate.rate ?? 0)}  (${format.rateBasis(rate)})` : "No runs",
    ];
  };
  const colours = rates.map((rate) => (rate?.hits ? "accent" : "faint"));
  return chart(
    description,
    points.map(({ label }) => label),
    tip,
    (ink) => [
      {
        type: "line",
        showLine: false,
        clip: false,
        pointRadius: 3,
        borderWidth: 0,
        data: rates.map((rate) => rate?.rate ?? null),
        pointBackgroundColor: colours.map((colour) => ink(colour)),
      },
      {
        type: "bar",
        borderRadius: 3,
        borderSkipped: false,
        maxBarThickness: 10,
        // The types of Chart.js 3 leave out its floating bars.
        data: /** @type {never} */ (rates.map((rate) => rate?.interval ?? null)),
        backgroundColor: colours.map((colour) => ink(colour, "38")),
      },
    ],
  );
}

/** @param {string} description @param {{label: string, tip: string[], probability: number}[]} bins */
export function probabilityChart(description, bins) {
  return chart(
    description,
    bins.map(({ label }) => label),
    (index) => bins[index]?.tip ?? [],
    (ink) => [
      {
        type: "bar",
        data: bins.map(({ probability }) => probability),
        backgroundColor: ink("accent"),
        barPercentage: 1,
        categoryPercentage: bins.length > 60 ? 1 : 0.85,
        borderRadius: 2,
      },
    ],
  );
}

/** @param {string} description @param {{label: string, count: number}[]} bars @param {string} noun */
export function countChart(description, bars, noun) {
  return chart(
    description,
    bars.map(({ label }) => label),
    (index) => [bars[index]?.label ?? "", format.count(bars[index]?.count ?? 0, noun)],
    (ink) => [{ type: "bar", data: bars.map(({ count }) => count), backgroundColor: ink("accent"), borderRadius: 2 }],
    (value) => (Number.isInteger(value) ? format.number(value) : ""),
  );
}
