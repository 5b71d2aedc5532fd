// Draws the kernel's `screen`. Every keystroke goes to the kernel and to localStorage, so the text
// outlives the loss of either the page or the kernel.
const INDENT = "    ";

function render({ model, el }) {
  el.classList.add("whiteboard", "tex2jax_ignore", "mathjax_ignore");
  el.innerHTML = `<div class="panel"></div>
    <div class="bar"><span class="clock" role="timer"></span><span class="saved"></span>
      <button class="main" data-do="hand_in">Hand in</button></div>
    <div class="sheet"><div class="numbers" aria-hidden="true"></div>
      <textarea aria-label="Whiteboard" wrap="off" spellcheck="false" autocomplete="off"
        autocapitalize="off" autocorrect="off" data-lm-suppress-shortcuts="true"></textarea></div>`;
  const part = (selector) => el.querySelector(selector);
  const editor = part("textarea");
  let screen, edited, saved, endsAt, handedIn;
  let heard = false; // whether the kernel has answered this view, so that its clock is current

  const open = () => ["writing", "fix-up"].includes(screen.phase);
  const draftKey = () => `tool-use-workbook/${screen.key}`;
  const send = (action) => model.send({ key: screen.key, ...action });
  const sendText = (action) => send({ do: action, text: editor.value, edited });

  function draw() {
    const previous = screen;
    screen = model.get("screen");
    part(".panel").innerHTML = screen.html;
    part(".bar").hidden = !open();
    part(".sheet").hidden = !open() && screen.phase !== "follow-ups";
    endsAt = performance.now() + 1000 * screen.left;
    if (previous?.key !== screen.key || screen.edited > edited) {
      if (previous && previous.key !== screen.key) localStorage.removeItem(`tool-use-workbook/${previous.key}`);
      const draft = JSON.parse(localStorage.getItem(draftKey()));
      const newest = open() && draft?.edited > screen.edited ? draft : screen;
      [editor.value, edited, saved, handedIn] = [newest.text, newest.edited, screen.edited, false];
      if (newest === draft) sendText("write");
    }
    editor.readOnly = !open() || handedIn;
    if (previous?.key !== screen.key && previous && open()) editor.focus();
    number();
    tick();
  }

  function number() {
    const lines = Math.max(editor.value.split("\n").length + 1, open() ? 22 : 1);
    editor.rows = lines;
    part(".numbers").textContent = Array.from({ length: lines }, (_, n) => n + 1).join("\n");
  }

  function tick() {
    if (!open()) return;
    const left = Math.max(0, Math.ceil((endsAt - performance.now()) / 1000));
    part(".clock").textContent = `${Math.floor(left / 60)}:${String(left % 60).padStart(2, "0")}`;
    part(".clock").classList.toggle("late", left <= 60);
    const silent = saved < edited && Date.now() - edited > 3000;
    part(".saved").textContent = silent
      ? "Saved in this browser. The kernel is not answering: run this lesson's cells again to go on."
      : handedIn ? "The interviewer is reading…" : saved < edited ? "Saving…" : "Saved";
    if (!left && heard && !handedIn) handIn();
  }

  function handIn() {
    handedIn = editor.readOnly = true;
    sendText("hand_in");
  }

  // insertText keeps the browser's own undo, which setting the value would wipe.
  const type = (text) => document.execCommand(text ? "insertText" : "delete", false, text);

  function shift(outwards) {
    const { value, selectionStart: start, selectionEnd: end } = editor;
    if (start === end && !outwards) return type(INDENT);
    const from = value.slice(0, start).lastIndexOf("\n") + 1;
    const to = (value + "\n").indexOf("\n", Math.max(start, end - 1));
    const block = value.slice(from, to);
    const moved = outwards ? block.replace(/^ {1,4}/gm, "") : block.replace(/^/gm, INDENT);
    if (moved === block) return;
    editor.setSelectionRange(from, to);
    type(moved);
    const caret = Math.max(from, start + moved.length - block.length);
    start === end ? editor.setSelectionRange(caret, caret) : editor.setSelectionRange(from, from + moved.length);
  }

  editor.addEventListener("keydown", (event) => {
    event.stopPropagation();
    if (event.key === "Escape") return part(".bar button").focus(); // Tab is taken
    if (event.isComposing || editor.readOnly) return; // Enter belongs to a Chinese input method
    const line = editor.value.slice(0, editor.selectionStart).split("\n").pop();
    const caretOnly = editor.selectionStart === editor.selectionEnd;
    if (event.key === "Tab") shift(event.shiftKey);
    else if (event.key === "Enter") type("\n" + line.match(/^ */)[0] + (/:\s*(#.*)?$/.test(line) ? INDENT : ""));
    else if (event.key === "Backspace" && caretOnly && /^( {4})+$/.test(line)) shift(true);
    else return;
    event.preventDefault();
  });

  editor.addEventListener("input", () => {
    edited = Math.max(Date.now(), edited + 1);
    number();
    localStorage.setItem(draftKey(), JSON.stringify({ text: editor.value, edited }));
    sendText("write");
    tick();
  });

  el.addEventListener("click", ({ target }) => {
    if (target.dataset.do === "hand_in") handedIn || handIn();
    else if (target.dataset.do) send({ ...target.dataset, checked: target.checked });
  });

  model.on("msg:custom", (message) => (saved = message.saved));
  model.on("change:screen", () => ((heard = true), draw()));
  draw();
  send({ do: "draw" });
  const timer = setInterval(tick, 250);
  return () => clearInterval(timer);
}

export default { render };
