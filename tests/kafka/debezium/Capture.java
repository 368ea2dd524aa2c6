import io.debezium.engine.DebeziumEngine;
import io.debezium.engine.format.Json;
import java.io.FileReader;
import java.util.Properties;

/** Runs Debezium with the properties in a file, and prints each change's value on a line. */
public class Capture {
    public static void main(String[] arguments) throws Exception {
        var properties = new Properties();
        properties.load(new FileReader(arguments[0]));
        DebeziumEngine.create(Json.class)
            .using(properties)
            .notifying(change -> System.out.println(change.value()))
            .build()
            .run();
    }
}
