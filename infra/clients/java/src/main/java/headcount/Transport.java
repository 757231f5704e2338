package headcount;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.fasterxml.jackson.databind.JsonNode;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.text.Normalizer;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeoutException;
import java.util.regex.Pattern;

/** Sends a request until it gets a definite answer. No answer, a 408, a 429 and a 5xx are not one. */
final class Transport {
    /** The API remembers a visit or a batch for ten minutes. A later repeat would count again. */
    static final Duration MAX_COUNT_RETRY = Duration.ofMinutes(8);
    /** A send may outlive a short budget. Otherwise a connection that takes longer than that to open never would. */
    private static final long MIN_SEND = SECONDS.toNanos(5);
    /** This outlasts API Gateway's 30 seconds. */
    private static final long MAX_SEND = SECONDS.toNanos(35);
    private static final Pattern LINE = Pattern.compile("[^\\p{Cc}\\p{Cs}]+");

    // It follows no redirect, which would carry the key elsewhere or turn a write into a GET.
    private final HttpClient http = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private final String url;
    private final String authorization;

    record Reply(JsonNode body, Optional<String> etag) {}

    /** The time ran out, and the cause is what the last try met. */
    static final class Unknown extends Exception {
        private static final long serialVersionUID = 1;

        Unknown(Throwable cause) {
            super(cause);
        }
    }

    Transport(String url, String apiKey) {
        if (!url.matches("https?://[^?#@]+")) {
            throw new IllegalArgumentException("the URL must look like https://counts.example.com");
        }
        if (!apiKey.strip().matches("[ -~]+")) throw new IllegalArgumentException("the key must be one line of ASCII");
        this.url = url.replaceFirst("/+$", "");
        this.authorization = "Bearer " + apiKey.strip();
        // Jackson is slow to start, which would otherwise take the first count's budget.
        Json.MAPPER.convertValue(Json.MAPPER.createObjectNode(), Counter.class);
    }

    HttpRequest.Builder request(String method, String target, JsonNode body) {
        return HttpRequest.newBuilder(URI.create(url + target))
                .method(method, HttpRequest.BodyPublishers.ofString(body == null ? "" : body.toString()))
                .header("Authorization", authorization)
                .header("Content-Type", "application/json");
    }

    Reply call(HttpRequest.Builder request, Duration within) throws Unknown {
        long deadline = System.nanoTime() + within.toNanos();
        try {
            for (long pause = MILLISECONDS.toNanos(20); ; pause = Math.min(2 * pause, SECONDS.toNanos(4))) {
                if (Thread.interrupted()) throw new InterruptedException();
                long left = deadline - System.nanoTime();
                long wait = ThreadLocalRandom.current().nextLong(pause);
                Throwable cause;
                request.timeout(Duration.ofNanos(Math.min(Math.max(left, MIN_SEND), MAX_SEND)));
                var sent = http.sendAsync(request.build(), HttpResponse.BodyHandlers.ofByteArray());
                try {
                    var response = sent.get(Math.min(left, MAX_SEND), NANOSECONDS);
                    int status = response.statusCode();
                    if (status < 500 && status != 408 && status != 429) return judge(response);
                    cause = failure(response);
                    wait += response.headers().firstValue("Retry-After").filter(text -> text.matches("\\d{1,6}"))
                            .map(text -> SECONDS.toNanos(Long.parseLong(text))).orElse(0L);
                } catch (ExecutionException e) {
                    cause = e.getCause();
                } catch (TimeoutException e) {
                    cause = e;
                }
                if (wait >= deadline - System.nanoTime()) throw new Unknown(cause);
                NANOSECONDS.sleep(wait);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new Unknown(e);
        }
    }

    private static Reply judge(HttpResponse<byte[]> response) {
        var body = Json.parse(response.body());
        if (response.statusCode() == 204 || response.statusCode() < 300 && body.isObject()) {
            return new Reply(body, response.headers().firstValue("ETag"));
        }
        throw failure(response);
    }

    private static HeadcountException failure(HttpResponse<byte[]> response) {
        var problem = Json.parse(response.body());
        return new HeadcountException(response.statusCode(), problem.path("code").asText(),
                problem.path("detail").asText(), problem.path("field").asText());
    }

    static String encode(String text) {
        return URLEncoder.encode(text, UTF_8);
    }

    /** Refuses what the API would, where that would take other keys down with it or change the text on the way. */
    static String checked(String what, String text, int maxBytes) {
        int bytes = Normalizer.normalize(text, Normalizer.Form.NFC).getBytes(UTF_8).length;
        if (bytes <= maxBytes && LINE.matcher(text).matches()) return text;
        throw new IllegalArgumentException(
                "a " + what + " must be 1 to " + maxBytes + " bytes of UTF-8, with no control characters");
    }
}
