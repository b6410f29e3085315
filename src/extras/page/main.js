addEventListener("visibilitychange", () => {
  update({});
  wake();
});

// On a phone the toast may lie over the next button.
addEventListener("pointerdown", () => state.toast && announce(""));

if (inChat) {
  document.documentElement.classList.add("in-chat");
  addEventListener("click", followLinkInChat);
  update({});
  greetHost().then(follow, () => update({ connection: "closed" }));
} else {
  addEventListener("hashchange", readAddress);
  // Another tab has signed in or out.
  addEventListener("storage", ({ key }) => key?.endsWith(":token") && startAfresh());
  readAddress();
  follow();
}
