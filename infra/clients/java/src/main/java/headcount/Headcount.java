package headcount;

import java.time.Duration;
import java.util.Collections;
import java.util.List;

/**
 * One deployment, called as its backend. Make one and share it: it is safe for concurrent use.
 *
 * <p>Each call is repeated until its outcome is known or its time is over, and gives a value to switch on. It throws
 * {@link HeadcountException} only for what the program must be corrected for, such as a wrong key. An interrupted call
 * has an unknown outcome, and leaves its thread interrupted.
 */
public final class Headcount {
    private final Transport transport;
    private final Duration budget;
    private final Duration retryFor;

    /** Gives counting 200 ms, and a call on a poll one minute. */
    public Headcount(String url, String apiKey) {
        this(url, apiKey, Duration.ofMillis(200), Duration.ofMinutes(1));
    }

    /**
     * @param url the deployment's address, which may have a path in front of /v1
     * @param budget how long counting and reading counts may keep a page waiting
     * @param retryFor how long a call on a poll is repeated while its outcome is unknown
     */
    public Headcount(String url, String apiKey, Duration budget, Duration retryFor) {
        this.transport = new Transport(url, apiKey);
        this.budget = Collections.min(List.of(budget, Transport.MAX_COUNT_RETRY));
        this.retryFor = retryFor;
    }

    public Group group(String id) {
        return new Group(transport, "/v1/counters/" + checked(id), budget);
    }

    public Poll poll(String id) {
        return new Poll(transport, "/v1/polls/" + checked(id), retryFor);
    }

    /** A malformed id, such as "..", could lead to another route. */
    private static String checked(String id) {
        if (id.matches("[A-Za-z0-9][\\w.-]{0,63}")) return id;
        throw new IllegalArgumentException("an id is 1 to 64 of A-Z a-z 0-9 _ . - and starts with a letter or digit");
    }
}
