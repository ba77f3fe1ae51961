const NO_ANSWER = "unmingle does not answer. Run “unmingle serve” again, and reload this page.";

/** The server's answer. A refusal becomes an error with its message. */
async function ask(method, path, { body, signal } = {}) {
  const response = await fetch(path, { method, signal, body: JSON.stringify(body) }).catch(() => {
    throw signal?.reason ?? new Error(NO_ANSWER);
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

const askJson = async (...request) => (await ask(...request)).json();
const discard = (kind, key) => key && ask("DELETE", `/${kind}/${key}`).catch(() => {});

/** Sends a file straight from the disk. Unlike fetch, this request can tell how far it is. */
function upload(file, { signal, progress }) {
  const { bytes, words } = byId("limit").dataset;
  if (file.size > bytes) throw new Error(`${file.name}: is larger than the limit of ${words}`);
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("POST", `/uploads?${new URLSearchParams({ name: file.name })}`);
    request.upload.onprogress = ({ loaded, total }) => progress(`adding ${file.name}`, loaded / total);
    request.onload = () =>
      request.status === 200 ? resolve(JSON.parse(request.response)) : reject(new Error(request.response));
    request.onerror = () =>
      ask("HEAD", "/").then(() => reject(new Error(`${file.name}: cannot be read as a file`)), reject);
    request.onabort = () => reject(signal.reason);
    signal.addEventListener("abort", () => request.abort());
    request.send(file);
  });
}

/** Waits for a job, and gives the names of its files and the data in its report. */
async function finished(key, { signal, progress }) {
  for (;;) {
    const { files, stage, done } = await askJson("GET", `/jobs/${key}`, { signal });
    if (files) {
      const html = await (await ask("GET", `/jobs/${key}/files/report.html`, { signal })).text();
      return { files, report: readReport(new DOMParser().parseFromString(html, "text/html")) };
    }
    progress(stage, done);
  }
}
