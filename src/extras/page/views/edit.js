// The form that changes a task's title and description.

/** @param {{board?: string, id: string}} task */
function editKey(task) {
  return `${draftKey(task)}/edits`;
}

/** @param {{board?: string, id: string}} task */
function hasUnsavedEdit(task) {
  return !["", "{}"].includes(drafts.get(editKey(task)));
}

/**
 * A task's draft edit. It holds only the fields that were changed, so that the others are never
 * overwritten, and the event on which it is based, so that nobody else's edit is either.
 * @param {string} board @param {TaskState} task
 */
function useEdit(board, task) {
  const draft = useDraft(editKey({ board, id: task.id }));
  /** @type {{basis?: number, title?: string, description?: string}} */
  const { basis = task.seen, ...changed } = JSON.parse(draft.value || "{}");
  /** @param {Fields} change */
  const set = (change) => draft.set(JSON.stringify({ basis, ...changed, ...change }));
  const isOutdated = (task.edited ?? 0) > basis;
  return {
    isOpen: Boolean(draft.value),
    isChanged: Object.keys(changed).length > 0,
    isOutdated,
    open: () => draft.set(draft.value || "{}"),
    discard: () => draft.set(""),
    sent: draft.sent,
    confirm: () => set({ basis: task.seen }),
    /** @param {"title" | "description"} name @returns {TextField} */
    field: (name) => ({
      value: changed[name] ?? task.task[name],
      onInput: ({ target }) => set({ [name]: target.value }),
    }),
    /** The fields for `amend`. Throws unless they can be sent. */
    checked() {
      if (isOutdated)
        throw new InputError("Not done yet: choose between your edit and the newer one.");
      if (changed.title?.trim() === "") throw new InputError("A task needs a title.");
      checkLength("title", changed.title ?? "");
      checkLength("description", changed.description ?? "");
      const clears = changed.description?.trim() === "";
      return { ...changed, ...(clears && { description: undefined, clear_description: true }) };
    },
  };
}

/**
 * It stays open if the task is closed meanwhile, so that nothing typed is lost.
 * @param {object} props
 * @param {TaskState} props.task @param {TaskActions} props.actions @param {Message} props.message
 * @param {ReturnType<typeof useEdit>} props.edit
 * @param {boolean} props.hasShortcut @param {() => void} props.onClose
 */
function EditForm({ task, actions, edit, message, hasShortcut, onClose }) {
  const form = useRef(/** @type {HTMLElement | null} */ (null));
  useLayoutEffect(() => {
    form.current?.querySelector("input")?.focus();
    return onClose;
  }, []);
  const fields = () => ({ ...edit.checked(), message: message.checked({ required: false }) });
  const save = () => actions.amend("Edited", fields, { sent: () => (edit.sent(), message.sent()) });
  const isBlocked = actions.blocked || !actions.mayAmend || !edit.isChanged || edit.isOutdated;
  const editor = task.history.find(({ id }) => id === task.edited)?.by ?? "Somebody";
  const warning = warningBeforeEdit(task);
  return html`<div class="form" role="group" aria-label="Edit" ref=${form}>
    <${TitleAndDescription} title=${edit.field("title")} description=${edit.field("description")} />
    ${
      edit.isOutdated &&
      html`<div class="notice amber" role="alert">
        <p>${editor} edited this task after you began. Their text is at the top of the page. No copy is kept of what you replace.</p>
        <${Button} act=${edit.confirm}>Keep my edit<//>
      </div>`
    }
    ${warning && html`<p class="notice amber">${warning}</p>`}
    <div key="buttons" class="wide buttons">
      <${Button} look="primary" blocked=${isBlocked} hasShortcut=${hasShortcut} act=${save}>Save<//>
      ${hasShortcut && html`<${ShortcutHint} label="Save" />`}
      <${Button} look="quiet" act=${edit.discard}>Discard<//>
    </div>
  </div>`;
}

/** @param {TaskState} task */
function warningBeforeEdit({ status, state }) {
  if (isClosed(status)) return `This task is now ${status}. Reopen it to save your edit.`;
  const voided = state === "passed" ? "pass" : state === "approved" && "approval";
  return voided && `Saving voids the ${voided}, and the work goes to a reviewer again.`;
}
