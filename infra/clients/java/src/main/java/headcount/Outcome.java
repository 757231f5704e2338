package headcount;

/** How a call ended. */
public enum Outcome {
    OK, COUNTED, NOT_COUNTED, SEATED, HELD, WAITING,

    /** The time ran out. A write may or may not have happened, so never show this to a voter as a no. */
    UNKNOWN,

    // Refusals, which changed nothing. Each is named after the API's error code.
    POLL_NOT_OPEN, POLL_CLOSED, POLL_FULL, POLL_REPLACED, OPTION_FULL, NOT_ENOUGH_SEATS,
    BALLOT_FINAL, BALLOT_CHANGED, BALLOT_NOT_FOUND, HOLD_EXPIRED, VOTER_REVOKED, VOTER_ERASED
}
