// What a poll means for one voter. A voter's read of a poll may be a second
// old, while their own ballot is exact, so the ballot has the last word.

export const kindOf = (poll) => (poll.schedule ? "appointment" : poll.options ? "vote" : "signup");

/** Rewrites a poll's tallies, each from its old value, its choice (none for the seats) and within its limit. */
function retally(poll, change) {
  const within = (value, limit) => Math.max(0, Math.min(value, limit));
  const taken = within(change(poll.taken), poll.capacity);
  const running = poll.status === "open" || poll.status === "full";
  return {
    ...poll,
    taken,
    status: running ? (taken === poll.capacity ? "full" : "open") : poll.status,
    options: poll.options?.map((option) => ({ ...option, votes: within(change(option.votes, option.id), option.capacity ?? poll.capacity) })),
    slots: poll.slots?.map((slot) => ({ ...slot, available: within(change(slot.available, slot.start), poll.capacity) })),
  };
}

/** What a ballot adds to each tally: 1 or 0. */
function weight(ballot) {
  const choices = new Set(ballot?.choices);
  return (choice) => Number(choice === undefined ? Boolean(ballot) : choices.has(choice));
}

/** The poll once the voter has gone from one ballot to another. Either may be null. */
export function moved(poll, from, to) {
  const [before, after] = [weight(from), weight(to)];
  return retally(poll, (value, choice) => value - before(choice) + after(choice));
}

/** The poll with no tally below what the voter's own ballot gives it. */
export function including(poll, ballot) {
  const own = weight(ballot);
  return retally(poll, (value, choice) => Math.max(value, own(choice)));
}

/** Whether a poll was read before this ballot was in it, or after it had left. */
export const contradicts = (poll, ballot) => JSON.stringify(including(poll, ballot)) !== JSON.stringify(including(poll, null));

/** The poll as a refusal has just shown it to be. */
export function refusedWith(poll, code) {
  if (code === "poll_full") return { ...poll, status: "full", taken: poll.capacity };
  if (code === "poll_closed") return { ...poll, status: "closed" };
  return poll;
}

/** The poll at the service's time `now`. In a first-come poll, nobody should lose a seat waiting for the next read. */
export function at(poll, now) {
  if (poll.status === "scheduled" && Date.parse(poll.opens_at) <= now) poll = { ...poll, status: poll.taken < poll.capacity ? "open" : "full" };
  return Date.parse(poll.closes_at) <= now ? { ...poll, status: "closed" } : poll;
}

/** Whether no ballot can be added, changed or withdrawn. */
export const hasEnded = (poll) => poll.status === "closed" || (poll.status === "full" && poll.when_full === "close");

/** Whether a voter who holds this ballot, or none, may send one now. */
export const mayCast = (poll, ballot) => poll.status === "open" || (poll.status === "full" && !hasEnded(poll) && Boolean(ballot));
