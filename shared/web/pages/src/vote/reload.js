// @ts-check
// Runs inline, before the page's script and style. If either fails to load, it says so and loads the page again.

const LONGEST_PAUSE = 30_000;
let failed = false;

/**
 * Reloads once the page itself can be had, since a gateway's error in its place would never recover.
 * @param {number} pause
 */
function reloadAfter(pause) {
  const longer = Math.min(2 * pause, LONGEST_PAUSE);
  setTimeout(async () => {
    const reply = await fetch(location.href).catch(() => null);
    if (!reply?.ok) return reloadAfter(longer);
    // The entry's state outlives the reload, so a file that keeps failing is asked for less and less often.
    history.replaceState(longer, "");
    location.reload();
  }, pause * (1 + Math.random()));
}

addEventListener("error", ({ target }) => {
  if (failed || !(target instanceof Element && target.matches("script, [rel=stylesheet]"))) return;
  failed = true;
  reloadAfter(Number(history.state) || 1000);
}, true);

addEventListener("load", () => {
  if (!failed) return;
  document.getElementById("broken")?.removeAttribute("hidden");
  document.getElementById("loading")?.setAttribute("hidden", "");
});
