package headcount;

import java.util.Optional;

/**
 * How a call ended.
 *
 * @param value what came with a success; empty after a refusal, and if the outcome is unknown
 * @param etag of a ballot: names the state of the voter's ballot, for {@link Cast#ifMatch}
 * @param cause why the call was refused, or why its outcome is unknown
 */
public record Result<T>(Outcome outcome, Optional<T> value, Optional<String> etag, Optional<Throwable> cause) {
    static <T> Result<T> of(Outcome outcome, T value) {
        return new Result<>(outcome, Optional.ofNullable(value), Optional.empty(), Optional.empty());
    }

    static <T> Result<T> failed(Outcome outcome, Throwable cause) {
        return new Result<>(outcome, Optional.empty(), Optional.empty(), Optional.of(cause));
    }
}
