// Reading, writing and typing, as views need them.

/**
 * Loads again at each revision, one load at a time, and keeps the last good result meanwhile.
 * @template T
 * @param {() => Promise<T>} load @param {unknown[]} inputs
 * @returns {Query<T>}
 */
function useQuery(load, inputs = []) {
  const [query, setQuery] = useState(/** @type {Query<T>} */ ({}));
  const queue = useRef({ last: Promise.resolve(), newest: 0 }).current;
  const watched = isWatched();
  useLayoutEffect(() => {
    const turn = ++queue.newest;
    queue.last = queue.last.then(async () => {
      if (turn !== queue.newest || !isWatched()) return;
      await load().then(
        (data) => setQuery({ data }),
        (error) => setQuery(({ data }) => ({ data, error })),
      );
    });
    return () => void queue.newest++;
  }, [state.revision, watched, ...inputs]);
  return query;
}

/** One write at a time, with its refusal kept for display. */
function useAction() {
  const [error, setError] = useState("");
  const [busy, setBusy] = useState(false);
  /** @param {() => Promise<string | void>} write Returns what to announce. */
  async function run(write) {
    setBusy(true);
    setError("");
    try {
      announce((await write()) ?? "");
    } catch (failure) {
      const { message } = /** @type {Error} */ (failure);
      const doubt =
        failure instanceof Refusal ? "" : " Check whether this landed before you repeat it.";
      const isHeld = failure instanceof Refusal && failure.code === "claim_conflict";
      setError(message + (isHeld ? " Wait for that agent, or free the task first." : doubt));
    }
    setBusy(false);
    refresh();
  }
  return { run, error, setError, blocked: busy || state.paused };
}

/** Text that outlives its field, a reload and a new sign-in. @param {string} key */
function useDraft(key) {
  const [, redraw] = useState("");
  const value = drafts.get(key);
  /** @param {string} text */
  const set = (text) => {
    drafts.set(key, text);
    redraw(text);
  };
  return {
    value,
    field: { value, onInput: (/** @type {{target: HTMLInputElement}} */ e) => set(e.target.value) },
    /** Keeps what was typed while the call ran. */
    sent: () => drafts.get(key) === value && set(""),
  };
}

/** False for a moment after each change of `value`. @param {unknown} value @param {number} ms */
function useIsSettled(value, ms) {
  const [settled, setSettled] = useState(/** @type {unknown} */ (undefined));
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), ms);
    return () => clearTimeout(timer);
  }, [value]);
  return settled === value;
}
