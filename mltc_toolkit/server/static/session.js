// What holds for the whole visit: the model, the labels' language and the reviewer.

const PREFIX = "mltc-toolkit:";

/** Values in the browser's storage. Where that is blocked or full, they last until a reload. */
function remembered(area) {
  const unstored = new Map();
  function attempt(use, otherwise) {
    try {
      return use(window[area]);
    } catch {
      return otherwise?.();
    }
  }
  return {
    get: (key) => unstored.get(key) ?? attempt((storage) => JSON.parse(storage.getItem(PREFIX + key))),
    set(key, value) {
      unstored.delete(key);
      attempt((storage) => storage.setItem(PREFIX + key, JSON.stringify(value)), () => unstored.set(key, value));
    },
    remove(key) {
      unstored.delete(key);
      attempt((storage) => storage.removeItem(PREFIX + key));
    },
    keys() {
      const stored = attempt(Object.keys, () => []).filter((key) => key.startsWith(PREFIX));
      return [...stored.map((key) => key.slice(PREFIX.length)), ...unstored.keys()];
    },
  };
}

export const inBrowser = remembered("localStorage");
export const inTab = remembered("sessionStorage");

/** `crypto.randomUUID` would need HTTPS. */
const randomName = () => crypto.getRandomValues(new BigUint64Array(1))[0].toString(36);

if (!inBrowser.get("browser")) inBrowser.set("browser", randomName());

export const session = {
  /** What the API says of the model, and of whether reviews can be used. */
  project: null,
  desk: null,
  language: "",
  /** A browser holds a record for as long as any of its tabs shows it. */
  browser: inBrowser.get("browser"),
  tab: randomName(),
  get reviewer() {
    return this.desk?.proxy_user || inBrowser.get("reviewer") || "";
  },
};
