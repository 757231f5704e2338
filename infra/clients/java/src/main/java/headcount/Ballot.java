package headcount;

import com.fasterxml.jackson.annotation.JsonAlias;
import java.time.Instant;
import java.util.List;

/**
 * A voter's seats, or their place on the waiting list. What does not apply is null.
 *
 * @param id the receipt
 * @param seats 1, unless the poll lets a ballot have several
 * @param position 1 for the first on the waiting list
 * @param expiresAt when a hold ends, unless it is confirmed
 */
public record Ballot(String id, String voter, State state, List<String> choices, int seats, String name,
        Integer position, String code, @JsonAlias("cast_at") Instant castAt,
        @JsonAlias("updated_at") Instant updatedAt, @JsonAlias("expires_at") Instant expiresAt) {

    /** Only an event tells of the last four. */
    public enum State { SEATED, HELD, WAITING, WITHDRAWN, RELEASED, EXPIRED, REVOKED }

    public Ballot {
        seats = Math.max(seats, 1);
    }
}
