// @ts-check
// The two ways into a poll: its one public link, and a personal link for each voter.

import { serverNow, serviceURL } from "../common/api.js";
import { el, saveFile } from "../common/dom.js";
import { linkExpiry } from "./access.js";
import { checkedForm, draftOf, field } from "./forms.js";
import { batches, readVoters, toCSV } from "./lists.js";
import { loadedPanel } from "./requests.js";
import { count, words } from "./text.js";
import { button, card, copyable, hint, note, pollPath, query } from "./widgets.js";

/** @import { Poll, PollCard, View } from "./types.js" */
/** @typedef {{ voter: string, path: string }} Invitation */

// Large enough for the saved picture to stay sharp on a slide or a poster.
const PIXELS_PER_MODULE = 24;
const LINKS_SHOWN = 10;

/** @type {(view: View, poll: Poll) => PollCard} */
export function shareCard(view, { id, guests }) {
  const link = serviceURL(`/p/${id}`);
  const canvas = el("canvas", { class: "qr", role: "img", "aria-label": "The link as a QR code" });
  const save = () => canvas.toBlob((picture) => picture && saveFile(picture, `${id}-qr.png`));
  const code = loadedPanel(view, {
    body: el("div", { class: "qr-row" }, canvas, el("div", { class: "stack" },
      el("a", { class: "button", href: link, target: "_blank" }, "Open the page"),
      button("Save QR code", save, { id: "save-qr" }))),
    read: () => view.api("GET", `/console/qr?${query({ link })}`),
    draw: (/** @type {boolean[][]} */ modules) => paint(canvas, modules),
  });
  const purpose = guests ? "Anyone may take part" : "Anyone may watch";
  return { node: card("share", "Share", copyable(purpose, link), code.nodes) };
}

/**
 * Black on white in either colour scheme, which is what scanners expect.
 * @type {(canvas: HTMLCanvasElement, modules: boolean[][]) => void}
 */
function paint(canvas, modules) {
  canvas.width = canvas.height = modules.length * PIXELS_PER_MODULE;
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.scale(PIXELS_PER_MODULE, PIXELS_PER_MODULE);
  modules.forEach((line, y) => line.forEach((dark, x) => {
    pen.fillStyle = dark ? "#000" : "#fff";
    pen.fillRect(x, y, 1, 1);
  }));
}

/** @type {(view: View, poll: Poll) => PollCard} */
export function inviteCard(view, first) {
  let poll = first;
  const result = el("div", { class: "stack", hidden: true });
  const ended = hint("The poll takes nobody more, so it has no links to give.");
  const voters = el("textarea", { name: "voters", rows: 2, autocapitalize: "none", spellcheck: "false" });
  const form = checkedForm(view, {
    id: "invite-voters", draft: draftOf(`${first.id}-invite`),
    fields: [field("Voters", voters, "Addresses, names or user ids, on lines of their own or parted by commas.")],
    buttons: [el("button", { class: "primary" }, "Get links")],
    check(values) {
      const { problem } = readVoters(values.voters);
      return problem ? [{ field: "voters", text: problem }] : [];
    },
    async send(values) {
      const { items, notes } = readVoters(values.voters);
      const expiry = linkExpiry(poll, serverNow());
      /** @type {Invitation[]} */
      const invitations = [];
      result.hidden = true;
      for (const batch of batches(items)) {
        const body = { voters: batch, expires_at: expiry };
        invitations.push(...(await view.api("POST", `${pollPath(poll.id)}/invitations`, { body })).invitations);
      }
      showLinks(invitations, expiry, notes);
    },
  });

  /** @type {(invitations: Invitation[], expiry: string, notes: string[]) => void} */
  function showLinks(invitations, expiry, notes) {
    const rows = invitations.map(({ voter, path }) => [voter, serviceURL(path), expiry.replace(".000", "")]);
    const save = () => saveFile(new Blob([toCSV([["voter", "link", "expires_at"], ...rows])]), `${poll.id}-links.csv`);
    result.replaceChildren(
      ...notes.map((text) => note("warn", text)),
      ...rows.slice(0, LINKS_SHOWN).map(([voter, link]) => copyable(`Link for ${voter}`, link)),
      hint(`Whoever has a link votes as that voter, until ${words.moment(expiry)}.`),
      button(`Download ${count(rows.length, "link")}`, save, { id: "save-links" }));
    result.hidden = false;
    result.querySelector("button")?.focus();
  }

  const open = el("div", { class: "stack" }, form.node, result);
  return {
    node: card("invite", "Invite voters", open, ended),
    show(state) {
      ({ poll } = state);
      open.hidden = !state.can.invite;
      ended.hidden = state.can.invite;
    },
  };
}
