// Ages are worked out when the page is read, which may be days after it was written.
const HOUR = 3600e3, DAY = 24 * HOUR;

function age(moment) {
  const passed = Date.now() - Date.parse(moment);
  const [unit, size] = passed >= 2 * DAY ? ["day", DAY] : passed >= HOUR ? ["hour", HOUR] : ["minute", 60e3];
  const count = Math.max(0, Math.floor(passed / size));
  return count ? `${count} ${unit}${count === 1 ? "" : "s"}` : "under a minute";
}

function showAges() {
  for (const time of document.querySelectorAll("time")) time.dataset.age = `${age(time.dateTime)} ago`;
  const overdue = [...document.querySelectorAll("[data-due]")].filter((due) => Date.parse(due.dataset.due) < Date.now());
  for (const due of overdue) Object.assign(due.firstChild, { className: "badge stale", textContent: "out of date" });
  const written = document.querySelector("#written time").dateTime;
  if (overdue.length || Date.now() - Date.parse(written) > DAY) {
    const [notice, headline] = [document.querySelector("#outdated"), document.querySelector("h1")];
    notice.hidden = false;
    notice.firstChild.textContent = `This report is ${age(written)} old.`;
    headline.textContent = headline.textContent.replace(/needs? attention$/, "needed attention then");
  }
}

showAges();
setInterval(showAges, 60e3);
document.addEventListener("visibilitychange", showAges);
