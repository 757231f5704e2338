// @ts-check
// Everything that a voter reads, in English. korean.js has the same entries.

import { formats, timer } from "./formats.js";

/** @typedef {ReturnType<typeof english>} Words */
/** @typedef {(count: number) => string} OfCount */
/** @typedef {(part: number, whole: number) => string} OfShare */
/** @typedef {(text: string) => string} OfText */

/**
 * @param {string} locale A kind of English.
 * @param {string} [own] The browser's first locale, which may be of any language.
 */
export function english(locale, own) {
  const format = formats(locale, own);
  const n = format.number;
  /** @type {(number: number, one: string, many?: string) => string} */
  const count = (number, one, many = `${one}s`) => `${n(number)} ${number === 1 ? one : many}`;
  /** @type {OfCount} */
  const clock = (seconds) => {
    const { days, rest } = timer(seconds);
    return days ? `${count(days, "day")} ${rest}` : rest;
  };
  return {
    ...format,
    language: "en",
    loading: "Loading…",
    kind: { vote: "Vote", signup: "Sign-up", booking: "Booking", appointment: "Appointment" },
    status: { scheduled: "Not open yet", open: "Open", full: "Full", closed: "Closed" },
    /** @type {OfCount} */
    seatsLeft: (left) => (left ? `${count(left, "seat")} left` : "No seats left"),
    /** @type {OfShare} */
    seatsTaken: (taken, capacity) => `${n(taken)} of ${n(capacity)} taken`,
    /** @type {OfCount} */
    waiting: (people) => `${n(people)} waiting`,
    /** @type {OfCount} */
    held: (seats) => `${n(seats)} on hold`,
    /** @type {OfCount} */
    seatsWent: (taken) => `${count(taken, "seat")} taken`,
    /** @type {OfCount} */
    tookPart: (taken) => `${count(taken, "person", "people")} took part`,
    /** @type {OfText} */
    closes: (time) => `Closes ${format.deadline(time)}`,
    /** @type {OfText} */
    ended: (time) => `Ended ${format.moment(time)}`,

    /** @type {OfText} */
    opens: (time) => `This poll opens on ${format.deadline(time)}. You can take part from then, without reloading.`,
    /** @type {OfCount} */
    opensIn: (seconds) => `Opens in ${clock(seconds)}`,
    openNow: "Open now",

    closed: "This poll is closed.",
    closedSeated: "This poll is closed. Your seat is yours, and can no longer be changed.",
    closedWaiting: "This poll is closed. You keep your place, in case the organiser frees a seat.",
    settled: "The time is chosen, so answers can no longer be changed.",
    full: "Every seat is taken, so this poll has ended.",
    fullSeated: "Every seat is taken, and one is yours. It can no longer be changed.",
    lockedSeated: "While every seat is taken, yours cannot be changed or given up.",
    fullForNow: "Every seat is taken for now. If one comes free, you can take it here.",
    optionsFull: "Every option is full for now. If one comes free, you can take it here.",
    optionsFullList: "Every option is full. Choose one to wait for.",
    optionFilled: "An option that you chose has filled, so it is no longer selected.",
    listOpen: "Every seat is taken. A seat that comes free goes to the waiting list, in order.",
    listFull: "Every seat is taken, and the waiting list is full too.",
    finalSeated: "This is final: you cannot change it or give it up.",
    finalAhead: "A seat here is final: you cannot change it or give it up.",
    /** @type {(seconds: number, final: boolean) => string} */
    holdAhead: (seconds, final) =>
      `A seat is held for ${format.duration(seconds)}, and is ${final ? "final" : "yours"} once it is confirmed.`,
    /** @type {(seconds: number, seats: number) => string} */
    heldFor: (seconds, seats) => `${seats > 1 ? `${n(seats)} seats` : "Seat"} held for ${clock(seconds)}`,
    holdHelp: "It must be confirmed by then.",
    confirmed: "Your booking is confirmed.",
    holdOver: "The hold's time is up",
    holdChecking: "Checking whether it was confirmed…",
    viewOnly: "You are only viewing. To take part, open the personal link that the organiser sent you.",
    forgetful: "This browser will not remember you. If you reload or close this page, you cannot get back to your " +
      "entry, so keep a copy of your receipt.",
    offline: "No connection, so this may be out of date. Trying again…",
    busy: "The service is busy, so this may be out of date. Trying again…",
    asGuest: "Take part as a guest instead",

    expired: {
      title: "This link has expired",
      text: "Ask the organiser for a new one. This does not cancel what you have sent.",
    },
    wrongLink: {
      title: "This link does not work",
      text: "It may have been cut short, or be for another poll. Copy all of it, or ask the organiser for a new one.",
    },
    needsLink: {
      title: "You need a personal link",
      text: "This poll is private, or does not exist. Open the link that the organiser sent you.",
    },
    missing: { title: "There is no such poll", text: "It may have been deleted. Check the link with the organiser." },
    unreachable: {
      title: "The poll cannot be reached",
      text: "Check your connection. This page keeps trying by itself.",
    },
    crowded: { title: "A lot of people are here", text: "Stay on this page. It keeps trying by itself." },

    results: "Results",
    sections: "Seats",
    /** @type {OfCount} */
    choose: (most) => (most === 1 ? "Choose one" : `Choose up to ${n(most)}`),
    /** @type {OfCount} */
    votes: (votes) => count(votes, "vote"),
    /** @type {OfCount} */
    optionLeft: (left) => (left ? `${n(left)} left` : "Full"),
    /** @type {OfCount} */
    optionTaken: (seats) => `${n(seats)} taken`,
    yours: "Your choice",

    howManySeats: "How many seats?",
    /** @type {OfCount} */
    seats: (seats) => count(seats, "seat"),
    /** @type {(room: number, waits: boolean) => string} */
    onlyRoomFor: (room, waits) =>
      `There is only room for ${n(room)}. Choose fewer seats${waits ? ", or wait for all of them" : ""}.`,
    /** @type {OfCount} */
    takeSeats: (seats) => (seats > 1 ? `Take ${n(seats)} seats` : "Take a seat"),
    cast: { vote: "Vote", appointment: "Send my times" },
    change: { vote: "Change my vote", appointment: "Save my times" },
    changeSeats: "Change my seats",
    joinList: "Join the waiting list",
    withdraw: "Withdraw",
    leaveList: "Leave the list",
    confirmWithdraw: {
      title: "Give up your seat?",
      text: "Someone else may take it, and you may not get it back.",
      yes: "Withdraw",
      no: "Keep my seat",
    },
    confirmLeave: {
      title: "Leave the waiting list?",
      text: "If you join again, you start at the back.",
      yes: "Leave the list",
      no: "Keep my place",
    },
    chooseFirst: "Choose at least one first.",
    /** @type {OfShare} */
    tooMany: (most, chosen) => `Choose ${n(most)} at most, not ${n(chosen)}.`,
    nameFirst: "Enter your name first.",
    unsaved: "Your changes are not sent yet.",
    allSaved: "Your times are saved.",
    nothingPicked: "No times picked yet.",
    checkFirst: "Check it before you save.",
    queueing: "It is very busy, so we are asking again shortly. Keep this page open.",
    sending: "Sending…",
    retrying: "No answer yet, so we are asking again. Keep this page open: you cannot be counted twice.",
    unknown: "We could not confirm whether that went through.",
    willTell: "This page will say so as soon as it knows.",
    lostNoSeat: "That did not go through, and you have no seat.",
    lost: "That did not go through.",
    kept: "What you sent before still stands.",
    /** @type {OfCount} */
    seated: (seats) => (seats > 1 ? `You have ${n(seats)} seats.` : "You have a seat."),
    joinedList: "You are on the waiting list.",
    changed: "Your change is saved.",
    withdrawn: "You have withdrawn, and your seat is given up.",
    leftList: "You have left the waiting list.",
    refused: {
      poll_full: "Sorry, the last seat has just been taken.",
      poll_closed: "Sorry, the poll has just closed.",
      poll_not_open: "The poll has not opened yet.",
      option_full: "Sorry, an option that you chose has just filled.",
      not_enough_seats: "Sorry, there are not enough seats left for that.",
      rate_limited: "Too many people are asking at once, so that was not taken. Try again in a moment.",
      ballot_changed: "Your entry has changed since this page showed it, so that was not saved.",
      bad_name: "That name was not accepted. Use up to 80 characters on one line.",
      ballot_final: "A seat here cannot be changed or given up.",
      voter_revoked: "The organiser has removed you from this poll, so you cannot take part.",
      voter_erased: "Your entry has been erased, and you cannot take part in this poll again.",
      poll_replaced: "The organiser has replaced this poll, so nothing was sent.",
      guest_limit: "Too many people have joined from your network. Try another, such as mobile data, or ask the " +
        "organiser for a personal link.",
    },
    codeGone: "Any code that you had is no longer shown here.",
    endings: {
      expired: "Your hold has expired, so you no longer have a seat.",
      released: "The organiser has released your entry, so you have no seat.",
    },
    listJustFilled: "Sorry, the last place on the waiting list has just been taken.",
    tooLateToChange: "The poll has filled and ended, so seats can no longer be changed or given up.",
    failed: "That was not accepted. Reload the page and try again.",
    news: {
      promoted: "A seat came free, and it is yours.",
      promotedToHold: "A seat came free, and it is held for you.",
      edited: "Your answer was changed on another device or tab.",
      withdrawn: "You have withdrawn on another device or tab.",
      gone: "You no longer have an entry here. The organiser has removed it.",
      replaced: "The organiser has replaced this poll with a new one. Read it again before you take part.",
    },

    /** @type {OfCount} */
    place(position) {
      if (position === 1) return "You are next in line";
      return `You are ${position > 100 ? "about " : ""}number ${n(position)} in line`;
    },
    code: "Your code",
    codeComing: "Your code is not ready yet. It will appear here.",
    copy: "Copy",
    copied: "Copied",
    selected: "Selected",

    receipt: "Your receipt",
    waitingReceipt: "Your place on the list",
    heldReceipt: "Your hold",
    heldUntil: "Held until",
    seatCount: "Seats",
    receiptNumber: "Number",
    voter: "Voter",
    name: "Name",
    choices: "Chosen",
    castAt: "Received",
    updatedAt: "Changed",
    keepLink: "Open this link again to see your entry. Keep it to yourself: whoever has it can act as you.",
    keepBrowser: "Open this link again in this browser to see your entry. Another browser will not know you.",

    yourName: "Your name",
    nameHelp: "Anyone with the link sees it.",
    pickTimes: "When can you come?",
    everyonesTimes: "Who can come when",
    /** @type {OfText} */
    zone: (zone) => `Times are in your time zone, ${zone}.`,
    mouseHint: "Drag over the times that suit you. By keyboard: arrows move, Space picks, Shift with arrows picks " +
      "a block.",
    touchHint: "Tap a time, or hold and then drag to pick several.",
    /** @type {OfCount} */
    pickUpTo: (most) => `Pick up to ${count(most, "slot")}.`,
    pickMode: "Pick my times",
    lookMode: "Who can come",
    hoverHint: "Point at a time to see who can come.",
    whoHint: "Point at a time or tap it, to see who can come.",
    nextDay: "next day",
    past: "Past",
    earlier: "Earlier days",
    later: "Later days",
    shownDays: "Days shown",
    /** @type {OfCount} */
    slots: (slots) => count(slots, "slot"),
    /** @type {OfCount} */
    available: (people) => `${n(people)} can come`,
    /** @type {(names: string[], people: number) => string} */
    names: (names, people) => names.join(", ") + (people > names.length ? ` and ${n(people - names.length)} more` : ""),
    fewer: "Fewer",
    more: "More can come",
    /** @type {OfCount} */
    bestTimes: (minutes) => `Best times for ${minutes % 60 ? count(minutes, "minute") : count(minutes / 60, "hour")}`,
    allPast: "Nobody has picked a long enough time that is still to come.",
    noBestTimesYet: "These could not be loaded. Trying again…",
    noBestTimes: "Nobody has picked a long enough time yet.",
    /** @type {OfShare} */
    outOf: (people, taken) => `${n(people)} of ${n(taken)}`,
    chosenTime: "The chosen time",
    addToCalendar: "Add to calendar",
    noCalendar: "The calendar file could not be fetched. Try again.",
  };
}
