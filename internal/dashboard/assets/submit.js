// What a queue's form gains from a script: dropping files, code that follows the values,
// the upload's progress, and a refusal that keeps the files. It uses the helpers of app.js.
"use strict";

const form = document.getElementById("new-job");
const picker = document.getElementById("f-file");
const parse = (text) => new DOMParser().parseFromString(text, "text/html");

// The code is written by the server, so that there is one way of quoting.

let timer;
let latest;

async function showCall() {
  const fields = [...new FormData(form)].map(([name, value]) => [name, value.name ?? value]);
  const request = fetch(document.getElementById("show-call").formAction, { method: "POST", body: new URLSearchParams(fields) });
  latest = request;
  const fresh = parse(await (await request).text()).getElementById("snippets");
  const shown = document.getElementById("snippets");
  if (latest !== request || !fresh) return;
  // The buttons stay where they can, since one may be under the pointer.
  const codes = all("pre", fresh);
  if (codes.length !== all("pre", shown).length) return shown.replaceWith(fresh);
  for (const code of codes) document.getElementById(code.id).textContent = code.textContent;
}

function showCallSoon() {
  clearTimeout(timer);
  timer = setTimeout(() => showCall().catch(() => {}), 150);
}

form.addEventListener("input", showCallSoon);

// Files.

function listFiles() {
  const items = [...picker.files].map((file) => Object.assign(document.createElement("li"), { textContent: file.name }));
  document.getElementById("chosen").replaceChildren(...items);
  document.getElementById("clear-files").hidden = items.length === 0;
  showCallSoon();
}

function setFiles(files) {
  const list = new DataTransfer();
  for (const file of files) list.items.add(file);
  picker.files = list.files;
  listFiles();
}

// The whole page takes a drop, since the browser would leave it for a file that lands beside the box.
function takeDrops() {
  const box = picker.closest(".drop");
  const hasFiles = (event) => event.dataTransfer.types.includes("Files");
  addEventListener("dragover", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    box.classList.add("over");
  });
  addEventListener("dragleave", () => box.classList.remove("over"));
  addEventListener("drop", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    box.classList.remove("over");
    const kept = picker.multiple ? picker.files : [];
    setFiles([...kept, ...event.dataTransfer.files]);
  });
}

if (picker) {
  takeDrops();
  picker.addEventListener("change", listFiles);
  on("click", "#clear-files", () => {
    setFiles([]);
    picker.focus();
  });
}

// Sending.

const sending = document.getElementById("sending");
const refusal = document.getElementById("refusal");

// showRefusal takes only the messages from the page that came back, so the values and the files stay.
function showRefusal(page) {
  for (const control of all(".field [name]", form)) {
    const twin = page.getElementById(control.id);
    if (!twin) continue;
    for (const name of ["aria-invalid", "aria-describedby"]) {
      if (twin.hasAttribute(name)) control.setAttribute(name, twin.getAttribute(name));
      else control.removeAttribute(name);
    }
    document.getElementById("about-" + control.name)?.remove();
    control.closest(".field").append(page.getElementById("about-" + control.name) ?? "");
  }
  // After a failure of the server's the page has no form, and the old key keeps a second try from making a second job.
  const once = page.querySelector("#new-job [name=once]");
  if (once) form.elements.once.value = once.value;
  const invalid = once && form.querySelector("[aria-invalid]");
  if (invalid) invalid.focus();
  else refusal.textContent = page.querySelector(".problem, main p")?.textContent ?? "The job was not accepted. Try again.";
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  if (!sending.hidden) return;
  sending.hidden = false;
  sending.removeAttribute("value");
  refusal.textContent = "";
  const request = new XMLHttpRequest(); // fetch does not tell how much has been sent
  request.upload.onprogress = ({ loaded, total }) => (sending.value = loaded / total);
  request.onload = () => {
    if (request.responseURL !== form.action) return location.assign(request.responseURL);
    sending.hidden = true;
    showRefusal(parse(request.responseText));
  };
  request.onerror = () => {
    sending.hidden = true;
    refusal.textContent = "The form could not be sent. Check your connection and that the files can be read, and try again.";
  };
  request.open("POST", form.action);
  request.send(new FormData(form));
});

// Going back may bring the page as it was left.
addEventListener("pageshow", () => (sending.hidden = true));
