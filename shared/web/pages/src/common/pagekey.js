// @ts-check
// The key under which an address is counted. `counters import --paths` has the same rule, in userfile.PageKey.

/**
 * Each run of escapes is decoded apart, so a stray % spoils nothing else.
 * @param {string} text
 */
const decode = (text) =>
  text.replace(/(%[\da-f]{2})+/gi, (run) => {
    try {
      return decodeURIComponent(run);
    } catch {
      return run;
    }
  });

/** The owner's choice to be counted or not. A hash router turns "#headcount=off" into "#/headcount=off". */
export const OPT_OUT = /[#?&/]headcount=(on|off)(?![\w-])/;

/**
 * @param {{pathname: string, hash: string}} address
 * @param {boolean} [withRoute] Whether the fragment names a route, as in /#/inbox.
 */
export function pageKey({ pathname, hash }, withRoute) {
  const path = decode(pathname).replace(/\/+/g, "/").replace(/\/(index\.html)?\/?$/, "") || "/";
  const route = withRoute ? decode(hash.split("?")[0]).split(OPT_OUT)[0].replace(/\/+$/, "") : "";
  return /^#!?$/.test(route) ? path : path + route;
}
