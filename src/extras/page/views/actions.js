// The message box and buttons under a task.

/** @param {{board: string, task: TaskState, actions: TaskActions}} props */
function Actions({ board, task, actions }) {
  const { decide, amend, blocked, mayAmend } = actions;
  const message = useMessage({ board, id: task.id }, task.question?.text);
  const edits = useDraft(`${board}/${task.id}/edits`);
  const [confirming, setConfirming] = useState(/** @type {"" | "free" | "cancel"} */ (""));
  const box = useRef(/** @type {HTMLElement | null} */ (null));
  const { sent } = message;
  const optionalMessage = () => message.checked({ required: false });
  const thenNext = { sent, thenNext: true };

  const answer = () => decide("answer", "Answered", () => ({ text: message.checked() }), thenNext);
  const approve = () =>
    decide("approve", "Approved", () => ({ note: optionalMessage() }), thenNext);
  const sendBack = () =>
    decide(
      "verdict",
      "Sent back",
      () => ({ verdict: "changes", reason: message.checked() }),
      thenNext,
    );
  const tellHolder = () =>
    amend("Sent a message on", () => ({ message: message.checked() }), { sent });
  /** @param {string} done @param {Status} status */
  const move = (done, status) => () =>
    amend(done, () => ({ status, message: optionalMessage() }), { sent });
  const free = () => decide("free", "Freed", () => ({}));
  const freeWarning = warningBeforeFree(task);

  const isAsked = task.state === "asked";
  const isHandedIn = task.state === "in_review" || task.state === "passed";
  const isFiled = task.section === "filed";
  const isInBacklog = task.status === "backlog" && !isFiled;
  /** @type {[offered: unknown, label: string, act: () => void, look?: string][]} */
  const buttons = [
    [isAsked && can("answer"), "Answer", answer, "primary"],
    [isHandedIn && can("approve"), "Approve", approve, "primary"],
    [(isHandedIn || task.state === "approved") && can("verdict"), "Send back", sendBack],
    [mayAmend && isFiled, "Accept", move("Accepted", "ready"), "primary"],
    [mayAmend && isInBacklog, "Make ready", move("Made ready", "ready"), "primary"],
    [
      mayAmend && task.state === "held" && task.holder,
      `Message ${task.holder}`,
      tellHolder,
      "primary",
    ],
    [can("note"), "Add note", () => actions.note(message)],
    [
      (task.stale || task.holder) && can("free"),
      "Free",
      freeWarning ? () => setConfirming("free") : free,
    ],
    [mayAmend && !edits.value, "Edit", () => edits.set("{}")],
    [mayAmend && isFiled, "Decline", move("Declined", "cancelled"), "quiet"],
    [mayAmend && !isFiled, "Cancel task", () => setConfirming("cancel"), "quiet"],
  ];
  const offered = buttons.filter(([isOffered]) => isOffered);
  /** @param {() => void} act */
  const isBlocked = (act) => blocked || (act === answer && message.isOutdated);

  // With a message typed under handed-in work, the key could as well mean Send back.
  const [, shortcutLabel, shortcut] =
    offered.find(([, , act]) => act === answer || (act === approve && !message.value.trim())) ?? [];
  useLayoutEffect(() => {
    /** @param {KeyboardEvent} event */
    const onKey = (event) => {
      if (!isSubmitKey(event) || !shortcut || edits.value || !box.current) return;
      event.preventDefault();
      // Nobody should approve what is still below the screen.
      if (box.current.getBoundingClientRect().top > innerHeight) box.current.scrollIntoView(false);
      else if (!isBlocked(shortcut)) shortcut();
    };
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  });
  useLayoutEffect(() => {
    // Only in place of the heading, which has just taken the focus unless a chat has it.
    if (!isAsked || document.activeElement?.tagName !== "H1") return;
    box.current?.querySelector("textarea")?.focus({ preventScroll: true });
  }, []);

  if (!offered.length) return html`<${WriteError} error=${actions.error} />`;
  const [warning, yes, confirmed] =
    confirming === "free"
      ? [freeWarning, "Yes, free it", free]
      : [
          "No agent will work on it any more. Your message is saved as the reason.",
          "Yes, cancel it",
          move("Cancelled", "cancelled"),
        ];
  const placeholder = isAsked
    ? "Your answer"
    : isHandedIn
      ? "What must change, or a note"
      : "A message";
  return html`<section class="card actions" aria-label="Actions" ref=${box}>
    ${task.state === "in_review" && html`<p class="notice amber">No reviewer has passed this work as it is now.</p>`}
    ${task.landing_waits && html`<p class="notice amber">It cannot land yet: ${task.landing_waits}</p>`}
    ${task.stale && html`<p class="notice red">${explainStale(task.stale)}</p>`}
    ${message.warning}
    <div key="message">
      <textarea rows="2" aria-label="Message" placeholder=${placeholder} ...${message.field} />
      <div class="hints">
        <${Counter} name="message" text=${message.value} />
        ${shortcut && html`<small class="hint keys">Ctrl+Enter: ${shortcutLabel}</small>`}
      </div>
    </div>
    <div key="buttons" class="buttons">${offered.map(
      ([, label, act, look]) =>
        html`<${Button} key=${label} look=${look} blocked=${isBlocked(act)} act=${act}>${label}<//>`,
    )}</div>
    ${
      confirming &&
      html`<${Confirmation} key=${confirming} warning=${warning} yes=${yes} blocked=${blocked} act=${confirmed} close=${() => setConfirming("")} />`
    }
    ${mayAmend && edits.value && html`<${EditForm} key="edit" task=${task} actions=${actions} edits=${edits} message=${message} />`}
    <${WriteError} error=${actions.error} />
  </section>`;
}

/** @param {Stale} stale */
function explainStale({ needs, by }) {
  return needs?.length
    ? `It needs cancelled work: ${needs.join(", ")}. Free it to go on without that, or cancel it too.`
    : `${by ?? "Its agent"} seems to be gone. Once it is freed, another agent can take it.`;
}

/** Empty if freeing the task does no harm. @param {Summary} task */
function warningBeforeFree({ stale, holder }) {
  return [
    holder && stale?.why !== "claimed" && `${holder} may still be working on it.`,
    stale?.needs?.length && `This removes its dependency on ${stale.needs.join(", ")}.`,
  ]
    .filter(Boolean)
    .join(" ");
}

/** @param {{warning: string, yes: string, blocked: boolean, act: () => void, close: () => void}} props */
function Confirmation({ warning, yes, blocked, act, close }) {
  const box = useRef(/** @type {HTMLElement | null} */ (null));
  const isStable = useIsStable(warning, CLICK_GUARD_MS);
  useLayoutEffect(() => {
    const opener = /** @type {HTMLElement | null} */ (document.activeElement);
    box.current?.querySelector("button")?.focus();
    return () => opener?.focus({ preventScroll: true });
  }, []);
  return html`<div class="notice amber" role="alert" ref=${box}>
    <p>${warning}</p>
    <div class="buttons">
      <${Button} blocked=${blocked || !isStable} act=${() => (close(), act())}>${yes}<//>
      <${Button} act=${close}>No<//>
    </div>
  </div>`;
}

/**
 * `edits` holds only the fields that were changed, as JSON, so the others are never overwritten.
 * @param {{task: TaskState, actions: TaskActions, edits: ReturnType<typeof useDraft>, message: ReturnType<typeof useMessage>}} props
 */
function EditForm({ task, actions, edits, message }) {
  /** @type {{title?: string, description?: string}} */
  const changed = JSON.parse(edits.value);
  const form = useRef(/** @type {HTMLElement | null} */ (null));
  useLayoutEffect(() => void form.current?.querySelector("input")?.focus(), []);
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
  return html`<div class="form" role="group" aria-label="Edit" ref=${form}>
    <${TitleAndDescription} title=${field("title")} description=${field("description")} />
    <div class="wide buttons">
      <${Button} look="primary" blocked=${actions.blocked || edits.value === "{}"} act=${save}>Save<//>
      <${Button} look="quiet" act=${() => edits.set("")}>Discard<//>
    </div>
  </div>`;
}
