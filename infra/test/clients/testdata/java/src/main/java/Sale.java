import com.sun.net.httpserver.HttpServer;
import headcount.Ballot;
import headcount.Cast;
import headcount.Counter;
import headcount.Device;
import headcount.Event;
import headcount.Group;
import headcount.Headcount;
import headcount.HeadcountException;
import headcount.Result;
import headcount.Signatures;
import headcount.Visit;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;

public class Sale {
    public static void main(String[] args) throws Exception {
        var url = System.getenv("HEADCOUNT_URL");
        var apiKey = System.getenv("HEADCOUNT_API_KEY");

        Map<String, Event> latest = new ConcurrentHashMap<>();
        int port = Integer.parseInt(System.getenv("WEBHOOK_PORT"));
        var endpoint = HttpServer.create(new InetSocketAddress("127.0.0.1", port), 0);
        endpoint.createContext("/", exchange -> {
            var event = Signatures.verifyEvent(System.getenv("HEADCOUNT_WEBHOOK_SECRET"),
                    exchange.getRequestHeaders()::getFirst, exchange.getRequestBody().readAllBytes());
            event.ifPresent(e -> latest.merge(e.ballot().id(), e, (a, b) -> b.sequence() > a.sequence() ? b : a));
            exchange.sendResponseHeaders(event.isPresent() ? 204 : 401, -1);
            exchange.close();
        });
        endpoint.start();
        try {
            var headcount = new Headcount(url, apiKey, Duration.ofMinutes(1), Duration.ofMinutes(1));
            count(headcount);

            var frozen = new Headcount(System.getenv("FROZEN_URL"), apiKey).group("shop");
            System.out.println("count on a frozen service: " + word(frozen.count(Visit.of("/")).outcome()));
            System.out.println("read on a frozen service: " + word(frozen.read(List.of("/")).outcome()));
            var stranger = new Headcount(url, "wrong");
            try {
                stranger.poll("sale").cast("eve", Cast.of());
            } catch (HeadcountException e) {
                System.out.println("wrong key: " + e.code());
            }
            System.out.println("lost by a batcher with a wrong key: " + lose(stranger.group("shop"), 600, 60));
            System.out.println("lost by a batcher on a frozen service: " + lose(frozen, 250_000, 1));
            sell(headcount, latest);
        } finally {
            endpoint.stop(1);
        }
    }

    static void count(Headcount headcount) {
        var shop = headcount.group("shop");
        var visit = shop.count(Visit.of("/drops/c++ & café").by(3).device(Device.MOBILE));
        System.out.println("count: " + word(visit.outcome()) + " " + visit.value().orElseThrow().mobile());

        var keys = IntStream.range(0, 600).mapToObj(i -> "/" + "글".repeat(i % 2 * 100) + i).toList();
        var batcher = shop.gather();
        keys.forEach(key -> batcher.add(key, Device.PC));
        batcher.add("/0", Device.PC);
        batcher.add("/0", Device.PC);
        batcher.close(Duration.ofMinutes(1));
        var read = shop.read(keys);
        var counters = read.value().orElseThrow();
        System.out.println("read: " + word(read.outcome()) + " "
                + IntStream.range(0, 600).filter(i -> counters.get(i).key().equals(keys.get(i))).count() + " counters, "
                + counters.stream().mapToLong(Counter::total).sum() + " visits");
    }

    /** Visits so many counters, and adds up the visits that it is told are lost. Its listener fails each time. */
    static long lose(Group group, int counters, int patienceSeconds) {
        var lost = new AtomicLong();
        var batcher = group.gather(Duration.ofHours(1), (visits, cause) -> {
            lost.addAndGet(visits);
            throw new IllegalStateException("the listener failed");
        });
        IntStream.range(0, counters).forEach(i -> batcher.add("/" + i, Device.PC));
        batcher.close(Duration.ofSeconds(patienceSeconds));
        return lost.get();
    }

    static void sell(Headcount headcount, Map<String, Event> latest) throws Exception {
        var sale = headcount.poll("sale");
        var ann = show("ann", sale.cast("ann", Cast.of().seats(2)));
        var waiting = sale.cast("bob", Cast.of().seats(2));
        var bob = show("bob", waiting);
        show("cy", sale.cast("cy", Cast.of().seats(2)));
        show("dee", sale.cast("dee", Cast.of()));
        System.out.println("release ann: " + word(sale.release("ann", ann).outcome()));
        show("confirm ann", sale.confirm("ann", ann));
        show("read ann", sale.ballot("ann"));
        show("bob, as he last saw it", sale.cast("bob", Cast.of().seats(1).ifMatch(waiting.etag().orElseThrow())));
        show("confirm bob, as he last saw it", sale.confirm("bob", bob, waiting.etag().orElseThrow()));
        show("confirm bob", sale.confirm("bob", bob, sale.ballot("bob").etag().orElseThrow()));

        var late = headcount.poll("flash").cast("late", Cast.of()).value().orElseThrow();
        Thread.sleep(Math.max(0, Duration.between(Instant.now(), late.expiresAt()).toMillis() + 10));
        show("confirm late", headcount.poll("flash").confirm("late", late.id()));

        Files.writeString(Path.of("token"), Signatures.signVoterToken(System.getenv("HEADCOUNT_VOTER_SECRET"),
                "bob", "sale", Instant.now().plusSeconds(3600)));
        while (latest.size() < 3 || latest.get(ann).type() != Event.Type.RELEASED
                || latest.get(bob).type() != Event.Type.SEATED) {
            Thread.sleep(50);
        }
        latest.values().stream().map(event -> "event: " + event.ballot().voter() + " " + word(event.ballot().state()))
                .sorted().forEach(System.out::println);
    }

    /** Prints an outcome, and returns the receipt. */
    static String show(String what, Result<Ballot> result) {
        System.out.println(what + ": " + word(result.outcome())
                + result.value().map(ballot -> " " + ballot.seats()).orElse("")
                + result.value().map(Ballot::code).map(code -> " " + code).orElse(""));
        return result.value().map(Ballot::id).orElse("");
    }

    static String word(Enum<?> value) {
        return value.name().toLowerCase(Locale.ROOT);
    }
}
