// A list or table of class `rows` is one Tab stop. The arrow keys move among its links.

const linksOf = (element) => [...(element?.querySelectorAll("a, button") ?? [])];

export function markTabStops() {
  for (const rows of document.querySelectorAll(".rows")) {
    const links = linksOf(rows);
    const stop = links.includes(document.activeElement) ? document.activeElement : links[0];
    for (const link of links) link.tabIndex = link === stop ? 0 : -1;
  }
}

addEventListener("keydown", (event) => {
  const row = event.target.closest?.(".rows > *");
  if (!row || event.altKey || event.metaKey) return;
  const links = linksOf(row.parentNode), place = links.indexOf(event.target);
  const next = {
    ArrowDown: linksOf(row.nextElementSibling)[0], ArrowUp: linksOf(row.previousElementSibling)[0],
    ArrowRight: links[place + 1], ArrowLeft: links[place - 1],
  }[event.key];
  if (!next) return;
  event.preventDefault();
  next.focus();
  markTabStops();
});
