package headcount;

import java.util.Locale;

/** What a visit came from. */
public enum Device {
    PC, MOBILE;

    String inApi() {
        return name().toLowerCase(Locale.ROOT);
    }
}
