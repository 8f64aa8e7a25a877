// The dialog with one product's history, or its offers. Scraped text only ever becomes text nodes.
function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children.filter((child) => child != null));
  return made;
}

function money(amount, currency) {
  if (amount == null) return "";
  const style = /^[A-Z]{3}$/.test(currency) ? { style: "currency", currency } : { minimumFractionDigits: 2 };
  return Number(amount).toLocaleString("en", { ...style, maximumFractionDigits: 6 });
}

function dayText(index, ago) {
  const day = new Date(Date.parse(index.lastDay) - ago * DAY);
  return day.toLocaleDateString("en-GB", { dateStyle: "medium", timeZone: "UTC" });
}

const daysAgo = (index, day) => (Date.parse(index.lastDay) - Date.parse(day)) / DAY;
const rowOf = (columns, n) => Object.fromEntries(Object.entries(columns).map(([name, values]) => [name, values[n]]));

function detailsOf(index, n) {
  const [owners, rows] = [index.details.product ?? [], []];
  for (let at = owners.indexOf(n); owners[at] === n; at++) rows.push(rowOf(index.details, at));
  return rows;
}

function table(rows) {
  return element("table", "", ...rows.map((cells) => element("tr", "", ...cells.map((cell) => element("td", "", cell)))));
}

// The price's runs of equal values, oldest first, found by undoing each change from today back.
function priceRuns(index, product, changes) {
  const runs = [];
  let { price, currency } = product, until = product.lastSeen, isListed = true;
  const end = (ago) => {
    if (ago >= until) runs.unshift({ from: ago, until, price: isListed && currency === product.currency ? price : null });
    until = Math.max(until, ago + 1);
  };
  for (const { ago, field, was } of changes.toReversed()) {
    if (![index.price, `${index.price}_currency`, "_added", "_removed"].includes(field)) continue;
    end(ago);
    if (field === index.price) price = was == null ? null : Number(was);
    else if (field.startsWith("_")) isListed = field === "_removed";
    else currency = was;
  }
  end(Math.min(product.firstSeen, index.since ? daysAgo(index, index.since) : Infinity));
  return runs;
}

function priceChart(index, product, runs) {
  const prices = runs.map((run) => run.price).filter((price) => price != null);
  if (!prices.length) return null;
  const [low, high, first] = [Math.min(...prices), Math.max(...prices), runs[0].from];
  const x = (ago) => (100 * (first - ago)) / (first - product.lastSeen + 1);
  const y = (price) => (high === low ? 50 : 95 - (90 * (price - low)) / (high - low));
  const path = runs.map(({ from, until, price }, n) =>
    price == null ? "" : `${runs[n - 1]?.price == null ? "M" : "L"}${x(from)} ${y(price)}H${x(until - 1)}`);
  const chart = element("figure", "price-chart");
  chart.innerHTML = '<svg viewBox="0 0 100 100" preserveAspectRatio="none"><path class="line tone0"/></svg>';
  chart.querySelector("path").setAttribute("d", path.join(""));
  const spread = (name, ...texts) => element("div", name, ...[...new Set(texts)].map((text) => element("span", "", text)));
  chart.prepend(spread("prices", money(high, product.currency), money(low, product.currency)));
  chart.append(spread("dates", dayText(index, first), dayText(index, product.lastSeen)));
  return chart;
}

function historyOf(index, product, changes) {
  const isOneCurrency = !changes.some(({ field, was, became }) => field === `${index.price}_currency` && was && became);
  const shown = (field, value) =>
    element("bdi", "", value == null ? "empty" : field === index.price ? money(value, isOneCurrency && product.currency) : value);
  const told = ({ field, was, became }) => {
    if (field === "_added" || field === "_removed") return field.slice(1);
    if (field === "_within") return `within the day: ${became.split(" ").map((price) => shown(index.price, price).textContent).join(" → ")}`;
    return element("span", "", `${field}: `, shown(field, was), " → ", shown(field, became));
  };
  const rows = changes
    .filter(({ field, ago }) => !(field === "_added" && ago === product.firstSeen))
    .filter(({ field }) => !(isOneCurrency && field === `${index.price}_currency`))
    .map((change) => [dayText(index, change.ago), told(change)]);
  return [
    priceChart(index, product, priceRuns(index, product, changes)),
    table([...rows.toReversed(), [dayText(index, product.firstSeen), "first seen"]]),
    element("p", "quiet", `Last seen on ${dayText(index, product.lastSeen)}.`, index.since && ` Changes before ${index.since} are left out.`),
  ];
}

function offersOf(index, product, offers) {
  const rows = offers.map(({ source, key, price, note }) => {
    const button = element("button", "text", "history");
    Object.assign(button.dataset, { in: source, id: key });
    return [source, money(price, product.currency), element("span", "quiet", note), button];
  });
  return [table(rows), element("p", "quiet", `${offers.length ? "Offers" : "No offer"} on ${dayText(index, 0)}.`)];
}

function showDialog(...parts) {
  const dialog = document.querySelector("#product");
  dialog.lastChild.replaceChildren(...parts.filter(Boolean));
  if (!dialog.open) dialog.showModal();
}

function showProduct(index, n) {
  const product = rowOf(index.products, n);
  const isLinked = /^https?:\/\//i.test(product.url);
  const name = element(isLinked ? "a" : "span", "", product.label);
  if (isLinked) name.href = product.url;
  const facts = [index.name, product.id, money(product.price, product.currency), product.note].filter(Boolean);
  showDialog(
    Object.assign(element("h2", "", name), { id: "product-name" }),
    element("p", "quiet", facts.join(" · ")),
    ...("source" in index.details ? offersOf : historyOf)(index, product, detailsOf(index, n)),
  );
}
