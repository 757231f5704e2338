package headcount;

import java.util.List;

/** The ballot that a voter asks for. Start from {@link #of}. A change keeps the seats and name that it omits. */
public record Cast(List<String> choices, Integer seats, String name, boolean waits, String ifMatch) {
    /** Chooses option ids, or the starts of an appointment's slots. A plain sign-up has none. */
    public static Cast of(String... choices) {
        return new Cast(List.of(choices), null, null, false, null);
    }

    public Cast seats(int seats) {
        return new Cast(choices, seats, name, waits, ifMatch);
    }

    public Cast name(String name) {
        return new Cast(choices, seats, name, waits, ifMatch);
    }

    /** Joins the waiting list if a chosen option is full, although the poll has seats. */
    public Cast orWait() {
        return new Cast(choices, seats, name, true, ifMatch);
    }

    /** Takes the etag of an earlier result. If the voter's state has moved on since, the outcome is BALLOT_CHANGED. */
    public Cast ifMatch(String etag) {
        return new Cast(choices, seats, name, waits, etag);
    }
}
