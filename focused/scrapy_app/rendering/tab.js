// Runs in each page before the page's own scripts. tab.py calls the functions of `focusedTab`.
(() => {
  delete window.RTCPeerConnection;
  delete window.webkitRTCPeerConnection;

  const MOST_WATCHED = 500;
  const scrolled = new Set();
  const watched = new Map();

  const listen = EventTarget.prototype.addEventListener;
  EventTarget.prototype.addEventListener = function (type, ...rest) {
    if (type === "scroll" && scrolled.size < MOST_WATCHED) scrolled.add(this ?? window);
    return listen.call(this ?? window, type, ...rest);
  };

  const { observe, unobserve, disconnect } = IntersectionObserver.prototype;
  Object.assign(IntersectionObserver.prototype, {
    observe(element) {
      observe.call(this, element);
      // Pictures and links are watched to load them early or late, and never to add rows.
      if (!element.matches("img, picture, video, iframe"))
        watched.set(this, (watched.get(this) ?? new Set()).add(element));
    },
    unobserve(element) {
      unobserve.call(this, element);
      watched.get(this)?.delete(element);
    },
    disconnect() {
      disconnect.call(this);
      watched.delete(this);
    },
  });

  const pause = () => new Promise((resolve) => setTimeout(resolve, 60));
  const label = (element) =>
    (element.localName === "input" ? element.value : element.textContent).replace(/\s+/g, "");

  function scopes() {
    const found = [document];
    for (const scope of found)
      for (const element of scope.querySelectorAll("*")) if (element.shadowRoot) found.push(element.shadowRoot);
    return found;
  }

  function scrollers() {
    const byHandler = [window, document, ...document.querySelectorAll("*")].filter((target) => target.onscroll);
    return [...new Set([...scrolled, ...byHandler])];
  }

  // The last element that each observer watches is the one that ends a list, if any does.
  function endMarks() {
    const marks = [...watched].map(([observer, all]) => [observer, [...all].findLast((one) => one.isConnected)]);
    return marks.filter(([, mark]) => mark).slice(-5);
  }

  const helpers = {
    shown() {
      const { links } = document;
      // A long list may swap its rows, and keep their number.
      const ends = links.length && [...links].map((link) => link.href).join().length + links[links.length - 1].href;
      return [document.body?.innerText.length ?? 0, ends, document.readyState];
    },

    watchesScrolling: () => scrollers().length + endMarks().length > 0,

    async scroll() {
      for (const [observer, mark] of endMarks()) {
        const { top, bottom } = mark.getBoundingClientRect();
        if (bottom >= 0 && top <= innerHeight) {
          // It has never left the window, so its observer would say nothing.
          unobserve.call(observer, mark);
          observe.call(observer, mark);
        }
        mark.scrollIntoView({ block: "end", behavior: "instant" });
        await pause();
      }
      const root = document.scrollingElement ?? document.documentElement;
      const boxes = scrollers().filter((target) => target instanceof Element);
      for (const box of new Set([root, ...boxes])) {
        const before = box.scrollTop;
        box.scrollTo({ top: box.scrollHeight, behavior: "instant" });
        // Without its style sheet a box may have nothing to scroll, and a short page never has.
        if (box.scrollTop === before)
          (box === root ? document : box).dispatchEvent(new Event("scroll", { bubbles: box === root }));
      }
      return true;
    },

    press({ tag, attributes, label: wanted, twins_before: twinsBefore }) {
      const isIt = (element) =>
        label(element) === wanted.replace(/\s+/g, "") &&
        element.attributes.length === Object.keys(attributes).length &&
        Object.entries(attributes).every(([name, value]) => element.getAttribute(name) === value);
      const element = scopes()
        .flatMap((scope) => [...scope.querySelectorAll(CSS.escape(tag))])
        .filter(isIt)[twinsBefore];
      const button = element?.closest("button, input");
      if (!element?.getClientRects().length || (button?.form && button.type !== "button")) return false;
      element.scrollIntoView({ block: "center", behavior: "instant" });
      element.click();
      return true;
    },

    isFormAction(url, body) {
      const address = (href) => Object.assign(document.createElement("a"), { href }).href.split("#")[0];
      // Many a site has one address for all of its calls, which a hidden field then tells apart.
      const isShared = (form) => form.querySelector("input[type=hidden][name=action]");
      const isSent = (name) => new URLSearchParams(body).has(name) || body.includes(`"${name}"`);
      // A form with no action posts to the page's own address, as a list's script may too.
      const goesThere = (form) =>
        form.getAttribute("action")
          ? address(form.getAttribute("action")) === url
          : address(location.href) === url &&
            [...form.querySelectorAll("[name]")].some((control) => isSent(control.getAttribute("name")));
      return [...document.querySelectorAll("form[method=post i]")].some((form) => !isShared(form) && goesThere(form));
    },

    // Some routers write a link to a section as "#/guide?id=install", which would pass for a link to another page.
    markSections() {
      const route = location.hash.split("?")[0] || "#/";
      for (const link of document.querySelectorAll('a[href*="?id="]')) {
        const [path, query] = String(link.hash).split("?");
        const section = path === route && document.getElementById(new URLSearchParams(query).get("id"));
        if (section && /^h\d$/.test(section.localName)) link.setAttribute("href", `#${section.id}`);
      }
    },

    // Gives the page's markup with its open shadow roots as templates, or null if it has none.
    withShadowRoots() {
      const shadowRoots = scopes().slice(1);
      const root = document.documentElement;
      if (!shadowRoots.length || !root.getHTML) return null;
      const start = root.cloneNode(false).outerHTML.replace(/<\/html>$/, "");
      return `<!DOCTYPE html>${start}${root.getHTML({ shadowRoots })}</html>`;
    },
  };
  Object.defineProperty(window, "focusedTab", { value: Object.freeze(helpers) });
})();
