// Shows the values of the day nearest to the pointer. CSS hides them when it leaves.
for (const plot of document.querySelectorAll(".plot")) {
  let tooltips;
  plot.onpointermove = plot.onpointerdown = ({ clientX }) => {
    tooltips ??= JSON.parse(plot.dataset.tooltips);
    const { left, width } = plot.getBoundingClientRect();
    const distance = ([x]) => Math.abs(left + (width * x) / 100 - clientX);
    const [x, text] = tooltips.reduce((a, b) => (distance(a) <= distance(b) ? a : b), [Infinity, ""]);
    plot.style.setProperty("--x", `${x}%`);
    plot.querySelector("output").textContent = text;
  };
}

for (const box of document.querySelectorAll(".chart input")) {
  box.onchange = () => {
    for (const line of box.closest(".chart").querySelectorAll("[data-line]")) {
      if (line.dataset.line === box.value) line.style.display = box.checked ? "" : "none";
    }
  };
}
