import java.net.*;
import java.nio.charset.StandardCharsets;
import java.nio.file.*;
import java.util.*;
import java.util.function.UnaryOperator;
import javax.tools.ToolProvider;

public class Driver {
    public static void main(String[] args) throws Exception {
        var classes = new HashMap<String, Class<?>>();
        for (String line : Files.readAllLines(Path.of("trials.txt"))) {
            String[] fields = line.split(",", -1);
            if (!classes.containsKey(fields[0])) classes.put(fields[0], compile(fields[0]));
            var headers = new TreeMap<String, String>(String.CASE_INSENSITIVE_ORDER);
            for (int i = 3; i < fields.length; i += 2) headers.put(text(fields[i]), text(fields[i + 1]));
            System.out.println(classes.get(fields[0]).getMethod("verify", String.class, UnaryOperator.class, byte[].class)
                .invoke(null, text(fields[1]), (UnaryOperator<String>) headers::get, HexFormat.of().parseHex(fields[2])));
        }
    }

    static Class<?> compile(String folder) throws Exception {
        ToolProvider.getSystemJavaCompiler().run(null, null, null, "-Xlint:all", "-Werror", folder + "/Webhook.java");
        return new URLClassLoader(new URL[] {Path.of(folder).toUri().toURL()}).loadClass("Webhook");
    }

    static String text(String hex) {
        return new String(HexFormat.of().parseHex(hex), StandardCharsets.UTF_8);
    }
}
