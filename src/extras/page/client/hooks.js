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
  useLayoutEffect(() => {
    const turn = ++queue.newest;
    queue.last = queue.last.then(async () => {
      if (turn !== queue.newest || !isVisible()) return;
      await load().then(
        (data) => setQuery({ data }),
        (error) => setQuery(({ data }) => ({ data, error })),
      );
    });
    return () => void queue.newest++;
  }, [state.revision, ...inputs]);
  useLayoutEffect(restoreScroll, [query]);
  return query;
}

/**
 * One write at a time for each key, even if its view is closed and opened again. A failure stays
 * until it is dismissed or tried again: in its view while that is open, and then atop the page.
 * @param {string} key The route of the view that can repeat the write.
 * @param {string} subject What the write is about, for a message outside its view.
 */
function useWrite(key, subject) {
  const view = useRef({ isOpen: true }).current;
  const ownFailure = () =>
    state.failures.get(key)?.view === view ? state.failures.get(key) : undefined;
  useLayoutEffect(
    () => () => {
      view.isOpen = false;
      // What the page refused by itself was never on its way.
      if (ownFailure()?.error instanceof InputError) state.failures.delete(key);
      if (ownFailure()) queueMicrotask(update);
    },
    [],
  );

  /** @param {() => Promise<string>} write Returns what to announce. */
  async function run(write) {
    if (state.writing.has(key)) return;
    state.writing.add(key);
    dismissFailure(key);
    try {
      announce(await write());
    } catch (error) {
      state.failures.set(key, { subject, view, error: /** @type {Error} */ (error) });
    }
    state.writing.delete(key);
    refresh();
  }
  const isBusy = state.writing.has(key);
  const dismiss = () => dismissFailure(key);
  return {
    run,
    error: ownFailure()?.error,
    dismiss,
    view,
    isBusy,
    blocked: isBusy || state.paused,
  };
}

/** @param {string} key */
function dismissFailure(key) {
  state.failures.delete(key);
  update();
}

/** Text that outlives its field, a reload and an expired token. @param {string} key */
function useDraft(key) {
  const [, redraw] = useState({});
  const value = drafts.get(key);
  /** @param {string} text */
  const set = (text) => {
    drafts.set(key, text);
    redraw({});
  };
  return {
    value,
    set,
    field: { value, onInput: (/** @type {{target: HTMLInputElement}} */ e) => set(e.target.value) },
    /** Empties it once it was sent, unless more was typed while the call ran. */
    sent: () => drafts.get(key) === value && set(""),
  };
}

/** False for a moment after each change of `value`, and at first. @param {unknown} value @param {number} ms */
function useIsStable(value, ms) {
  const [stable, setStable] = useState(/** @type {unknown} */ (undefined));
  useLayoutEffect(() => {
    const timer = setTimeout(() => setStable(value), ms);
    return () => clearTimeout(timer);
  }, [value]);
  return stable === value;
}

/** A number that rises at each interval, for as long as it is wanted. @param {number} ms @param {boolean} isWanted */
function useTicks(ms, isWanted) {
  const [ticks, setTicks] = useState(0);
  useLayoutEffect(() => {
    if (!isWanted) return;
    const timer = setInterval(() => setTicks((ticks) => ticks + 1), ms);
    return () => clearInterval(timer);
  }, [isWanted]);
  return ticks;
}

/**
 * How many rows a list shows, which Back restores, and a function that doubles it.
 * @param {string} name @param {number} initial @returns {[number, () => void]}
 */
function useLimit(name, initial) {
  const limit = savedView[name] ?? initial;
  const showMore = () => {
    savedView[name] = limit * 2;
    update();
  };
  return [limit, showMore];
}
