import static org.junit.Assert.assertEquals;

import org.junit.Test;

public class CodesTest {
    @Test
    public void fourDigits() {
        assertEquals("1234", Codes.of(1234));
    }
}
