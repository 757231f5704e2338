package headcount;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.time.Instant;
import java.util.Arrays;
import java.util.Base64;
import java.util.Optional;
import java.util.function.UnaryOperator;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/** Signs voter tokens, and verifies the webhook's events. */
public final class Signatures {
    private static final long MAX_EVENT_AGE_SECONDS = 300;

    private Signatures() {}

    /** Makes the token with which a voter's browser handles their own ballot in one poll, or with "*" in every poll. */
    public static String signVoterToken(String secret, String voter, String poll, Instant expires) {
        var key = secret.getBytes(UTF_8);
        if (key.length < 32) throw new IllegalArgumentException("the voter secret is shorter than 32 bytes");
        var base64 = Base64.getUrlEncoder().withoutPadding();
        var claims = Json.MAPPER.createObjectNode().put("sub", voter).put("poll", poll)
                .put("exp", expires.getEpochSecond());
        var signed = base64.encodeToString("{\"alg\":\"HS256\",\"typ\":\"JWT\"}".getBytes(UTF_8))
                + "." + base64.encodeToString(claims.toString().getBytes(UTF_8));
        return signed + "." + base64.encodeToString(hmac(key).doFinal(signed.getBytes(UTF_8)));
    }

    /**
     * Reads a request to the webhook. It is empty unless the secret signed it within five minutes of now.
     *
     * @param header gives the request's header of a name, or null
     * @param body the bytes as they arrived
     */
    public static Optional<Event> verifyEvent(String secret, UnaryOperator<String> header, byte[] body) {
        var mac = hmac(Base64.getDecoder().decode(secret.strip().replaceFirst("^whsec_", "")));
        var id = header.apply("webhook-id");
        var timestamp = header.apply("webhook-timestamp");
        var signatures = header.apply("webhook-signature");
        if (id == null || signatures == null || timestamp == null || !timestamp.matches("\\d{1,12}")
                || Math.abs(Instant.now().getEpochSecond() - Long.parseLong(timestamp)) > MAX_EVENT_AGE_SECONDS) {
            return Optional.empty();
        }
        mac.update((id + "." + timestamp + ".").getBytes(UTF_8));
        var want = ("v1," + Base64.getEncoder().encodeToString(mac.doFinal(body))).getBytes(UTF_8);
        // There are two signatures while the secret is being rotated.
        if (Arrays.stream(signatures.split(" ")).noneMatch(got -> MessageDigest.isEqual(got.getBytes(UTF_8), want))) {
            return Optional.empty();
        }
        var event = Json.parse(body);
        var data = event.path("data");
        var type = Json.MAPPER.convertValue(event.path("type").asText().replace("ballot.", ""), Event.Type.class);
        return Optional.of(new Event(id, type, Instant.parse(event.path("timestamp").asText()),
                data.path("poll").asText(), data.path("sequence").asLong(),
                Json.MAPPER.convertValue(data.path("ballot"), Ballot.class)));
    }

    private static Mac hmac(byte[] key) {
        try {
            var mac = Mac.getInstance("HmacSHA256");
            mac.init(new SecretKeySpec(key, "HmacSHA256"));
            return mac;
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }
}
