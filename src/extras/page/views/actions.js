// The message box and buttons under a task.

/** @param {{board: string, task: TaskState, actions: TaskActions, isInLandedList: boolean}} props */
function Actions({ board, task, actions, isInLandedList }) {
  const { decide, amend, blocked, mayAmend } = actions;
  const message = useMessage({ board, id: task.id }, task.question?.text);
  const edit = useEdit(board, task);
  const basis = message.value || edit.isChanged ? String(actions.lastRead) : "";
  useLayoutEffect(() => drafts.set(basisKey({ board, id: task.id }), basis), [basis]);
  /** The label of the button that waits for a yes. */
  const [confirming, setConfirming] = useState("");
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
  const sendMessage = () =>
    amend("Sent a message on", () => ({ message: message.checked() }), { sent });
  /** @param {string} done @param {Status} status */
  const move = (done, status) => () =>
    amend(done, () => ({ status, message: optionalMessage() }), { sent });
  /** An edit that is open goes with it, or an agent would start on the old text. @param {string} done */
  const makeReady = (done) => () =>
    amend(done, () => ({ ...edit.checked(), status: "ready", message: optionalMessage() }), {
      sent: () => (edit.sent(), sent()),
    });

  const isAsked = task.state === "asked";
  const isHandedIn = task.state === "in_review" || task.state === "passed";
  const mayAnswer = isAsked && can("answer");
  const mayJudge = can("verdict") && !task.own_work;
  const mayApprove = isHandedIn && can("approve") && !task.own_work;
  const isFiled = task.section === "filed";
  const isInBacklog = task.status === "backlog" && !isFiled;
  const mayReopen = can("amend") && isClosed(task.status);
  // Work that had begun cannot be put back as it was.
  const undoTo =
    (task.cancelled_from === "backlog" || task.cancelled_from === "ready") && task.cancelled_from;
  // Only a person can send back what is done.
  const maySendBackDone = task.state === "done" && can("approve") && mayJudge;
  const hasMismatch = task.labels?.includes("check-landing");

  /** @type {Choice[]} */
  const choices = [
    { when: mayAnswer, label: "Answer", act: answer, look: "primary" },
    { when: mayApprove, label: "Approve", act: approve, look: "primary" },
    {
      when: isInLandedList,
      label: "Next",
      act: actions.skip,
      look: message.value ? "" : "primary",
    },
    {
      when: maySendBackDone || ((isHandedIn || task.state === "approved") && mayJudge),
      label: "Send back",
      act: sendBack,
    },
    { when: mayAmend && isFiled, label: "Accept", act: makeReady("Accepted"), look: "primary" },
    {
      when: mayAmend && isInBacklog,
      label: "Make ready",
      act: makeReady("Made ready"),
      look: "primary",
    },
    {
      when: mayAmend && task.state === "held" && task.holder,
      label: `Message ${task.holder}`,
      act: sendMessage,
      look: "primary",
    },
    {
      when: mayAmend && task.section === "stuck" && task.state !== "held",
      label: "Send a message",
      act: sendMessage,
    },
    {
      when: mayAnswer || (mayApprove && task.section === "passed"),
      label: "Skip",
      act: actions.skip,
    },
    { when: mayReopen && undoTo, label: "Undo", act: move("Restored", undoTo || "backlog") },
    {
      when: mayReopen && !undoTo,
      label: "Reopen",
      act: move("Reopened", "ready"),
      warning:
        "It becomes ready for an agent to work on again. Code that has landed stays on its branch.",
      yes: "Yes, reopen it",
    },
    { when: can("note"), label: "Add note", act: () => actions.note(message) },
    {
      when: (task.stale || task.holder || hasMismatch) && can("free"),
      label: hasMismatch ? "I have dealt with it" : "Free",
      act: () => actions.free(hasMismatch ? "Settled" : "Freed", message),
      warning: warningBeforeFree(task),
      yes: "Yes, free it",
    },
    { when: mayAmend, label: "Edit", act: edit.open },
    {
      when: mayAmend && isFiled,
      label: "Decline",
      act: move("Declined", "cancelled"),
      look: "quiet",
      warning: warningOfDependents(task),
      yes: "Yes, decline it",
    },
    {
      when: mayAmend && !isFiled,
      label: "Cancel task",
      act: move("Cancelled", "cancelled"),
      look: "quiet",
      warning: `No agent will work on it any more. Your message is saved as the reason. ${warningOfDependents(task)}`,
      yes: "Yes, cancel it",
    },
  ];
  const offered = choices.filter(({ when }) => when);
  const toConfirm = offered.find(({ label, warning }) => label === confirming && warning);
  // With a message typed under handed-in work, the key could as well mean Send back.
  const shortcut =
    toConfirm || edit.isOpen
      ? undefined
      : offered.find(({ act }) => act === answer || (act === approve && !message.value.trim()));
  useLayoutEffect(() => {
    // Only in place of the heading, which has just taken the focus unless a chat has it.
    if (!isAsked || document.activeElement?.tagName !== "H1") return;
    box.current?.querySelector("textarea")?.focus({ preventScroll: true });
  }, []);

  if (!offered.length) return html`<${WriteError} write=${actions.write} />`;
  /** @param {Choice} choice */
  const button = (choice) => {
    const { label, look, act, warning } = choice;
    const isBlocked =
      act === actions.skip
        ? actions.write.isBusy
        : blocked || (act === answer && message.isOutdated);
    const press = () => (warning ? setConfirming(label) : (setConfirming(""), act()));
    return html`<${Button} key=${label} name=${label} look=${look} blocked=${isBlocked}
      hasShortcut=${choice === shortcut} act=${press}>${label}<//>`;
  };
  function focusEditButton() {
    const opener = box.current?.querySelector("button[name=Edit]");
    if (opener instanceof HTMLElement) opener.focus({ preventScroll: true });
  }
  const placeholder = isAsked
    ? "Your answer"
    : isHandedIn || maySendBackDone
      ? "What must change, or a note"
      : "A message";
  return html`<section class="card actions" aria-label="Actions" ref=${box}>
    ${task.state === "in_review" && html`<p class="notice amber">No reviewer has passed this work as it is now.</p>`}
    ${task.state === "passed" && task.approval && html`<p class="notice amber">A note came after the approval, so nothing lands until you approve again.</p>`}
    ${hasMismatch && html`<p class="notice red">The board and the branch disagree about this task. Its notes say how.</p>`}
    ${task.stale && html`<p class="notice red"><span>${withWholeIds(explainStale(task.stale))}</span></p>`}
    ${message.warning}
    <div key="message">
      <textarea rows="2" aria-label="Message" placeholder=${placeholder} ...${message.field} />
      <div class="hints">
        <${Counter} name="message" text=${message.value} />
        ${shortcut && html`<${ShortcutHint} label=${shortcut.label} />`}
      </div>
    </div>
    ${mayApprove && task.labels?.includes("needs-landing") && html`<p class="consequence">${whatApproveMerges(task.checked)}</p>`}
    ${maySendBackDone && task.checked && html`<p class="hint">If you send it back, its code stays on <code>${withNothingHidden(task.checked.base)}</code>, and an agent's next commit follows it.</p>`}
    <div key="buttons" class="buttons">${offered.map(button)}</div>
    ${toConfirm && html`<${Confirmation} key=${confirming} ...${toConfirm} blocked=${blocked} close=${() => setConfirming("")} />`}
    ${edit.isOpen && html`<${EditForm} key="edit" ...${{ task, actions, edit, message }} hasShortcut=${!toConfirm} onClose=${focusEditButton} />`}
    <${WriteError} write=${actions.write} />
  </section>`;
}

/** @param {Checked} [checked] */
function whatApproveMerges(checked) {
  if (!checked) return "Approve will merge this work, which has not been checked yet.";
  if (!fileCount(checked)) return "This task changed nothing, so Approve will merge nothing.";
  return html`Approve will merge into <code>${withNothingHidden(checked.base)}</code>.`;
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
    <p>${withWholeIds(warning)}</p>
    <div class="buttons">
      <${Button} blocked=${blocked || !isStable} act=${() => (close(), act())}>${yes}<//>
      <${Button} act=${close}>No<//>
    </div>
  </div>`;
}
