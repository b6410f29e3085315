// Asking for a token.

function SignInView() {
  const [pasted, setPasted] = useState("");
  const token = tokenIn(pasted) ?? pasted.trim();
  const onInput = (/** @type {{target: HTMLInputElement}} */ event) =>
    setPasted(event.target.value);
  return html`<form class="card form sign-in">
    <${Heading}>Sign in<//>
    ${state.signInError && html`<p class="notice red" role="alert">${state.signInError}</p>`}
    <p>Open your sign-in link, or paste it here. It comes from <code>tackboard-mcp ui</code> or <code>token new --link</code>.</p>
    <label>Token or link<input type="password" autocomplete="off" value=${pasted} onInput=${onInput} /></label>
    <${Button} type="submit" look="primary" blocked=${!/^[!-~]+$/.test(token)} act=${() => signIn(token)}>Sign in<//>
  </form>`;
}
