{
  const report = readReport(document);
  document.title = `${report.title} – unmingle`;
  byId("title").textContent = report.title;
  byId("summary").textContent = summaryOf(report);
  new Timeline(byId("timeline"), report, {
    sourceOf: (track) => `./${encodeURIComponent(track.file)}`,
    advice: "Keep this report in the folder with its tracks.",
  });
}
