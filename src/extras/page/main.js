guardAgainstSlips();
addEventListener("visibilitychange", restartPolling);

// On a phone the toast may cover the next button.
addEventListener("pointerdown", () => state.toast && announce(""));

// Once the person moves about, Back must not scroll for them any more.
for (const input of ["pointerdown", "wheel", "keydown"]) {
  addEventListener(input, () => (pendingScroll = 0), { passive: true });
}

if (inChat) {
  document.documentElement.classList.add("in-chat");
  addEventListener("click", followLinkInChat);
  update();
  connectToHost().then(restartPolling, () => update({ connection: "closed" }));
} else {
  history.scrollRestoration = "manual";
  keepViewOverReload();
  addEventListener("hashchange", readAddress);
  addEventListener("storage", ({ key }) => key === `${account.prefix}token` && onTokenChange());
  readAddress();
  if (!newToken) restartPolling();
}
