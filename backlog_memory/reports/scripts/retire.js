// The command that retires a note, and the form that copies it.

// A backslash is escaped outside the quotes too, since fish reads one inside them.
const quoted = (text) => `'${text.replace(/['\\]/g, "'\\$&'")}'`;

function retireCommand(ref, reason) {
  const [name, option] = [quoted(ref), `--reason=${quoted(reason)}`];
  return `backlog-memory retire ${ref.startsWith("-") ? `${option} -- ${name}` : `${name} ${option}`}`;
}

async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    // There is no clipboard API over plain HTTP, and a frame may be refused it.
    const [field, focused] = [h("textarea.unseen", { readonly: "" }, text), document.activeElement];
    document.body.append(field);
    field.select();
    const isCopied = document.execCommand("copy");
    field.remove();
    focused.focus({ preventScroll: true });
    return isCopied;
  }
}

function retireForm(note) {
  const label = "Copy retire command";
  function input() {
    button.disabled = shown.hidden = !/[\p{L}\p{N}]/u.test(reason.value); // the command would refuse it
    shown.textContent = retireCommand(note.ref, reason.value.trim());
    button.textContent = label;
  }
  async function click() {
    if (await copy(shown.textContent)) button.textContent = "Copied";
    else prompt("Copy this command:", shown.textContent);
  }
  function keydown(event) {
    if (event.key === "Enter" && !event.isComposing) button.click();
  }
  const reason = h("input", { input, keydown, placeholder: "Why does it no longer hold?", "aria-label": "Reason" });
  const button = h("button", { click, disabled: "", "aria-live": "polite" }, label);
  const shown = h("p.command", { hidden: "" });
  return h("div.retiring", null, reason, button, shown);
}

function retireButton(note) {
  function click({ target }) {
    const form = retireForm(note);
    target.replaceWith(form);
    form.querySelector("input").focus();
  }
  return h("button.retire", { click }, "Retire…");
}
