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
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiConsumer;

/** Gathers visits in memory, so that a page waits for nothing and many visits cost one request. */
public final class Batcher implements AutoCloseable {
    private static final int MAX_ENTRIES = 500;
    private static final long MAX_BY = 1_000_000;
    /** This bounds the memory that an outage costs. */
    private static final int MAX_GATHERED = 100_000;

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
    /** The visits that found no room. They are reported together, so that an outage does not flood the log. */
    private final AtomicLong dropped = new AtomicLong();
    private Map<Target, Long> gathered = new HashMap<>();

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
            if (sender.isShutdown()) throw new IllegalStateException("the batcher is closed");
            if (gathered.size() >= MAX_GATHERED && !gathered.containsKey(target)) {
                dropped.incrementAndGet();
            } else if (gathered.merge(target, 1L, Long::sum) == 1 && gathered.size() == MAX_ENTRIES) {
                sender.execute(this::sendAll);
            }
        }
    }

    /** Sends what is left, and gives up after ten seconds. */
    @Override
    public void close() {
        close(Duration.ofSeconds(10));
    }

    /** Sends what is left, and reports as lost what it has not sent in time. */
    public void close(Duration within) {
        synchronized (this) {
            if (!sender.isShutdown()) sender.execute(this::sendAll);
            sender.shutdown();
        }
        try {
            if (sender.awaitTermination(within.toNanos(), NANOSECONDS)) return;
            // The sender now only reports the batches that it has taken, so nothing but a slow listener holds it up.
            sender.shutdownNow();
            sender.awaitTermination(30, SECONDS);
        } catch (InterruptedException e) {
            sender.shutdownNow();
            Thread.currentThread().interrupt();
        }
        long unsent = dropped.getAndSet(0) + take().values().stream().mapToLong(Long::longValue).sum();
        lose(unsent, new IllegalStateException("the batcher was closed"));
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
        lose(dropped.getAndSet(0), new IllegalStateException("too many counters were waiting to be sent"));
        for (int i = 0; i < entries.size(); i += MAX_ENTRIES) {
            send(entries.subList(i, Math.min(i + MAX_ENTRIES, entries.size())));
        }
    }

    private void send(List<Entry> batch) {
        try {
            var request = transport.request("POST", path, Json.MAPPER.valueToTree(Map.of("visits", batch)));
            transport.call(request.header("Idempotency-Key", UUID.randomUUID().toString()), Transport.MAX_COUNT_RETRY);
        } catch (Transport.Unknown | RuntimeException e) {
            lose(batch.stream().mapToLong(Entry::by).sum(), e);
        }
    }

    /** It never throws, because the executor would then drop the schedule in silence. */
    private void lose(long visits, Throwable cause) {
        try {
            if (visits > 0) onLoss.accept(visits, cause);
        } catch (RuntimeException e) {
            logLoss(visits, e);
        }
    }

    static void logLoss(long visits, Throwable cause) {
        System.getLogger(Batcher.class.getName()).log(System.Logger.Level.ERROR, visits + " visits may be lost", cause);
    }
}
