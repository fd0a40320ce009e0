import org.apache.commons.lang3.StringUtils;

public class Codes {
    /** A number as four digits. */
    public static String of(int number) {
        return StringUtils.rightPad(Integer.toString(number), 4, '0');
    }
}
