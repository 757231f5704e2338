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

/** The owner's choice to be counted or not, wherever in a query or a fragment a router has left it. */
export const OPT_OUT = /[#?&]headcount=(on|off)(?![^#?&/])/;

/**
 * @param {{pathname: string, hash: string}} address
 * @param {boolean} [withRoute] Whether the fragment names a route, as in /#/inbox.
 */
export function pageKey({ pathname, hash }, withRoute) {
  const path = decode(pathname).replace(/\/+/g, "/").replace(/\/(index\.html)?\/?$/, "") || "/";
  // A hash router makes "#/headcount=off" of the owner's choice, which is no route.
  const fragment = decode(hash.split("?")[0]).replace(/[#&/]headcount=o(n|ff)\b.*/, "");
  const route = withRoute ? fragment.replace(/\/+$/, "") : "";
  return /^#?!?$/.test(route) ? path : path + route;
}
