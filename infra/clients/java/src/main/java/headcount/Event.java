package headcount;

import java.time.Instant;

/**
 * One change to a ballot. It can come more than once, always with the same id, and in any order.
 *
 * @param sequence rises for each receipt, so ignore an event whose sequence is lower than one that you have
 * @param ballot as the change left it
 */
public record Event(String id, Type type, Instant timestamp, String poll, long sequence, Ballot ballot) {
    public enum Type { SEATED, HELD, WAITING, CHANGED, WITHDRAWN, RELEASED, EXPIRED, REVOKED }
}
