package headcount;

/** What to count. Start from {@link #of}. */
public record Visit(String key, Device device, int by, String visitor, String oncePer) {
    /** One visit from a PC. */
    public static Visit of(String key) {
        return new Visit(key, Device.PC, 1, null, null);
    }

    public Visit device(Device device) {
        return new Visit(key, device, by, visitor, oncePer);
    }

    /** Counts so many visits at once. */
    public Visit by(int by) {
        return new Visit(key, device, by, visitor, oncePer);
    }

    /** Counts a visitor once in a time such as "24h", or "day". */
    public Visit oncePer(String oncePer, String visitor) {
        return new Visit(key, device, by, visitor, oncePer);
    }
}
