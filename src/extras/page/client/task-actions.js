// Writing to the task that is open. Each write carries `seen`, the newest event that the person has
// read, and the server refuses it if anything has happened since. `seen` moves only when the person
// marks the news as read or causes the event, never because the board changed. A draft keeps it, so
// that what happened while the person was elsewhere is news when they come back.

/** @param {string} board @param {TaskState} task */
function useTaskActions(board, task) {
  const ref = { board, id: task.id };
  const hasDraft = drafts.get(draftKey(ref)) || hasUnsavedEdit(ref);
  const [lastRead, setLastRead] = useState(
    (hasDraft && Number(drafts.get(basisKey(ref)))) || task.seen,
  );
  const [ownNote, setOwnNote] = useState("");
  const write = useWrite(linkToTask(ref), task.id);
  const target = { board, task_id: task.id };

  // `note` takes no `seen`, so the person's own note is recognised by its text. The name is not
  // enough, because in a chat the assistant acts under the same one.
  const unread = task.history.filter(({ id }) => id > lastRead);
  const [first] = unread;
  const isOwnNote = first && first.by === task.actor && first.text?.trim() === ownNote.trim();
  if (isOwnNote && ownNote) {
    setLastRead(first.id);
    setOwnNote("");
  }
  // A new priority changes nothing that the person decides on.
  if (first?.kind === "updated" && first.detail === "priority") setLastRead(first.id);
  const news = write.isBusy ? unread.filter(({ by }) => by !== task.actor) : unread;
  const isStable = useIsStable(`${task.state} ${news.at(-1)?.id}`, CLICK_GUARD_MS);

  /** @param {string} text */
  async function addNote(text) {
    setOwnNote(text);
    await call("note", { ...target, text });
  }

  /**
   * @param {"amend" | "answer" | "approve" | "free" | "verdict"} tool
   * @param {string} done @param {() => Fields} fields May throw, if the input is not fit to send.
   * @param {{sent?: () => unknown, thenNext?: boolean}} after
   */
  const decide = (tool, done, fields, { sent, thenNext } = {}) =>
    write.run(async () => {
      if (news.length) {
        throw new InputError("Not done yet: read what is new, above, and mark it as read.");
      }
      // The work would go on with the old text.
      if (tool !== "amend" && hasUnsavedEdit(ref)) {
        throw new InputError("Not done yet: save or discard your edit first.");
      }
      const given = { ...target, ...fields(), seen: lastRead };
      // First, while this task still has its place in the inbox.
      const next = thenNext && (await nextWaiting(ref));
      const reply = await call(tool, given);
      if (reply.seen) setLastRead(reply.seen);
      await sent?.();
      if (reply.unseen?.length) return `${done} ${task.id}, but there is news on it`;
      if (next && write.view.isOpen) go(next);
      return `${done} ${task.id}`;
    });

  return {
    news,
    lastRead,
    isStable,
    write,
    // When a task opens or changes state, a new button may get the second of two key presses.
    blocked: write.blocked || !isStable,
    mayAmend: can("amend") && !isClosed(task.status),
    decide,
    /** @param {string} done @param {() => Fields} fields @param {Parameters<typeof decide>[3]} [after] */
    amend: (done, fields, after) => decide("amend", done, fields, after),
    /** @param {Message} message */
    note: (message) =>
      write.run(async () => {
        await addNote(message.checked() ?? "");
        message.sent();
        return `Added a note to ${task.id}`;
      }),
    /** `free` takes no message, so one that was typed follows as a note. @param {string} done @param {Message} message */
    free: (done, message) =>
      decide("free", done, () => (message.checked({ required: false }), {}), {
        async sent() {
          if (!message.value.trim() || !can("note")) return;
          await addNote(message.value);
          message.sent();
        },
      }),
    async skip() {
      const next = await nextWaiting(ref);
      if (write.view.isOpen) go(next);
    },
    markRead() {
      setLastRead(task.seen);
      write.dismiss();
    },
  };
}

/**
 * The route of the task after this one, among the questions and passed tasks or among those that
 * a run has landed, or else the inbox. It never leads back to one that was left undecided, or to
 * unreviewed work, so that nobody approves those in passing.
 * @param {TaskRef} current
 */
async function nextWaiting(current) {
  const inbox = await call("inbox", { limit: INBOX_ROWS.most }).catch(() => undefined);
  const { questions = [], passed = [] } = inbox ?? {};
  const waiting = [...questions, ...passed].map(({ board = "", id }) => linkToTask({ board, id }));
  const route = linkToTask(current);
  const routes = [waiting, ...landedRoutes(inbox)].find((routes) => routes.includes(route));
  return routes?.[routes.indexOf(route) + 1] ?? "#/";
}

/** Empty if no open task needs this one. @param {TaskState} task */
function warningOfDependents({ dependents = [] }) {
  const ids = dependents.filter(({ status }) => !isClosed(status)).map(({ id }) => id);
  return ids.length ? `This leaves ${ids.join(", ")} waiting for work that will not come.` : "";
}
