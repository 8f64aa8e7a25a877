// Opens what a link leads to: a day's panel, or a folded list. Without scripts, CSS shows a day.
function showDay(link) {
  const panel = document.getElementById(link.hash.slice(1));
  const calendar = panel.closest(".calendar");
  for (const shown of calendar.querySelectorAll(".chosen")) shown.classList.remove("chosen");
  for (const part of [panel, calendar.querySelector(`[href="${link.hash}"]`)]) part.classList.add("chosen");
  panel.scrollIntoView({ block: calendar.contains(link) ? "nearest" : "center" });
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#']");
  if (link?.matches(".day")) {
    event.preventDefault();
    showDay(link);
  } else if (link) {
    document.getElementById(link.hash.slice(1)).open = true;
  }
  if (event.target.matches(".unfold")) event.target.closest(".listing").classList.add("unfolded");
});
// For the keyboard only: a panel that closed under a pressed button would move the day away.
document.addEventListener("focusin", ({ target }) => target.matches("a.day:focus-visible") && showDay(target));
