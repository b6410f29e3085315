// The form that changes a task's title and description.

/**
 * It stays open if the task is closed meanwhile, so that nothing typed is lost.
 * @param {object} props
 * @param {TaskState} props.task @param {TaskActions} props.actions @param {Message} props.message
 * @param {ReturnType<typeof useDraft>} props.edits Only the fields that were changed, as JSON, so
 *   that the others are never overwritten.
 * @param {boolean} props.hasShortcut @param {() => void} props.onClose
 */
function EditForm({ task, actions, edits, message, hasShortcut, onClose }) {
  /** @type {{title?: string, description?: string}} */
  const changed = JSON.parse(edits.value);
  const form = useRef(/** @type {HTMLElement | null} */ (null));
  useLayoutEffect(() => {
    form.current?.querySelector("input")?.focus();
    return onClose;
  }, []);
  /** @param {"title" | "description"} name @returns {TextField} */
  const field = (name) => ({
    value: changed[name] ?? task.task[name],
    onInput: ({ target }) => edits.set(JSON.stringify({ ...changed, [name]: target.value })),
  });
  const fields = () => {
    if (changed.title?.trim() === "") throw new InputError("A task needs a title.");
    checkLength("title", changed.title ?? "");
    checkLength("description", changed.description ?? "");
    const clears = changed.description?.trim() === "";
    return {
      ...changed,
      ...(clears && { description: undefined, clear_description: true }),
      message: message.checked({ required: false }),
    };
  };
  const save = () =>
    actions.amend("Edited", fields, { sent: () => (edits.sent(), message.sent()) });
  const isBlocked = actions.blocked || !actions.mayAmend || edits.value === "{}";
  const warning = warningBeforeEdit(task);
  return html`<div class="form" role="group" aria-label="Edit" ref=${form}>
    <${TitleAndDescription} title=${field("title")} description=${field("description")} />
    ${warning && html`<p class="notice amber">${warning}</p>`}
    <div key="buttons" class="wide buttons">
      <${Button} look="primary" blocked=${isBlocked} hasShortcut=${hasShortcut} act=${save}>Save<//>
      ${hasShortcut && html`<${ShortcutHint} label="Save" />`}
      <${Button} look="quiet" act=${() => edits.set("")}>Discard<//>
    </div>
  </div>`;
}

/** @param {TaskState} task */
function warningBeforeEdit({ status, state }) {
  if (isClosed(status)) return `This task is now ${status}. Reopen it to save your edit.`;
  const voided = state === "passed" ? "pass" : state === "approved" && "approval";
  return voided && `Saving voids the ${voided}, and the work goes to a reviewer again.`;
}
