// A backend's side of Headcount, for JDK 17 or later. ../README.md says how to run it.

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.Base64;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

public class Headcount {
    static final String BASE = setting("HEADCOUNT_URL");
    static final String API_KEY = setting("HEADCOUNT_API_KEY");
    static final byte[] VOTER_KEY = setting("HEADCOUNT_VOTER_SECRET").getBytes(UTF_8);
    static final byte[] WEBHOOK_KEY =
            Base64.getDecoder().decode(setting("HEADCOUNT_WEBHOOK_SECRET").replaceFirst("^whsec_", ""));
    static final HttpClient HTTP = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    /** The request may or may not have taken effect. Sending it again later is safe. */
    static class OutcomeUnknown extends Exception {}

    static HttpRequest.Builder request(String method, String path, String token, String body) {
        return HttpRequest.newBuilder(URI.create(BASE + path))
                .method(method, HttpRequest.BodyPublishers.ofString(body))
                .header("Authorization", "Bearer " + token)
                .header("Content-Type", "application/json")
                .timeout(Duration.ofSeconds(30));
    }

    /** Sends a request until it gets a definite answer. A timeout, a 429 and a 5xx are not one. */
    static HttpResponse<String> send(HttpRequest.Builder request) throws OutcomeUnknown, InterruptedException {
        for (int attempt = 1; attempt <= 6; attempt++) {
            try {
                var reply = HTTP.send(request.build(), HttpResponse.BodyHandlers.ofString());
                if (reply.statusCode() != 429 && reply.statusCode() < 500) return reply;
            } catch (IOException e) {
                System.err.println(e);
            }
            Thread.sleep(ThreadLocalRandom.current().nextLong(300L * attempt));
        }
        throw new OutcomeUnknown();
    }

    /** Counts one visit, and returns the total. Every attempt carries the same key, so the visit counts once. */
    static long count(String group, String key) throws OutcomeUnknown, InterruptedException {
        var path = "/v1/counters/" + group + "/visits?key=" + URLEncoder.encode(key, UTF_8);
        var reply = send(request("POST", path, API_KEY, "").header("Idempotency-Key", UUID.randomUUID().toString()));
        if (reply.statusCode() != 200) throw new IllegalStateException(reply.body());
        return Long.parseLong(field(reply.body(), "total"));
    }

    /** Signs a token with which one voter can take part in one poll for an hour. */
    static String voterToken(String voter, String poll) {
        var base64 = Base64.getUrlEncoder().withoutPadding();
        var claims = "{\"sub\":" + quote(voter) + ",\"poll\":" + quote(poll)
                + ",\"exp\":" + Instant.now().plusSeconds(3600).getEpochSecond() + "}";
        var signed = base64.encodeToString("{\"alg\":\"HS256\",\"typ\":\"JWT\"}".getBytes(UTF_8))
                + "." + base64.encodeToString(claims.getBytes(UTF_8));
        return signed + "." + base64.encodeToString(hmac(VOTER_KEY).doFinal(signed.getBytes(UTF_8)));
    }

    /** Casts a ballot, and returns what to tell the voter. */
    static String cast(String token, String poll, String choice) throws InterruptedException {
        var ballot = "{\"choices\":[" + quote(choice) + "]}";
        HttpResponse<String> reply;
        try {
            reply = send(request("PUT", "/v1/polls/" + poll + "/ballot", token, ballot));
        } catch (OutcomeUnknown e) {
            // The voter may have a seat, so this must never read as a no.
            return "We could not confirm it. Please try again.";
        }
        return switch (reply.statusCode()) {
            case 200, 201 -> "You have a seat.";
            case 202 -> "You are number " + field(reply.body(), "position") + " in line.";
            case 409 -> switch (field(reply.body(), "code")) {
                case "poll_not_open" -> "It has not opened yet.";
                case "poll_closed" -> "It has closed.";
                case "poll_full" -> "Every seat is taken.";
                case "option_full" -> "That option is sold out.";
                case "ballot_final" -> "Your choice cannot be changed.";
                case "voter_revoked" -> "You cannot take part.";
                default -> "Your ballot was refused.";
            };
            // Any other 4xx is a mistake of this program's, such as an expired token or an unknown option.
            default -> throw new IllegalStateException(reply.body());
        };
    }

    /** Checks that Headcount sent these very bytes within the last five minutes. Do this before parsing them. */
    static boolean isGenuine(String id, String timestamp, String signatures, byte[] body) {
        if (signatures == null || timestamp == null || !timestamp.matches("\\d{1,12}")) return false;
        boolean recent = Math.abs(Instant.now().getEpochSecond() - Long.parseLong(timestamp)) <= 300;
        var mac = hmac(WEBHOOK_KEY);
        mac.update((id + "." + timestamp + ".").getBytes(UTF_8));
        var want = ("v1," + Base64.getEncoder().encodeToString(mac.doFinal(body))).getBytes(UTF_8);
        // There are two signatures while the secret is being rotated.
        return recent && Arrays.stream(signatures.split(" "))
                .anyMatch(got -> MessageDigest.isEqual(got.getBytes(UTF_8), want));
    }

    record Event(String voter, String type, long sequence) {}

    /** Runs a drop with one seat and one place in line. */
    public static void main(String[] args) throws Exception {
        var poll = "drop-" + UUID.randomUUID();

        // Events can come twice, and in any order, so keep the one with the highest sequence for each ballot. A real
        // backend stores it before it answers.
        Map<String, Event> latest = new ConcurrentHashMap<>();
        int port = Integer.parseInt(System.getenv().getOrDefault("WEBHOOK_PORT", "9000"));
        var endpoint = HttpServer.create(new InetSocketAddress("127.0.0.1", port), 0);
        endpoint.createContext("/", exchange -> {
            var headers = exchange.getRequestHeaders();
            var body = exchange.getRequestBody().readAllBytes();
            boolean genuine = isGenuine(headers.getFirst("webhook-id"), headers.getFirst("webhook-timestamp"),
                    headers.getFirst("webhook-signature"), body);
            var json = new String(body, UTF_8);
            if (genuine && field(json, "poll").equals(poll)) {
                long sequence = Long.parseLong(field(json, "sequence"));
                latest.merge(field(json, "id"), new Event(field(json, "voter"), field(json, "type"), sequence),
                        (known, next) -> next.sequence() > known.sequence() ? next : known);
            }
            exchange.sendResponseHeaders(genuine ? 204 : 401, -1);
            exchange.close();
        });
        endpoint.start();
        try {
            System.out.println("visits: " + count("shop", "/drops/c++ & caf\u00e9"));

            var created = send(request("PUT", "/v1/polls/" + poll, API_KEY, """
                    {"title": "One bag", "capacity": 1, "waitlist": 1, "notify": true,
                     "options": [{"id": "tote", "label": "A tote bag"}]}"""));
            if (created.statusCode() >= 400) throw new IllegalStateException(created.body());
            for (var voter : new String[] {"voter-1", "voter-2", "voter-3"}) {
                System.out.println(voter + ": " + cast(voterToken(voter, poll), poll, "tote"));
            }

            while (latest.size() < 2) Thread.sleep(100);
            latest.values().stream().map(e -> "event: " + e.voter() + " " + e.type())
                    .sorted().forEach(System.out::println);
        } finally {
            endpoint.stop(1);
        }
    }

    static String setting(String name) {
        return Objects.requireNonNull(System.getenv(name), name + " is not set");
    }

    static Mac hmac(byte[] key) {
        try {
            var mac = Mac.getInstance("HmacSHA256");
            mac.init(new SecretKeySpec(key, "HmacSHA256"));
            return mac;
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }

    // The JDK has no JSON library. In an application, use your own (Jackson, in Spring) in place of these two.

    static String quote(String text) {
        return text.chars().mapToObj("\\u%04x"::formatted).collect(Collectors.joining("", "\"", "\""));
    }

    /** The first number or string of this name, with any escapes left in. */
    static String field(String json, String name) {
        var found = Pattern.compile("\"" + name + "\":\\s*(?:(\\d+)|\"((?:[^\"\\\\]|\\\\.)*)\")").matcher(json);
        if (!found.find()) throw new IllegalStateException("no " + name + " in " + json);
        return Objects.requireNonNullElse(found.group(1), found.group(2));
    }
}
