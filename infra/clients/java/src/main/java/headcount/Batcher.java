package headcount;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.BiConsumer;

/** Gathers visits in memory, so that a page waits for nothing and many visits cost one request. */
public final class Batcher implements AutoCloseable {
    private static final int MAX_ENTRIES = 500;
    private static final long MAX_BY = 1_000_000;
    /** This bounds the memory that an outage costs. */
    private static final int MAX_GATHERED = 100_000;
    /** The API remembers a batch for ten minutes. A later repeat would count again. */
    private static final Duration RETRY_FOR = Duration.ofMinutes(8);

    private record Target(String key, String device) {}

    private record Entry(String key, String device, long by) {}

    private final Transport transport;
    private final String path;
    private final BiConsumer<Long, Throwable> onLoss;
    private final ScheduledExecutorService sender = Executors.newSingleThreadScheduledExecutor(work -> {
        var thread = new Thread(work, "headcount-batcher");
        thread.setDaemon(true);
        return thread;
    });
    private Map<Target, Long> gathered = new HashMap<>();
    private boolean closed;

    Batcher(Transport transport, String path, Duration interval, BiConsumer<Long, Throwable> onLoss) {
        this.transport = transport;
        this.path = path;
        this.onLoss = onLoss;
        sender.scheduleWithFixedDelay(this::sendAll, interval.toNanos(), interval.toNanos(), NANOSECONDS);
    }

    /** Notes one visit. It throws for a key that would make the API refuse the whole batch. */
    public void add(String key, Device device) {
        var target = new Target(Transport.checked("key", key, 512), device.inApi());
        synchronized (this) {
            if (closed) throw new IllegalStateException("the batcher is closed");
            if (gathered.size() < MAX_GATHERED || gathered.containsKey(target)) {
                gathered.merge(target, 1L, Long::sum);
                return;
            }
        }
        onLoss.accept(1L, new IllegalStateException("too many counters are waiting to be sent"));
    }

    /** Sends what is left, and gives up after ten seconds. */
    @Override
    public void close() {
        synchronized (this) {
            if (closed) return;
            closed = true;
        }
        sender.execute(this::sendAll);
        sender.shutdown();
        try {
            if (sender.awaitTermination(10, SECONDS)) return;
            sender.shutdownNow();
            sender.awaitTermination(1, SECONDS);
        } catch (InterruptedException e) {
            sender.shutdownNow();
            Thread.currentThread().interrupt();
        }
        long unsent = take().values().stream().mapToLong(Long::longValue).sum();
        if (unsent > 0) onLoss.accept(unsent, new IllegalStateException("the batcher was closed"));
    }

    private synchronized Map<Target, Long> take() {
        var taken = gathered;
        gathered = new HashMap<>();
        return taken;
    }

    private void sendAll() {
        var entries = new ArrayList<Entry>();
        take().forEach((target, visits) -> {
            for (long by = visits; by > 0; by -= MAX_BY) {
                entries.add(new Entry(target.key(), target.device(), Math.min(by, MAX_BY)));
            }
        });
        for (int i = 0; i < entries.size(); i += MAX_ENTRIES) {
            send(entries.subList(i, Math.min(i + MAX_ENTRIES, entries.size())));
        }
    }

    private void send(List<Entry> batch) {
        var request = transport.request("POST", path, Json.MAPPER.valueToTree(Map.of("visits", batch)))
                .header("Idempotency-Key", UUID.randomUUID().toString());
        try {
            transport.call(request, RETRY_FOR);
        } catch (Transport.Unknown | HeadcountException e) {
            onLoss.accept(batch.stream().mapToLong(Entry::by).sum(), e);
        }
    }
}
