// What holds for the whole visit: the model, the labels' language and the reviewer.

/** Values in the browser's storage. Where that is blocked or full, they last until a reload. */
function remembered(area) {
  const values = new Map();
  const name = (key) => `mltc-toolkit:${key}`;
  return {
    get(key) {
      try {
        return values.get(key) ?? JSON.parse(window[area].getItem(name(key)));
      } catch {
        return null;
      }
    },
    set(key, value) {
      values.set(key, value);
      try {
        window[area].setItem(name(key), JSON.stringify(value));
      } catch {
        // `values` has it.
      }
    },
  };
}

export const inBrowser = remembered("localStorage");
export const inTab = remembered("sessionStorage");

export const session = {
  /** What the API says of the model, and of whether reviews can be used. */
  project: null,
  desk: null,
  language: "",
  get reviewer() {
    return this.desk?.proxy_user || inBrowser.get("reviewer") || "";
  },
};
