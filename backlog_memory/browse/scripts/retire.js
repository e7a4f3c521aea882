// The command that retires a note, and the button that copies it.

function retireCommand(ref) {
  // A backslash is escaped outside the quotes too, since fish reads one inside them.
  const quoted = `'${ref.replace(/['\\]/g, "'\\$&'")}'`;
  return `backlog-memory retire ${ref.startsWith("-") ? `--reason "..." -- ${quoted}` : `${quoted} --reason "..."`}`;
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

function retireButton(note) {
  const [label, command] = ["Copy retire command", retireCommand(note.ref)];
  async function click() {
    if (await copy(command)) button.textContent = "Copied";
    else prompt("Copy this command:", command);
    setTimeout(() => (button.textContent = label), 2000);
  }
  const button = h("button.retire", { click, title: command, "aria-live": "polite" }, label);
  return button;
}
