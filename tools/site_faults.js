// The faults that a reader would meet on this page, each as "kind: detail".
() => {
  const all = (selector, root = document) => [...root.querySelectorAll(selector)];
  const box = (element) => element.getBoundingClientRect();
  const brief = (element) => element.textContent.trim().replace(/\s+/g, " ").slice(0, 70);
  const overflows = (element) => element.scrollWidth > element.clientWidth + 1;
  const faults = [];
  const report = (kind, found, detail = brief) =>
    faults.push(...found.map((item) => `${kind}: ${detail(item)}`));
  const without = (element, selector) => {
    const copy = element.cloneNode(true);
    all(selector, copy).forEach((part) => part.replaceWith("□"));
    return copy.textContent.replace(/\s+/g, " ");
  };
  // The boxes of each match of a pattern in an element's text.
  const matches = function* (element, pattern) {
    const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) {
      if (walker.currentNode.parentElement.closest(".math")) continue;
      for (const match of walker.currentNode.data.matchAll(pattern)) {
        const range = new Range();
        range.setStart(walker.currentNode, match.index);
        range.setEnd(walker.currentNode, match.index + match[0].length);
        yield [...range.getClientRects()].filter((rect) => rect.width);
      }
    }
  };

  // A study, as it is when opened.
  const study = location.pathname.includes("/studies/");
  if (study) {
    report("unfolded code", all("main .cell-code").filter((e) => e.checkVisibility()));
    const first = all("main :is(table, img, .cell-output)")[0];
    const late = !first || box(first).top + scrollY > 1.5 * innerHeight;
    if (innerWidth > 1000 && late) faults.push("late result: none in a screen and a half");
    report("raw NaN", all("main :is(td, th, .cell-output pre)").filter((e) => /\b(nan|NaN)\b/.test(e.textContent)));
  }
  const folds = all("main details:not([open])");
  folds.forEach((fold) => (fold.open = true));
  fitFormulas();

  // Prose.
  const paragraphs = all("main :is(p, li, td)");
  const prose = paragraphs.map((e) => without(e, ".math, code"));
  report("markup", prose.filter((text) => /\$.*\$|\\[a-z]{3}|:::/.test(text)), (text) => text.slice(0, 70));
  report("directive", all("pre").filter((e) => /^#\|/m.test(e.textContent)));
  report("clone", prose.filter((text) => /\bin a clone\b|clone of (the|this) repository/i.test(text) && !/source archive/.test(text)), (text) => text.slice(0, 70));
  if (overflows(document.documentElement)) faults.push("wide page: wider than the screen");

  // Equations. Those of a paper are cited with its name, or "its" or "their".
  const unlinked = /(?<!['’]s? |\b[Ii]ts |\b[Tt]heir )\b[Ee]quations? \(\d+\)(?!((,| and| to|–) ?\(\d+\))* (of|in) (the paper|their|[A-Z]))/g;
  const cited = paragraphs.flatMap((e) => {
    const text = without(e, ".math, code, a[href*='#eq-']");
    return [...text.matchAll(unlinked)].map((m) => text.slice(Math.max(0, m.index - 20), m.index + 45));
  });
  report("unlinked equation", cited, (text) => text);
  report("formula", all(".math").filter((e) => e.querySelector(".katex-error") || !e.querySelector(".katex")));
  const tex = (e) => e.closest(".equation")?.id || e.querySelector("annotation")?.textContent.slice(0, 50);
  report("cut equation", all("main :is(.formulas, .katex-display)").filter((e) => e.matches(".formulas") ? overflows(e) : !e.closest(".formulas")), tex);
  const lost = (e) => !e.checkVisibility() || box(e).right > innerWidth || e.closest(".formulas");
  report("lost number", all(".equation .number, .katex .tag").filter(lost));

  // Tables.
  const broken = (rects) => rects.some((rect) => Math.abs(rect.top - rects[0].top) > 4);
  report("broken word", all("main :is(td, th)").filter((e) => [...matches(e, /[A-Za-z_]{2,}/g)].some(broken)));
  report("cut label", all("main .dataframe :is(td, th)").filter((e) => /\w\.\.\.$/.test(e.textContent)));
  for (const table of all("main table")) {
    const frame = table.parentElement;
    const scrolls = getComputedStyle(frame).overflowX === "auto";
    const labels = all("tbody th", table).filter((e) => box(e).right > box(frame).right + 1);
    report("cut label", labels.slice(0, 1));
    if (!scrolls && overflows(frame)) report("cut table", [table]);
    if (!table.matches(".dataframe")) continue;
    const points = new Map(); // where the units end, in each column
    for (const cell of all("td", table).filter((e) => /^-?\d+(\.\d+)?$/.test(e.textContent))) {
      const [rects] = matches(cell, /\d+/g);
      const column = Math.round(box(cell).left);
      points.set(column, [...(points.get(column) ?? []), rects[0].right]);
    }
    const ragged = [...points.values()].some((x) => Math.max(...x) - Math.min(...x) > 1.5);
    if (ragged) report("unaligned numbers", [table]);
  }

  // Figures.
  const images = all("main img");
  const name = (image) => image.src.split("/").pop();
  report("figure", images.filter((e) => !e.naturalWidth), name);
  report("no alternative text", images.filter((e) => !e.alt.trim()), name);
  report("cannot enlarge", images.filter((e) => e.closest("a")?.href !== e.src), name);

  folds.forEach((fold) => (fold.open = false));
  return [...new Set(faults)];
}
