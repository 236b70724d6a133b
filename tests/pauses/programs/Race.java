// The race of race.py.
import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.file.Files;

public class Race {
    public static void main(String[] arguments) throws Exception {
        File file = Files.createTempDirectory(new File(System.getenv("TMPDIR")).toPath(), "race").resolve("value").toFile();
        new Thread(() -> {
            try (FileOutputStream output = new FileOutputStream(file)) {
                output.write(42);
            } catch (IOException cause) {
                throw new IllegalStateException(cause);
            }
        }, "writer").start();
        while (!file.exists())
            Thread.sleep(1);
        for (int tries = 0; file.length() == 0; tries++) {
            if (tries == 4) {
                System.out.println("FAIL: the value is missing");
                System.exit(1);
            }
            Thread.sleep(1);
        }
    }
}
