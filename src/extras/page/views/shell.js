// The frame around every view, and the choice of view for a route.

/** A run's state changes without any event on the board. */
const RUN_REFRESH_MS = 10_000;

function Shell() {
  const { connection, revision, snapshot, toast } = state;
  if (connection === "closed") {
    return html`<main><${Empty} title="Disconnected">Ask for the inbox again.<//></main>`;
  }
  if (snapshot) return html`<main><${InboxView} query=${snapshot} /></main>`;
  const isSignedIn = revision > 0 && connection !== "signed-out";
  return html`
    ${
      isSignedIn
        ? html`<${SignedIn} key=${state.generation} />`
        : html`<${Masthead} /><main>
          ${connection === "signed-out" ? html`<${SignInView} />` : html`<div class="narrow"><${Loading} /></div>`}
        </main>`
    }
    <div class="toast" role="status">${toast && html`<p>${withWholeIds(toast)}</p>`}</div>
  `;
}

/** What is wrong with the connection or the board, as a tone and a text. */
function trouble() {
  const { connection, lateCalls, paused } = state;
  if (connection === "signed-out") return undefined;
  if (connection === "offline") return ["red", explainOffline()];
  if (lateCalls) return ["amber", "The server is slow to answer. Still waiting."];
  if (paused) return ["amber", "The board is paused. You can read it, but nothing can change."];
}

function explainOffline() {
  const unsaved = [...state.failures.values()].filter(({ error }) => isToldByConnection(error));
  const subjects = unsaved.map(({ subject }) => subject).join(", ");
  const doubt = subjects && ` Your change to ${subjects} may not have been saved.`;
  if (hasRunEnded()) {
    return html`The run has ended, and this page with it.${doubt} To go on, start <code>tackboard-mcp ui</code>
      ${" where you started the run, with the same "}<code>--db</code> if it had one.`;
  }
  const why = state.offlineBecause.replace(/\.$/, "") || "The server is not answering";
  return `${why}. Trying again; what you type is kept.${doubt}`;
}

/** @param {{children: View}} props */
function Masthead({ children }) {
  const [tone, text] = trouble() ?? [];
  const masthead = useRef(/** @type {HTMLElement | null} */ (null));
  useLayoutEffect(() => {
    // The name of an unfolded file stays just below it, whichever banners it has.
    const observer = new ResizeObserver(() => {
      const height = `${masthead.current?.offsetHeight}px`;
      document.documentElement.style.setProperty("--masthead", height);
    });
    if (masthead.current) observer.observe(masthead.current);
    return () => observer.disconnect();
  }, []);
  const failures = [...state.failures].filter(
    ([, { view, error }]) => !view.isOpen && !isToldByConnection(error),
  );
  /** @param {[string, FailedWrite]} failure */
  const failed = ([route, { subject, error }]) => {
    const outcome = isOutcomeUnknown(error) ? "may not have been saved" : "was not saved";
    return html`<p key=${route} class="banner red" role="alert">
      Your change to <a href=${route}>${withWholeIds(subject)}</a> ${outcome}. ${explain(error)}
      <${Button} look="quiet" act=${() => dismissFailure(route)}>Dismiss<//>
    </p>`;
  };
  return html`<header class="masthead" ref=${masthead}>
    <div class="bar"><span class="brand">tackboard</span>${children}</div>
    <div aria-live="assertive">${text && html`<p class="banner ${tone}">${text}</p>`}</div>
    ${failures.map(failed)}
  </header>`;
}

function SignedIn() {
  const route = currentRoute();
  const { view, id } = route;
  const [limit, setLimit] = useState(INBOX_ROWS.first);
  const [hasRuns, setHasRuns] = useState(false);
  const ticks = useTicks(RUN_REFRESH_MS, hasRuns);
  const inbox = useQuery(async () => {
    // Other views need only the count, for the tab and the title.
    const inbox = await call("inbox", { limit, since: view ? undefined : sinceLastVisit() });
    forgetOtherPerson(inbox.actor ?? "");
    setHasRuns(Boolean(inbox.runs?.length));
    return inbox;
  }, [limit, !view, ticks]);
  const count = waitingCount(inbox.data);
  useLayoutEffect(() => {
    const name = { board: "Board", new: "New task", task: id }[view] ?? "Inbox";
    document.title = `${count ? `(${count}) ` : ""}${name} · tackboard`;
    return () => void (document.title = "tackboard");
  }, [count, view, id]);

  const [firstBoard = ""] = state.boards;
  const isAmbiguous = !route.board && state.boards.length > 1 && view !== "board";
  const board = route.board || firstBoard;
  const isKnownBoard = state.boards.includes(board);
  const isKnownView =
    view === "board" || (view === "task" && id) || (view === "new" && can("create"));
  const canonical = isKnownView && isKnownBoard && !isAmbiguous && linkTo(view, board, id);
  useLayoutEffect(() => {
    // So that an address that is copied from here names its board.
    const address = canonical && canonical + state.route.replace(/^[^?]*/, "");
    if (address && address !== state.route) queueMicrotask(() => replaceRoute(address));
  }, [state.route, canonical]);

  function content() {
    if (!view) {
      const showAll = limit < INBOX_ROWS.most ? () => setLimit(INBOX_ROWS.most) : undefined;
      return html`<${InboxView} query=${inbox} showAll=${showAll} />`;
    }
    if (!isKnownView) {
      return html`<${Empty} title="There is nothing here"><a href="#/">Go to the inbox</a><//>`;
    }
    if (!canonical) return html`<${ChooseBoardView} ...${route} />`;
    if (view === "board") return html`<${BoardView} board=${board} search=${route.search} />`;
    if (view === "task") return html`<${TaskView} board=${board} id=${id} inbox=${inbox.data} />`;
    return html`<${NewTaskView} board=${board} />`;
  }
  return html`
    <${Masthead}>
      <nav class="tabs" aria-label="Views">
        <a href="#/" aria-current=${!view}>Inbox ${count > 0 && html`<span class="count">${count}</span>`}</a>
        ${
          can("board_brief") &&
          can("list") &&
          html`<a href=${linkTo("board", isKnownBoard ? board : firstBoard)} aria-current=${view === "board"}>Board</a>`
        }
      </nav>
      <${AgentName} name=${inbox.data?.actor} />
      ${!inChat && account.get("token") && html`<${Button} look="quiet" act=${signOut}>Sign out<//>`}
    <//>
    <main key=${canonical || route.path}>${content()}</main>
  `;
}
