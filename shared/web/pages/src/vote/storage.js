// @ts-check
// What the browser keeps between loads. A browser may refuse to keep anything, and then even naming its storage throws.

/**
 * One stored JSON value.
 * @template T
 * @param {"localStorage" | "sessionStorage"} area
 * @param {string} key
 */
export function stored(area, key) {
  return {
    /** @returns {T | null} */
    get() {
      try {
        return JSON.parse(window[area].getItem(key) ?? "null");
      } catch {
        return null;
      }
    },
    /**
     * @param {T | null} value
     * @returns {boolean} Whether it was kept.
     */
    set(value) {
      try {
        if (value === null) window[area].removeItem(key);
        else window[area].setItem(key, JSON.stringify(value));
        return true;
      } catch {
        return false;
      }
    },
  };
}

/** Whether the browser would keep a value beyond this tab. */
export function canRemember() {
  const probe = stored("localStorage", "headcount probe");
  return probe.set(true) && probe.set(null);
}
