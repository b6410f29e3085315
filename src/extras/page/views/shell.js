// What stands around every view.

function Shell() {
  const { connection, revision, toast } = state;
  if (connection === "closed") {
    return html`<main><${Empty} title="Disconnected">Ask for the inbox again.<//></main>`;
  }
  const isIn = revision > 0 && connection !== "signed-out";
  return html`
    ${
      isIn
        ? html`<${SignedIn} />`
        : html`<${Masthead} /><main>
          ${connection === "signed-out" ? html`<${SignInView} />` : html`<div class="narrow"><${Loading} /></div>`}
        </main>`
    }
    <div class="toast" role="status">${toast && html`<p>${toast}</p>`}</div>
  `;
}

/** @param {{children: View}} props */
function Masthead({ children }) {
  const banner =
    state.connection === "gone"
      ? ["red", "The server is not answering. Trying again; what you type is kept."]
      : state.paused && ["amber", "The board is paused. You can read it, but nothing can change."];
  return html`<header class="masthead">
    <div class="bar"><span class="brand">tackboard</span>${children}</div>
    ${banner && html`<p class="banner ${banner[0]}" role="alert">${banner[1]}</p>`}
  </header>`;
}

function SignedIn() {
  const { path, view, board, id, search } = currentRoute();
  // The short inbox keeps the first screen small, however much is waiting.
  const [isWhole, setWhole] = useState(false);
  const inbox = useQuery(() => call("inbox", isWhole ? { limit: MOST_INBOX_ROWS } : {}), [isWhole]);
  const count = waitingCount(inbox.data);
  useLayoutEffect(() => {
    const name = { board: "Board", new: "New task", task: id }[view] ?? "Inbox";
    document.title = `${count ? `(${count}) ` : ""}${name} · tackboard`;
    return () => void (document.title = "tackboard");
  }, [count, view, id]);
  useLayoutEffect(() => void scrollTo(0, 0), [path]);

  function content() {
    if (!view)
      return html`<${InboxView} query=${inbox} isWhole=${isWhole} showAll=${() => setWhole(true)} />`;
    if (view === "board") return html`<${BoardView} board=${board} search=${search} />`;
    if (view === "task" && id)
      return html`<${TaskView} board=${board} id=${id} inbox=${inbox.data} />`;
    if (view === "new" && can("create")) return html`<${NewTaskView} board=${board} />`;
    return html`<${Empty} title="There is nothing here"><a href="#/">Go to the inbox</a><//>`;
  }
  return html`
    <${Masthead}>
      <nav class="tabs" aria-label="Views">
        <a href="#/" aria-current=${!view}>Inbox ${count > 0 && html`<span class="count">${count}</span>`}</a>
        <a href=${linkTo("board", board)} aria-current=${view === "board"}>Board</a>
      </nav>
      <span class="actor">${inbox.data?.actor}</span>
      ${!inChat && credentials.get("token") && html`<${Button} look="quiet" act=${() => signIn("")}>Sign out<//>`}
    <//>
    <main key=${path}>${content()}</main>
  `;
}
