package headcount;

/** A counter's live count. The total is the sum of pc, mobile and other. */
public record Counter(String key, long total, long pc, long mobile, long other, long today) {}
