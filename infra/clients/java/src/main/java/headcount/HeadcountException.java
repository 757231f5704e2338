package headcount;

/** An answer that is no success. If it is thrown, the request is wrong in itself or the URL is. */
public final class HeadcountException extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final int status;
    private final String code;
    private final String field;

    HeadcountException(int status, String code, String detail, String field) {
        super(code.isEmpty() ? "the answer " + status + " did not come from Headcount; check the URL and the gateway"
                : detail);
        this.status = status;
        this.code = code;
        this.field = field;
    }

    public int status() {
        return status;
    }

    /** The API's error code, such as "unauthorized". It is empty if something else answered. */
    public String code() {
        return code;
    }

    /** What is wrong with an invalid request, or empty. */
    public String field() {
        return field;
    }
}
