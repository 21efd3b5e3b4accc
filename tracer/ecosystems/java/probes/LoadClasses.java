import java.nio.file.Files;
import java.nio.file.Paths;

/** Loads each class that a file lists, without running its initialisers. This is all that a library can be asked. */
public class LoadClasses {
    public static void main(String[] arguments) throws Exception {
        for (String name : Files.readAllLines(Paths.get(arguments[0]))) {
            Class.forName(name, false, LoadClasses.class.getClassLoader());
        }
    }
}
