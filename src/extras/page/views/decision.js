// Acting on a task. `seen` moves only by the person's own act, never because the board did.

/** So that a click meant for earlier news cannot cover what has just arrived. */
const READING_MS = 800;

/**
 * Without `history` nothing counts as seen at first, and `approve` replies with the events.
 * @param {{board: string, task: Task, history?: Entry[], inbox?: Inbox}} props
 */
function Decision({ board, task, history, inbox }) {
  const [seen, setSeen] = useState(history?.at(-1)?.id ?? 0);
  const [told, setTold] = useState(/** @type {Entry[]} */ ([]));
  const [doubt, setDoubt] = useState(/** @type {"" | "free" | "cancel"} */ (""));
  const { run, error, setError, blocked } = useAction();
  const draft = useDraft(`${board}/${task.id}`);
  const field = useRef(/** @type {HTMLElement | null} */ (null));
  const news = inOrder([...told, ...(history ?? [])]).filter((entry) => entry.id > seen);
  const newest = news.at(-1)?.id ?? seen;
  const isReadable = useIsSettled(newest, READING_MS);
  const target = { board, task_id: task.id };

  /** What the person has just done is no news to them. @param {string} [typed] */
  async function skipOwnEvents(typed) {
    const events = news.length ? undefined : await callIfOffered("history", target).catch(() => {});
    const later = (events?.items ?? []).filter(({ id }) => id > seen).sort((a, b) => a.id - b.id);
    for (const { id, actor, payload } of later) {
      // An agent may share the person's name, as it does in a chat.
      const isOthersText = payload.text
        ? !typed || !payload.text.endsWith(typed)
        : payload.fields?.some((name) => name === "title" || name === "description");
      if (actor !== inbox?.actor || isOthersText) return;
      setSeen(id);
    }
  }

  /** @param {string} done @param {() => Promise<unknown>} write @param {string} [typed] */
  const act = (done, write, typed) => () =>
    run(async () => {
      setDoubt("");
      await write();
      await skipOwnEvents(typed);
      return `${done} ${task.id}`;
    });

  /** @param {string} done @param {(text: string) => Promise<unknown>} write */
  const send = (done, write) => () => {
    const typed = draft.value;
    if (typed.trim()) return act(done, () => write(typed).then(draft.sent), typed)();
    setError("Write your message first.");
    field.current?.focus();
  };

  const approve = () =>
    run(async () => {
      try {
        const { unseen = [] } = await call("approve", { ...target, seen });
        setTold(unseen.map(entryOfRow));
        const typed = draft.value;
        if (typed.trim() && can("note"))
          await call("note", { ...target, text: typed }).then(draft.sent);
        await skipOwnEvents(typed);
        return `Approved ${task.id}${unseen.length ? ", but there is news on it" : ""}`;
      } catch (refusal) {
        const events = refusal instanceof Refusal && refusal.details.events;
        if (!events) throw refusal;
        setTold(events.map(entryOfRow));
        if (seen) setError("Not approved: there is more to read first. See what is new, above.");
      }
    });
  const answer = send("Answered", (text) =>
    call("answer", { ...target, text, seen: seen || undefined }),
  );
  const note = send("Added a note to", (text) => call("note", { ...target, text }));
  const sendBack = send("Sent back", (reason) =>
    call("verdict", { ...target, verdict: "changes", reason }),
  );
  const free = act("Freed", () => call("free", { ...target, seen: seen || undefined }));
  const cancel = act("Cancelled", () =>
    call("status", { ...target, status: "cancelled", if_version: task.version }),
  );

  const question = questionOf(task);
  const isInReview = task.status === "review" && !question;
  const isStale = isListed(inbox, "stale", { board, id: task.id });
  const mayCancel = !isOver(task.status) && can("status") && (can("complete") || can("approve"));
  /** @type {[unknown, string, () => void, string?][]} */
  const choices = [
    [question && can("answer"), "Answer", answer, "primary"],
    [
      isInReview && can("approve"),
      seen ? "Approve" : "Read history to approve",
      approve,
      "primary",
    ],
    [isInReview && can("verdict"), "Send back", sendBack],
    [can("note"), "Add note", note],
    [(isStale || task.claimed_by) && can("free"), "Free", isStale ? free : () => setDoubt("free")],
    [mayCancel, "Cancel task", () => setDoubt("cancel"), "quiet"],
  ];
  const offered = choices.filter(([isOffered]) => isOffered);
  const hint = question ? "Your answer" : isInReview ? "What must change, or a note" : "A note";
  const [warning, yes, confirmed] =
    doubt === "free"
      ? [`${task.claimed_by} may still be working on it.`, "Yes, free it", free]
      : [
          "No agent will work on it any more. Tasks that need it will show in your inbox.",
          "Yes, cancel it",
          cancel,
        ];

  return html`
    <div aria-live="polite">
      ${
        news.length > 0 &&
        html`<section class="card news" aria-label="News">
        <h2>${history ? "New since you opened this" : "What has happened to it"}</h2>
        <${Timeline} entries=${news} />
        <${Button} blocked=${!isReadable} act=${() => (setSeen(newest), setError(""))}>I have read this<//>
      </section>`
      }
    </div>
    ${
      offered.length > 0 &&
      html`<section class="card decision" aria-label="Actions">
      <textarea rows="2" aria-label="Message" placeholder=${hint} ref=${field} ...${draft.field} />
      <div class="buttons">${offered.map(
        ([, label, act, look]) =>
          html`<${Button} key=${label} look=${look} blocked=${blocked} act=${act}>${label}<//>`,
      )}</div>
      ${
        doubt &&
        html`<div class="notice amber" role="alert">
        <p>${warning}</p>
        <div class="buttons">
          <${Button} blocked=${blocked} act=${confirmed}>${yes}<//>
          <${Button} act=${() => setDoubt("")}>No<//>
        </div>
      </div>`
      }
      <${Problem}>${error}<//>
    </section>`
    }
    ${!offered.length && html`<${Problem}>${error}<//>`}
  `;
}
