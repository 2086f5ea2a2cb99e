// Keeps the page current. Only what has changed is replaced, so the reader keeps their place and their focus.
function update(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  const children = [...fresh.childNodes];
  if (!old.cloneNode().isEqualNode(fresh.cloneNode()) || old.childNodes.length !== children.length) {
    return old.replaceWith(fresh);
  }
  [...old.childNodes].forEach((child, index) => update(child, children[index]));
}

async function refresh() {
  const notice = document.getElementById("stale");
  try {
    // Not location.href, since fetch refuses an address that holds a password.
    const address = location.origin + location.pathname + location.search;
    const reply = await fetch(address, { signal: AbortSignal.timeout(60000) });
    if (!reply.ok) throw new Error(reply.statusText);
    const page = new DOMParser().parseFromString(await reply.text(), "text/html");
    const focused = document.activeElement;
    update(document.querySelector("main"), page.querySelector("main"));
    if (!focused.isConnected) [...document.links].find((link) => link.href === focused.href)?.focus({ preventScroll: true });
    document.body.dataset.refresh = page.body.dataset.refresh;
    document.title = page.title;
    notice.hidden = true;
  } catch {
    notice.hidden = false;
  }
  schedule();
}

function schedule() {
  if (document.body.dataset.refresh) setTimeout(refresh, 1000 * document.body.dataset.refresh);
}

schedule();
