package headcount;

import static headcount.Transport.checked;
import static headcount.Transport.encode;

import java.net.http.HttpRequest;
import java.time.Duration;
import java.util.Optional;

/** One poll. After UNKNOWN, the same call is safe to repeat. */
public final class Poll {
    private final Transport transport;
    private final String path;
    private final Duration retryFor;

    Poll(Transport transport, String path, Duration retryFor) {
        this.transport = transport;
        this.path = path;
        this.retryFor = retryFor;
    }

    /** Casts or changes a ballot. The outcome is SEATED, HELD, WAITING, a refusal such as POLL_FULL, or UNKNOWN. */
    public Result<Ballot> cast(String voter, Cast cast) {
        var body = Json.MAPPER.createObjectNode();
        cast.choices().forEach(body.putArray("choices")::add);
        if (cast.seats() != null) body.put("seats", cast.seats());
        if (cast.name() != null) body.put("name", cast.name());
        if (cast.waits()) body.put("wait", true);
        var request = transport.request("PUT", target("ballot", voter), body);
        if (cast.ifMatch() != null) request.header("If-Match", cast.ifMatch());
        return ballotOf(request);
    }

    /** Reads a voter's ballot. The outcome is SEATED, HELD, WAITING, BALLOT_NOT_FOUND or UNKNOWN. */
    public Result<Ballot> ballot(String voter) {
        return ballotOf(transport.request("GET", target("ballot", voter), null));
    }

    /**
     * Makes a hold final. The outcome is SEATED, HOLD_EXPIRED, BALLOT_CHANGED if the buyer has changed the hold since,
     * BALLOT_NOT_FOUND if the receipt has no seat for another reason, or UNKNOWN.
     *
     * @param receipt the ballot's id
     * @param ifMatch the etag of the hold that was paid for
     */
    public Result<Ballot> confirm(String voter, String receipt, String ifMatch) {
        return ballotOf(onReceipt("confirmations", voter, receipt).header("If-Match", ifMatch));
    }

    /** Makes a hold final as it is now. */
    public Result<Ballot> confirm(String voter, String receipt) {
        return ballotOf(onReceipt("confirmations", voter, receipt));
    }

    /** Frees the seats of one receipt, and leaves a later ballot of that voter alone. The outcome is OK or UNKNOWN. */
    public Result<Void> release(String voter, String receipt) {
        try {
            transport.call(onReceipt("releases", voter, receipt), retryFor);
            return Result.of(Outcome.OK, null);
        } catch (Transport.Unknown e) {
            return Result.failed(Outcome.UNKNOWN, e.getCause());
        }
    }

    private HttpRequest.Builder onReceipt(String route, String voter, String receipt) {
        return transport.request("POST", target(route, voter) + "&receipt=" + encode(receipt), null);
    }

    private String target(String route, String voter) {
        return path + "/" + route + "?voter=" + encode(checked("voter", voter, 256));
    }

    private Result<Ballot> ballotOf(HttpRequest.Builder request) {
        try {
            var reply = transport.call(request, retryFor);
            var ballot = Json.MAPPER.convertValue(reply.body(), Ballot.class);
            return new Result<>(Outcome.valueOf(ballot.state().name()), Optional.of(ballot), reply.etag(),
                    Optional.empty());
        } catch (Transport.Unknown e) {
            return Result.failed(Outcome.UNKNOWN, e.getCause());
        } catch (HeadcountException e) {
            for (var outcome : Outcome.values()) {
                if (outcome.name().equalsIgnoreCase(e.code())) return Result.failed(outcome, e);
            }
            throw e;
        }
    }
}
