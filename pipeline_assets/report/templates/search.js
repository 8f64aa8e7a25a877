// Finds products in the packed indexes, each of which is unpacked when it is first needed.
const MOST_RESULTS = 50;
const unpacked = new Map();
const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const parsed = new Promise((resolve) => document.addEventListener("DOMContentLoaded", resolve));

async function unpack(script) {
  const text = atob(script.textContent), bytes = new Uint8Array(text.length);
  for (let n = 0; n < text.length; n++) bytes[n] = text.charCodeAt(n);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return { ...(await new Response(stream).json()), name: script.dataset.index, leftOut: Number(script.dataset.leftOut) };
}

async function indexes(name) {
  await parsed;
  const scripts = [...document.querySelectorAll("[data-index]")].filter((s) => !name || s.dataset.index === name);
  for (const script of scripts) if (!unpacked.has(script)) unpacked.set(script, unpack(script));
  return Promise.all(scripts.map((script) => unpacked.get(script)));
}

function matches(index, query) {
  const { label, id } = index.products, words = query.split(/\s+/), found = [];
  index.texts ??= (label ?? []).map((name, n) => folded(`${name}\n${id[n]}`));
  index.texts.forEach((text, n) => {
    if (!words.every((word) => text.includes(word))) return;
    const isExact = text.startsWith(`${query}\n`) || text.endsWith(`\n${query}`);
    found.push({ index, n, rank: isExact ? 0 : text.includes(query) ? 1 : 2 });
  });
  return found;
}

function result({ index, n }) {
  const { label, id, price, currency, note } = rowOf(index.products, n);
  const facts = [index.name, id === label ? null : id, note].filter(Boolean).join(" · ");
  const name = element("span", "", element("bdi", "", label), element("small", "", facts));
  const button = element("button", "", name, element("b", "", money(price, currency)));
  button.onclick = () => showProduct(index, n);
  return element("li", "", button);
}

const searchBox = document.querySelector("#search");
searchBox.onfocus = () => indexes();
searchBox.oninput = async () => {
  const all = await indexes(), query = folded(searchBox.value.trim());
  const found = query ? all.flatMap((index) => matches(index, query)).sort((a, b) => a.rank - b.rank) : [];
  const leftOut = all.reduce((sum, index) => sum + index.leftOut, 0);
  document.querySelector("#found").textContent = query && [
    `${found.length.toLocaleString("en")} found.`,
    found.length > MOST_RESULTS ? `These are the first ${MOST_RESULTS}: add a word to narrow them.` : "",
    leftOut ? `${leftOut.toLocaleString("en")} products are left out of this page.` : "",
  ].join(" ").trim();
  document.querySelector("#results").replaceChildren(...found.slice(0, MOST_RESULTS).map(result));
};

document.addEventListener("click", async ({ target }) => {
  if (target.id === "product") target.close();
  if (!target.dataset?.in) return;
  const [index] = await indexes(target.dataset.in);
  const n = index?.products.id?.indexOf(target.dataset.id) ?? -1;
  if (n >= 0) showProduct(index, n);
  else showDialog(element("p", "", `This page leaves out the details of ${target.dataset.id} in ${target.dataset.in}.`));
});
