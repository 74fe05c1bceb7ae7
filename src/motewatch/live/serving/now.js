// Keeps the served page current. It shares the report's scope, hence the block.
{
  const EVERY = 2000; // ms between questions
  const PATIENCE = 15000; // ms for which an answer is waited for
  const IDLE = 30000; // ms without a touch, after which newer charts may replace those shown
  const [now, present, lost, newer] = ["now", "present", "lost", "newer"].map((id) =>
    document.getElementById(id),
  );
  let touched = -Infinity,
    answered = new Date(),
    shown;

  // The report's address keeps the reader's place over a reload.
  const reload = () => location.reload();
  const isInUse = () =>
    now.dataset.drawn && (performance.now() - touched < IDLE || hasUnsaved());

  const show = (news) => {
    document.title = news.title;
    now.className = `card ${news.style}`;
    if (news.html !== shown) present.innerHTML = shown = news.html;
    newer.hidden = !news.drawn || news.drawn === now.dataset.drawn;
    if (!newer.hidden && !isInUse()) reload();
  };

  const ask = async () => {
    try {
      const response = await fetch("now", { signal: AbortSignal.timeout(PATIENCE) });
      show(await response.json());
      answered = new Date();
      lost.hidden = true;
    } catch {
      lost.textContent = `motewatch has not answered since ${answered.toLocaleString()}, so this is out of date.`;
      lost.hidden = false;
      now.className = "card unjudged";
      document.title = "No answer · motewatch";
    }
    setTimeout(ask, EVERY);
  };

  for (const event of ["pointerdown", "pointermove", "keydown", "wheel"]) {
    addEventListener(event, () => (touched = performance.now()), { passive: true });
  }
  newer.firstChild.onclick = reload;
  ask();
}
