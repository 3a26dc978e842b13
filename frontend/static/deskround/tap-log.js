import { csrfHeader, refusalText, tell, warnBeforeLeaving } from "./api.js";

const RETRY_MILLISECONDS = 2000;
const PATIENCE_MILLISECONDS = 15000;
const MOST_AT_ONCE = 200;

/** An observer's entries. Each change stays in the browser's storage until the server has confirmed it. */
export class TapLog {
  #confirmed;
  #waiting = new Map();
  #isSending = false;

  constructor(form, { store, video, entries }, onChange) {
    Object.assign(this, { form, store, video, onChange });
    this.#confirmed = entries;
    this.#storing(() => {
      for (const name of Object.keys(localStorage).filter((name) => name.startsWith(store))) {
        const entry = JSON.parse(localStorage.getItem(name));
        this.#waiting.set(entry.key, entry);
      }
    });
    setInterval(() => this.send(), RETRY_MILLISECONDS);
    warnBeforeLeaving(() => this.waitingCount > 0);
  }

  get waitingCount() {
    return this.#waiting.size;
  }

  get entries() {
    const latest = new Map([...this.#confirmed.map((entry) => [entry.key, entry]), ...this.#waiting]);
    return [...latest.values()].filter((entry) => entry.is_observing || entry.students.length || entry.warning);
  }

  /** An entry without a key is new. Gives the entry as it is stored. */
  put(change) {
    const entry = { students: [], is_observing: false, ...change, warning: undefined, key: change.key ?? newKey() };
    const known = this.#waiting.get(entry.key) ?? this.#confirmed.find(({ key }) => key === entry.key);
    entry.revision = Math.max(change.revision ?? 0, known?.revision ?? 0) + 1;
    this.#waiting.set(entry.key, entry);
    // A name for each entry, so that two tabs cannot overwrite each other's.
    this.#storing(() => localStorage.setItem(this.store + entry.key, JSON.stringify(entry)));
    this.send();
    return entry;
  }

  async send() {
    const entries = [...this.#waiting.values()].slice(0, MOST_AT_ONCE);
    if (this.#isSending || !entries.length) return;
    this.#isSending = true;
    let isConfirmed = false;
    try {
      const response = await fetch(this.form.getAttribute("action"), {
        method: "POST",
        headers: { "Content-Type": "application/json", ...csrfHeader(this.form) },
        body: JSON.stringify({ video: this.video, entries }),
        signal: AbortSignal.timeout(PATIENCE_MILLISECONDS),
      });
      if (response.ok) {
        this.#confirm(entries, await response.json());
        isConfirmed = true;
      } else if ([401, 403].includes(response.status)) {
        tell(this.form, this.form.dataset.signedOut, "warning");
      } else if (response.status < 500) {
        tell(this.form, refusalText(await response.text()), "danger");
      }
    } catch {
      // The network is down, or a guest network answered with its own page. The next round tries again.
    } finally {
      this.#isSending = false;
      this.onChange();
    }
    if (isConfirmed) this.send();
  }

  #confirm(sent, entries) {
    this.#confirmed = [...entries];
    for (const entry of sent.filter((entry) => this.#waiting.get(entry.key) === entry)) {
      this.#waiting.delete(entry.key);
      this.#storing(() => {
        if (JSON.parse(localStorage.getItem(this.store + entry.key))?.revision <= entry.revision) localStorage.removeItem(this.store + entry.key);
      });
    }
    if (!this.cannotStore) tell(this.form, "", "success");
  }

  #storing(use) {
    try {
      use();
    } catch {
      this.cannotStore = true;
      tell(this.form, this.form.dataset.unkept, "warning");
    }
  }
}

/** crypto.randomUUID is missing on a school network without HTTPS. */
function newKey() {
  const digits = [...crypto.getRandomValues(new Uint8Array(16))].map((byte) => byte.toString(16).padStart(2, "0"));
  return digits.join("").replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}
