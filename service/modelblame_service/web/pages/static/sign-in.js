// The demo's link carries its token after the #, which a browser never sends to a server.

const field = document.querySelector("#sign-in #token");
if (field && location.hash.length > 1) {
  field.value = location.hash.slice(1);
  history.replaceState(null, "", location.pathname + location.search);
}
