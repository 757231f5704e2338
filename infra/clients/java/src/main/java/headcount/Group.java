package headcount;

import static headcount.Transport.checked;
import static headcount.Transport.encode;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.function.BiConsumer;

/** One group of counters. */
public final class Group {
    private static final int MAX_KEYS_PER_READ = 100;
    /** API Gateway takes 10 KB of URL and headers. */
    private static final int MAX_QUERY_BYTES = 7 << 10;

    private final Transport transport;
    private final String path;
    private final Duration budget;

    Group(Transport transport, String path, Duration budget) {
        this.transport = transport;
        this.path = path;
        this.budget = budget;
    }

    /**
     * Counts a visit once, however often it is sent. The outcome is COUNTED, NOT_COUNTED, or UNKNOWN once the budget is
     * over, so that a page can fall back on a number of its own. The visit may then have counted, so do not call again.
     */
    public Result<Counter> count(Visit visit) {
        var query = "?key=" + encode(checked("key", visit.key(), 512)) + "&device=" + visit.device().inApi();
        if (visit.by() != 1) query += "&by=" + visit.by();
        if (visit.oncePer() != null) query += "&once_per=" + encode(visit.oncePer());
        if (visit.visitor() != null) query += "&visitor=" + encode(visit.visitor());
        var request = transport.request("POST", path + "/visits" + query, null)
                .header("Idempotency-Key", UUID.randomUUID().toString());
        try {
            var body = transport.call(request, budget).body();
            return Result.of(body.path("counted").asBoolean() ? Outcome.COUNTED : Outcome.NOT_COUNTED,
                    Json.MAPPER.convertValue(body, Counter.class));
        } catch (Transport.Unknown e) {
            return Result.failed(Outcome.UNKNOWN, e.getCause());
        }
    }

    /** Reads any number of live counts, in the order asked. The outcome is OK, or UNKNOWN once the budget is over. */
    public Result<List<Counter>> read(List<String> keys) {
        long deadline = System.nanoTime() + budget.toNanos();
        var counters = new ArrayList<Counter>();
        try {
            for (var query : queries(keys)) {
                var request = transport.request("GET", path + "?" + query, null);
                var body = transport.call(request, Duration.ofNanos(deadline - System.nanoTime())).body();
                counters.addAll(List.of(Json.MAPPER.convertValue(body.required("counters"), Counter[].class)));
            }
        } catch (Transport.Unknown e) {
            return Result.failed(Outcome.UNKNOWN, e.getCause());
        }
        return Result.of(Outcome.OK, List.copyOf(counters));
    }

    /** Starts a batcher that sends each second, and logs what it loses. */
    public Batcher gather() {
        return gather(Duration.ofSeconds(1), Batcher::logLoss);
    }

    /** @param onLoss hears how many visits were dropped or refused, or kept an unknown outcome, and why */
    public Batcher gather(Duration interval, BiConsumer<Long, Throwable> onLoss) {
        return new Batcher(transport, path + "/batches", interval, onLoss);
    }

    private static List<StringBuilder> queries(List<String> keys) {
        var queries = new ArrayList<StringBuilder>();
        StringBuilder query = null;
        int taken = 0;
        for (var key : keys) {
            var parameter = "key=" + encode(checked("key", key, 512));
            if (query == null || taken == MAX_KEYS_PER_READ || query.length() + parameter.length() > MAX_QUERY_BYTES) {
                queries.add(query = new StringBuilder(parameter));
                taken = 1;
            } else {
                query.append('&').append(parameter);
                taken++;
            }
        }
        return queries;
    }
}
