if (log.ranking.length) {
  document.body.classList.add("ready");
  startNodes();
  startIncidents();
  addEventListener("scroll", hideTip);
}
