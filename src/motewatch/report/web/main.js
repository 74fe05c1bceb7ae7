if (log.ranking.length) {
  document.body.classList.add("ready");
  recallNotes();
  readAddress();
  startNodes();
  startIncidents();
  startNotes();
  for (const anchor of document.querySelectorAll("nav a")) {
    anchor.replaceWith(link(anchor.textContent, anchor.hash.slice(1), {}));
  }
  // The browser cannot keep the place by itself, in a page that is drawn after it has loaded.
  history.scrollRestoration = "manual";
  scrollToAddress();
  addEventListener("popstate", () => {
    readAddress();
    scrollToAddress();
  });
  addEventListener("beforeunload", keepPlace);
  addEventListener("scroll", hideTip);
}
