// Writing to the task that is open. Each write carries `seen`, the newest event that the person has
// read, and the server refuses it if anything has happened since. `seen` moves only when the person
// marks the news as read or causes the event, never because the board changed.

/** @param {string} board @param {TaskState} task */
function useTaskActions(board, task) {
  const [lastRead, setLastRead] = useState(task.seen);
  const [ownNote, setOwnNote] = useState("");
  const write = useWrite(linkToTask({ board, id: task.id }), task.id);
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
  const news = write.isBusy ? unread.filter(({ by }) => by !== task.actor) : unread;
  const isStable = useIsStable(`${task.state} ${news.at(-1)?.id}`, CLICK_GUARD_MS);

  /**
   * @param {"amend" | "answer" | "approve" | "free" | "verdict"} tool
   * @param {string} done @param {() => Fields} fields May throw, if the input is not fit to send.
   * @param {{sent?: () => void, thenNext?: boolean}} after
   */
  const decide = (tool, done, fields, { sent, thenNext } = {}) =>
    write.run(async () => {
      if (news.length) {
        throw new InputError("Not done yet: read what is new, above, and mark it as read.");
      }
      const reply = await call(tool, { ...target, ...fields(), seen: lastRead });
      sent?.();
      if (reply.seen) setLastRead(reply.seen);
      if (reply.unseen?.length) return `${done} ${task.id}, but there is news on it`;
      if (thenNext) {
        const next = await nextWaiting({ board, id: task.id }, task.section);
        if (write.view.isOpen) go(next);
      }
      return `${done} ${task.id}`;
    });

  return {
    news,
    isStable,
    error: write.error,
    // When a task opens or changes state, a new button may get the second half of a double click.
    blocked: write.blocked || !isStable,
    mayAmend: can("amend") && !isClosed(task.status),
    decide,
    /** @param {string} done @param {() => Fields} fields @param {Parameters<typeof decide>[3]} [after] */
    amend: (done, fields, after) => decide("amend", done, fields, after),
    /** @param {ReturnType<typeof useMessage>} message */
    note: (message) =>
      write.run(async () => {
        const text = message.checked();
        setOwnNote(message.value);
        await call("note", { ...target, text });
        message.sent();
        return `Added a note to ${task.id}`;
      }),
    markRead() {
      setLastRead(task.seen);
      write.setError(undefined);
    },
  };
}

/**
 * The route of the next question or passed task, or else the inbox. Unreviewed work is left out, so
 * that nobody approves it in passing.
 * @param {TaskRef} current @param {Section} [section] The one to finish first.
 */
async function nextWaiting(current, section) {
  const inbox = await call("inbox", { limit: 2 }).catch(() => undefined);
  const { questions = [], passed = [] } = inbox ?? {};
  const rows = section === "passed" ? [...passed, ...questions] : [...questions, ...passed];
  const routes = rows.map(({ board = "", id }) => linkToTask({ board, id }));
  return routes.find((route) => route !== linkToTask(current)) ?? "#/";
}
